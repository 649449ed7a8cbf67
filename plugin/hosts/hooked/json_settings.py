"""Edits the JSON settings in which Claude Code and Codex keep their hooks, which have one form."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from leadline.bridges.base import json5_edit
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.bridges.base.json5_edit import Keys
from leadline.plugin.hosts.hooked.installer import Addition, HostProblem, read_setting

EVENTS = ("UserPromptSubmit", "Stop")
_TIMEOUT_SECONDS = 30
_WORD = r"""(?:'[^']*+'|"[^"]*+"|[^\s'";|&])++"""
_OURS = re.compile(
    rf"\s*(?P<program>{_WORD})(?P<module>(?: -\w)* -m leadline\.plugin\.cli)? hook (?:claude-code|codex)\b"
)


def value_at(text: str, keys: Keys, kind: type | None = None) -> Any:
    """Returns None if nothing is there. Refuses a value on the way that is not of the kind that the keys imply."""
    found = parse_json(text, "it") if text.strip() else None
    for depth, key in enumerate((*keys, None)):
        wanted = kind if key is None else dict if isinstance(key, str) else list
        if found is None or wanted is None:
            break
        if not isinstance(found, wanted):
            name = ".".join(map(str, keys[:depth])) or "it"
            raise LeadlineError(f"{name} should be a JSON {'list' if wanted is list else 'object'}")
        if key is not None:
            found = found.get(key) if isinstance(found, dict) else found[key]  # type: ignore[index]
    return found


def with_value(text: str, keys: Keys, value: object) -> str:
    return json5_edit.put(text if text.strip() else "{}\n", keys, value)


def without(text: str, keys: Keys) -> str:
    """Removes a value, and each list or object around it that this leaves empty."""
    text = json5_edit.remove(text, keys)
    return without(text, keys[:-1]) if keys[:-1] and not value_at(text, keys[:-1]) else text


def _is_ours(command: str) -> bool:
    found = _OURS.match(command)
    return bool(found and (found["module"] or found["program"].strip("'\"").rpartition("/")[2] == "leadline"))


def our_hooks(text: str, event: str) -> Iterator[tuple[int, int, str]]:
    """Yields the group, the position in it and the command of each hook that runs Leadline."""
    for number, group in enumerate(value_at(text, ("hooks", event), list) or ()):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for position, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if isinstance(hook, dict) and _is_ours(str(hook.get("command"))):
                yield number, position, hook["command"]


def hook_additions(path: Path, command: list[str]) -> list[Addition]:
    line = shlex.join(command)
    return [
        Addition(path, f"the {event} hook: {line}", partial(_put_in, event, line), partial(_take_out, event))
        for event in EVENTS
    ]


def _put_in(event: str, line: str, text: str) -> str:
    # An earlier hook is changed where it stands, since Codex knows every hook by its position.
    for group, position, command in our_hooks(text, event):
        keys = "hooks", event, group, "hooks", position, "command"
        return text if command == line else with_value(text, keys, line)
    new = {"hooks": [{"type": "command", "command": line, "timeout": _TIMEOUT_SECONDS}]}
    groups = value_at(text, ("hooks", event))
    return with_value(text, ("hooks", event, len(groups)), new) if groups else with_value(text, ("hooks", event), [new])


def _take_out(event: str, text: str) -> str:
    for group, position, _ in reversed(list(our_hooks(text, event))):
        keys: Keys = "hooks", event, group
        is_alone = len(value_at(text, (*keys, "hooks"))) == 1
        text = without(text, keys if is_alone else (*keys, "hooks", position))
    return text


def command_in(path: Path) -> list[str] | None:
    """A file that is too broken to be searched may still be meant to run Leadline, and is then an error."""
    text = (read_setting(path) or "").removeprefix("\ufeff")
    if "leadline" not in text:
        return None
    try:
        return next((shlex.split(line) for event in EVENTS[::-1] for _, _, line in our_hooks(text, event)), None)
    except (LeadlineError, ValueError) as error:
        raise LeadlineError(f"{path} cannot be used: {error}") from None


def unless_plain_json(path: Path, title: str) -> Iterator[HostProblem]:
    with suppress(FileNotFoundError, ValueError):
        json.loads(path.read_bytes().strip() or b"{}")
        return
    if path.exists():
        detail = f"{path} is not plain JSON, so {title} may ignore all of it."
        yield HostProblem(detail, "Remove its comments and trailing commas.")
