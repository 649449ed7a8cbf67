"""Decides which paths a check may not look at."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_CREDENTIALS_IN_HOME = (
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".npmrc", ".pypirc",
    ".pgpass", ".vault-token", ".password-store", ".terraform.d", ".cargo/credentials", ".cargo/credentials.toml",
    ".gem/credentials", ".config/gcloud", ".config/gh", ".config/op", ".config/rclone", ".config/git/credentials",
    ".cache/huggingface/token", ".local/share/keyrings", ".claude", ".claude.json", ".codex",
    ".hermes/.env", ".hermes/auth.json", ".hermes/config.yaml", ".hermes/state.db", ".hermes/state.db-wal",
    ".bash_history", ".zsh_history", ".mozilla", ".config/google-chrome", ".config/chromium", "Library/Keychains",
)  # fmt: skip
_SYSTEM_CREDENTIALS = (
    "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private", "/run/secrets",
)  # fmt: skip


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class PrivatePaths:
    """The hidden paths, with links resolved. They need not exist."""

    sealed: tuple[Path, ...]
    """Leadline's home and the user's credentials, which are always hidden."""
    gateway: tuple[Path, ...]
    """The gateway's state folders, which are hidden except for an agent's own workspace inside them."""

    @classmethod
    def of(cls, home: Path, gateway_state: Path, extra: Iterable[Path] = ()) -> "PrivatePaths":
        credentials = [Path.home() / name for name in _CREDENTIALS_IN_HOME]
        states = dict.fromkeys(real(state) for state in (gateway_state, Path.home() / ".openclaw"))
        credentials += [state / "credentials" for state in states]
        sealed = (home, *credentials, *map(Path, _SYSTEM_CREDENTIALS), *extra)
        return cls(tuple(dict.fromkeys(map(real, sealed))), tuple(states))

    def with_home(self, home: Path) -> "PrivatePaths":
        """Adds the credentials and the gateway's state in another user's home, where this user could reach them."""
        if home == Path.home():
            return self
        credentials = (real(home / name) for name in (*_CREDENTIALS_IN_HOME, ".openclaw/credentials"))
        sealed = (*self.sealed, *(path for path in credentials if os.access(path, os.R_OK)))
        return PrivatePaths(sealed, (*self.gateway, *filter(os.path.isdir, [real(home / ".openclaw")])))

    def opening(self, workspace: Path) -> Path | None:
        """Returns the workspace if it lies strictly inside the gateway's state, and so is exempt from hiding."""
        folder = real(workspace)
        if any(folder.is_relative_to(path) for path in self.sealed):
            return None
        return folder if any(state in folder.parents for state in self.gateway) else None

    @cached_property
    def _prefixes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return tuple(f"{path}/" for path in self.sealed), tuple(f"{path}/" for path in self.gateway)

    def hides(self, path: Path, workspace: Path) -> bool:
        return self.hides_real(os.path.realpath(path), workspace)

    def hides_real(self, real_path: str, workspace: Path) -> bool:
        # Compared as text: this runs for every file of every audit, and pathlib's comparisons are slow.
        target = real_path + "/"
        sealed, gateway = self._prefixes
        if target.startswith(sealed):
            return True
        if not target.startswith(gateway):
            return False
        opening = self.opening(workspace)
        return opening is None or not target.startswith(f"{opening}/")
