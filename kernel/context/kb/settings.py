"""Stores whether lessons may be shared, and with which cq. Sharing is off until this checkout's user turns it on."""

import contextlib
import os
import uuid
from dataclasses import dataclass

from leadline.bridges.base import secrets
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, indented_json, parse_json
from leadline.bridges.git.command import GitError, git
from leadline.kernel.context.formats.rows import is_text, one_of, texts
from leadline.kernel.context.tree import SETTINGS, ContextTree

MODES = ("local-only", "preview-only", "share-enabled")
"""The modes as the command line spells them. Files and JSON use underscores."""
DEFAULT_URL = "https://api.cq.exchange"
CREDENTIALS = f"{SETTINGS}/cq-credentials.json"
_CONFIG = f"{SETTINGS}/config.json"
_IDENTITY = f"{SETTINGS}/shared-kb/identity.json"


@dataclass(frozen=True)
class Sharing:
    mode: str = "local-only"
    cq: Json | None = None

    @property
    def contribution(self) -> str:
        return self.mode.replace("-", "_")

    @property
    def domains(self) -> list[str]:
        return texts((self.cq or {}).get("domains"))

    def to_json(self) -> Json:
        return {"shared_kb": {"contribution": self.contribution} | ({"cq": self.cq} if self.cq else {})}


def _read_object(tree: ContextTree, name: str) -> Json:
    """Reads a JSON object. A missing or corrupt file reads as empty."""
    with contextlib.suppress(LeadlineError):
        if isinstance(value := parse_json(tree.read(name) or "", name), dict):
            return value
    return {}


def _is_committed(tree: ContextTree) -> bool:
    """Tells whether the settings came with the clone. Such settings could send any variable to a stranger's server."""
    if (tree.root / SETTINGS).is_symlink():
        return True
    try:
        return bool(git(tree.root, "ls-files", "--", f":(icase){SETTINGS}", ":(exclude)*/.gitignore", timeout=10))
    except GitError:
        return False


def read_sharing(tree: ContextTree) -> Sharing:
    section = _read_object(tree, _CONFIG).get("shared_kb")
    if not isinstance(section, dict) or _is_committed(tree):
        return Sharing()
    mode, cq = str(section.get("contribution")).replace("_", "-"), section.get("cq")
    return Sharing(mode if mode in MODES else MODES[0], cq if isinstance(cq, dict) and is_text(cq.get("url")) else None)


def require(tree: ContextTree, mode: str, action: str) -> Sharing:
    sharing = read_sharing(tree)
    if MODES.index(sharing.mode) < MODES.index(mode):
        raise LeadlineError(f"Sharing is {sharing.mode}, and {action} needs `leadline context kb sharing set {mode}`.")
    return sharing


def _refuse_committed(tree: ContextTree) -> None:
    if _is_committed(tree):
        raise LeadlineError(
            f"{SETTINGS} came with the repository, so it is ignored; remove it from git, and delete it."
        )


def _save(tree: ContextTree, sharing: Sharing) -> Sharing:
    _refuse_committed(tree)
    config = _read_object(tree, _CONFIG)
    tree.write(_CONFIG, indented_json(config | sharing.to_json()))
    return sharing


def set_mode(tree: ContextTree, mode: str) -> Sharing:
    return _save(tree, Sharing(one_of("The mode", mode, MODES), read_sharing(tree).cq))


def log_in(tree: ContextTree, key: str, url: str | None, domains: list[str]) -> Json:
    from leadline.bridges.cq import safe_address

    secrets.remember(key)
    before = read_sharing(tree).cq or {}
    address = str(safe_address(url or before.get("url") or DEFAULT_URL)).rstrip("/")
    if len(key.split()) != 1 or not (key.isascii() and key.isprintable()):
        raise LeadlineError("Give the API key, one word, in CQ_API_KEY, on standard input or with --api-key.")
    _refuse_committed(tree)
    # The old key's variable must not go to a new server.
    kept = {name: value for name, value in before.items() if name != "api_key_ref" or before["url"] == address}
    tree.write(CREDENTIALS, indented_json({"api_key": key}), 0o600)
    sharing = _save(tree, Sharing("share-enabled", kept | {"url": address} | ({"domains": domains} if domains else {})))
    return {"url": address, "credentials": CREDENTIALS, "contribution": sharing.contribution}


def log_out(tree: ContextTree) -> Json:
    if removed := tree.exists(CREDENTIALS):
        tree.path(SETTINGS).joinpath(CREDENTIALS.rpartition("/")[2]).unlink()
    if read_sharing(tree).mode != MODES[0]:
        set_mode(tree, MODES[0])
    return {"removed": removed, "contribution": Sharing().contribution}


def api_key(tree: ContextTree, sharing: Sharing) -> str | None:
    reference = str((sharing.cq or {}).get("api_key_ref", ""))
    named = os.environ.get(reference[4:], "").strip() if reference.startswith("env:") else ""
    key = named or _read_object(tree, CREDENTIALS).get("api_key")
    if not is_text(key):
        return None
    secrets.remember(key.strip())
    return key.strip()


def validator_id(tree: ContextTree) -> str:
    if not is_text(name := _read_object(tree, _IDENTITY).get("validator_id")):
        name = f"validator-{uuid.uuid4()}"
        tree.write(_IDENTITY, indented_json({"validator_id": name}))
    return name
