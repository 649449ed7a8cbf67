"""Adding scripts to package.json without touching a character of the rest."""

import json
import re
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.context.tree import ContextTree, Json

SCRIPTS = {
    "barry": "leadline context",
    "barry:validate": "leadline context validate",
    "barry:resume": "leadline context resume",
    "barry:finalize": "leadline context finalize",
    "barry:failure": "leadline context failure record",
}
_LOCKFILES = {"bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
_GAP = re.compile(r"[\s,:]*")


def _parsed(text: str) -> Json:
    try:
        package = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        raise LeadlineError("it is not valid JSON") from None
    if not isinstance(package, dict) or not isinstance(package.get("scripts", {}), dict):
        raise LeadlineError("it should be an object, and so should its scripts")
    return package


def package_manager(tree: ContextTree, text: str) -> Json:
    named = str(_parsed(text).get("packageManager")).partition("@")[0]
    by_lockfile = next((name for file, name in _LOCKFILES.items() if tree.exists(file)), "npm")
    name = named if named in ("npm", *_LOCKFILES.values()) else by_lockfile
    return {"name": name, "installCommand": f"{name} install"}


def with_scripts(text: str) -> str:
    package = _parsed(text)
    lacking = {name: command for name, command in SCRIPTS.items() if name not in package.get("scripts", {})}
    if not lacking:
        return text
    top = text.index("{")
    if "scripts" not in package:
        return _extended(text, top, {"scripts": lacking}, depth=1)
    decoder, position, scripts = json.JSONDecoder(), top + 1, top
    while text[position := _past_gap(text, position)] != "}":
        key, position = decoder.raw_decode(text, position)
        position = _past_gap(text, position)
        scripts = position if key == "scripts" else scripts
        position = decoder.raw_decode(text, position)[1]
    return _extended(text, scripts, lacking, depth=2)


def _past_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _extended(text: str, start: int, members: dict[str, Any], depth: int) -> str:
    """The object that opens at `start`, with more members at its end, in the file's own layout."""
    existing, end = json.JSONDecoder().raw_decode(text, start)
    head = text[: end - 1].rstrip()
    closing, comma = text[len(head) : end - 1], "," if existing else ""
    if not (indent := re.search(r'\n([ \t]+)"', text)):
        return head + comma + json.dumps(members)[1:-1] + closing + text[end - 1 :]
    newline = ("\r\n" if "\r\n" in text else "\n") + indent[1] * (depth - 1)
    added = json.dumps(members, indent=indent[1])[1:-2].replace("\n", newline)
    return head + comma + added + (closing if "\n" in closing else newline) + text[end - 1 :]
