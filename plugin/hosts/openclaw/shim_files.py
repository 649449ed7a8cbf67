"""The shim's files, and their copy in the gateway's state folder."""

import json
import shutil
from pathlib import Path

from leadline.bridges.base.document import Json
from leadline.plugin.hosts.openclaw.gateway_config import PLUGIN_ID, state_dir

SOURCE = Path(__file__).with_name("shim")


def tool_contract() -> Json:
    """Returns the description and the schema of the agent's tool, which every host gives alike."""
    contract: Json = json.loads((SOURCE / "contract.json").read_bytes())["tool"]
    return contract


def installed_folder() -> Path:
    return state_dir() / "extensions" / PLUGIN_ID


def _names() -> list[Path]:
    return sorted(path.relative_to(SOURCE) for path in SOURCE.rglob("*") if path.suffix in (".js", ".json", ".md"))


def differing() -> list[str]:
    """Returns the installed files that are missing or not this version's."""
    copies = {name: installed_folder() / name for name in _names()}
    present = {name: copy.read_bytes() for name, copy in copies.items() if copy.is_file()}
    return [str(name) for name in copies if present.get(name) != (SOURCE / name).read_bytes()]


def refused() -> list[str]:
    """Returns the installed files that the gateway will not load: hard links, and whatever anyone may write."""
    paths = [installed_folder(), *(installed_folder() / name for name in _names())]
    found = {path: path.stat() for path in paths if path.exists()}
    return [path.name for path, its in found.items() if its.st_mode & 0o002 or (path.is_file() and its.st_nlink > 1)]


def install() -> None:
    """Copies the shim, because installers such as uv hard-link a package's files."""
    draft = state_dir() / f".{PLUGIN_ID}-shim.tmp"
    shutil.rmtree(draft, ignore_errors=True)
    for name in _names():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(SOURCE / name, draft / name)
    for path in (draft, *draft.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    installed_folder().parent.mkdir(mode=0o700, exist_ok=True)
    uninstall()
    draft.rename(installed_folder())


def uninstall() -> None:
    folder = installed_folder()
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
