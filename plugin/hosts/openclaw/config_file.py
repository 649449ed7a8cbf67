"""Finds and reads openclaw.json by the gateway's own rules."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import decode, parse_json

INCLUDE = "$include"
MAX_INCLUDE_DEPTH = 10
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=(.*)$", re.M)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _user_home() -> Path:
    return Path(_variable("OPENCLAW_HOME") or "~").expanduser().absolute()


def user_path(text: str) -> Path:
    """Expands a path as the gateway does, where OPENCLAW_HOME changes the meaning of `~`."""
    text = text.strip()
    return _user_home() / text[2:] if text == "~" or text.startswith("~/") else Path(text).absolute()


def state_dir() -> Path:
    if chosen := _variable("OPENCLAW_STATE_DIR"):
        return user_path(chosen)
    profile = _variable("OPENCLAW_PROFILE")
    if profile and profile.lower() != "default":
        return _user_home() / f".openclaw-{profile}"
    current, legacy = _user_home() / ".openclaw", _user_home() / ".clawdbot"
    return legacy if os.path.lexists(legacy) and not os.path.lexists(current) else current


def config_path() -> Path:
    if chosen := _variable("OPENCLAW_CONFIG_PATH"):
        return user_path(chosen)
    current, legacy = state_dir() / "openclaw.json", state_dir() / "clawdbot.json"
    return legacy if os.path.lexists(legacy) and not os.path.lexists(current) else current


def environment() -> dict[str, str]:
    """Returns the variables that the gateway sees: its .env file, overridden by the real environment."""
    try:
        text = decode((state_dir() / ".env").read_bytes())
    except OSError:
        text = ""
    return {name: value.strip().strip("\"'") for name, value in _ASSIGNMENT.findall(text)} | dict(os.environ)


def read_config(path: Path) -> dict[str, Any]:
    """Reads the file, merges its includes and fills in its variables."""
    data = _included(_parsed(path), path, 0)
    if not isinstance(data, dict):
        raise LeadlineError(f"{path} should hold a JSON object.")
    own = data.get("env") if isinstance(data.get("env"), dict) else {}
    declared = merged(own, dig(own, "vars") or {})
    variables = {name: value for name, value in declared.items() if isinstance(value, str)} | environment()
    return dict(_substituted(data, variables))


def dig(node: Any, *keys: str | int) -> Any:
    """Returns the value at a path, or None if any step of it is missing."""
    for key in keys:
        if isinstance(node, dict):
            node = node.get(key)
        elif isinstance(node, list) and isinstance(key, int) and key < len(node):
            node = node[key]
        else:
            return None
    return node


def merged(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merged(base.get(key), value) for key, value in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def _parsed(path: Path) -> Any:
    try:
        return _parse_once(path.read_bytes(), str(path))
    except OSError as error:
        raise LeadlineError(f"Cannot read {path}: {error.strerror}.") from None


@lru_cache(maxsize=32)
def _parse_once(raw: bytes, source: str) -> Any:
    """Caches the result, since the service reads the config before every tool call and parsing JSON5 is slow."""
    return parse_json(decode(raw), source)


def _included(node: Any, source: Path, depth: int) -> Any:
    if isinstance(node, list):
        return [_included(item, source, depth) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: _included(value, source, depth) for key, value in node.items() if key != INCLUDE}
    if INCLUDE not in node:
        return own
    if depth >= MAX_INCLUDE_DEPTH:
        raise LeadlineError(f"{source}: {INCLUDE} goes in a circle, or more than {MAX_INCLUDE_DEPTH} levels deep.")
    result: Any = {}
    for name in node[INCLUDE] if isinstance(node[INCLUDE], list) else [node[INCLUDE]]:
        part = source.parent / str(name)
        result = merged(result, _included(_parsed(part), part, depth + 1))
    return merged(result, own) if own else result


def _substituted(node: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(node, dict):
        return {key: _substituted(value, variables) for key, value in node.items()}
    if isinstance(node, list):
        return [_substituted(item, variables) for item in node]
    if isinstance(node, str):
        return _VARIABLE.sub(lambda found: found[0][1:] if found[1] else variables.get(found[2]) or found[0], node)
    return node
