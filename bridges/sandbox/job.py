"""What a sandboxed process may see and do. Its view of the files is a set of layers that every backend can express."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.sandbox.rollback import Rollback

Access = Literal["none", "read", "write"]
SERVICE_SOCKETS = tuple(
    real(Path(name))
    for name in ("/run/postgresql", "/run/mysqld", "/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb")
)
"""Sockets for databases and name look-up. Any other may belong to something that runs programs: Docker, tmux, D-Bus."""


@dataclass(frozen=True)
class SandboxJob:
    private: PrivatePaths
    workspace: Path
    cwd: Path | None = None
    """The workspace, unless given."""
    writes: Literal["discard", "keep", "refuse"] = "discard"
    """What becomes of writes to the workspace. `refuse` is the cheapest, for what only reads."""
    network: bool = True
    readable: tuple[Path, ...] = ()
    """Shown even inside a private folder, so never take these from an agent."""
    writable: tuple[Path, ...] = ()
    """Really writable, even inside a private folder, so never take these from an agent."""
    named: tuple[Path, ...] = ()
    """Paths that the command mentions. Those in /tmp are copied to its own /tmp; nothing private is opened."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the scrubbed environment."""
    home: Path = field(default_factory=Path.home)
    """The command's `HOME`."""
    rollback: Rollback | None = None
    """Needs writes to be discarded."""
    max_processes: int = 1024
    max_memory_bytes: int | None = None
    """The limit for all its processes together. Three quarters of the machine's, unless given."""


@dataclass(frozen=True)
class FileView:
    layers: dict[Path, Access]
    """Real paths. The deepest layer above a path decides; under none, it may be read."""

    @classmethod
    def of(cls, job: SandboxJob) -> "FileView":
        private = job.private
        layers: dict[Path, Access] = dict.fromkeys((*private.gateway, *private.sealed), "none")
        layers |= dict.fromkeys(_toolchains(private), "read")
        if not private.hides(job.workspace, job.workspace):
            layers[real(job.workspace)] = "write" if job.writes == "keep" else "read"
        layers |= dict.fromkeys(map(real, job.readable), "read")
        layers |= dict.fromkeys(map(real, job.writable), "write")
        return cls(layers)

    def access(self, path: Path) -> Access:
        return next((self.layers[above] for above in (path, *path.parents) if above in self.layers), "read")

    def outermost_first(self) -> list[tuple[Path, Access]]:
        return sorted(self.layers.items(), key=lambda layer: len(layer[0].parts))

    def paths_with(self, access: Access) -> list[Path]:
        return [path for path, granted in self.outermost_first() if granted == access]


def search_path() -> list[Path]:
    return [Path(entry) for entry in os.environ.get("PATH", os.defpath).split(os.pathsep) if entry.startswith("/")]


def _toolchains(private: PrivatePaths) -> Iterator[Path]:
    """Yields the toolchains in the gateway's state folder. Installers put them there because containers keep it."""

    def in_state(path: Path) -> bool:
        return private.opening(path) is not None

    for folder in filter(in_state, map(real, search_path())):
        try:
            linked = {real(entry).parent for entry in folder.iterdir() if entry.is_symlink()}
        except OSError:
            continue
        for programs in filter(in_state, (folder, *linked)):
            has_prefix = programs.name in ("bin", "sbin", "shims", ".bin") and in_state(programs.parent)
            yield programs.parent if has_prefix else programs
    for name in ("RUSTUP_HOME", "PYENV_ROOT", "GOROOT", "JAVA_HOME", "MISE_DATA_DIR", "ASDF_DATA_DIR"):
        if (value := os.environ.get(name)) and in_state(Path(value)):
            yield real(Path(value))
