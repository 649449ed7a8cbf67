"""Adds Leadline's scripts to package.json, and changes nothing else in it."""

import json

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.bridges.base.json5_edit import add_members
from leadline.kernel.context.tree import ContextTree

SCRIPTS = {
    "barry": "leadline context",
    "barry:validate": "leadline context validate",
    "barry:resume": "leadline context resume",
    "barry:finalize": "leadline context finalize",
    "barry:failure": "leadline context failure record",
}
_LOCKFILES = {"bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def _parse(text: str) -> Json:
    try:
        package = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        raise LeadlineError("it is not valid JSON") from None
    if not isinstance(package, dict) or not isinstance(package.get("scripts", {}), dict):
        raise LeadlineError("it should be an object, and so should its scripts")
    return package


def package_manager(tree: ContextTree, text: str) -> Json:
    named = str(_parse(text).get("packageManager")).partition("@")[0]
    by_lockfile = next((name for file, name in _LOCKFILES.items() if tree.exists(file)), "npm")
    name = named if named in ("npm", *_LOCKFILES.values()) else by_lockfile
    return {"name": name, "installCommand": f"{name} install"}


def with_scripts(text: str) -> str:
    package = _parse(text)
    lacking = {name: command for name, command in SCRIPTS.items() if name not in package.get("scripts", {})}
    return add_members(text, ("scripts",), lacking) if lacking else text
