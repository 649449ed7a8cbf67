"""Adds a word to a list in a YAML text, or takes it out, and leaves the comments and the layout unchanged."""

import json
import re
from typing import Any

import yaml

from leadline.bridges.base.errors import LeadlineError


def parse_yaml(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise LeadlineError(f"it is not valid YAML{where}: {getattr(error, 'problem', None) or error}") from None


def list_at(text: str, keys: tuple[str, ...]) -> list[Any]:
    """Returns an empty list if there is nothing at `keys`."""
    found = parse_yaml(text)
    for depth, key in enumerate(keys):
        if not isinstance(found, dict | None):
            raise LeadlineError(f"{'.'.join(keys[:depth]) or 'it'} should be a mapping")
        found = (found or {}).get(key)
    if not isinstance(found, list | None):
        raise LeadlineError(f"{'.'.join(keys)} should be a list")
    return found or []


def add_word(text: str, keys: tuple[str, ...], word: str) -> str:
    if word in (before := list_at(text, keys)):
        return text
    node, missing = _walk(text, keys)
    value: object = [word]
    for key in reversed(missing):
        value = {key: value}
    if node is None or (missing == keys and not getattr(node, "flow_style", False)):
        block = yaml.safe_dump(value).replace("\n", _newline(text))
        edited = text + _newline(text) * (text[-1:] not in "\n") + block
    elif isinstance(node, yaml.CollectionNode):
        edited = _with_first(text, node, json.dumps(value)[1:-1])
    else:
        start, end = node.start_mark.index, node.end_mark.index
        edited = text[:start] + " " * (start == end) + json.dumps(value) + text[end:]
    return _checked(edited, keys, [word, *before])


def remove_word(text: str, keys: tuple[str, ...], word: str) -> str:
    if word not in (before := list_at(text, keys)):
        return text
    node, missing = _walk(text, keys)
    if not missing and isinstance(node, yaml.SequenceNode):
        item = node.value[before.index(word)]
        head, tail = text[: item.start_mark.index], text[item.end_mark.index :]
        if not node.flow_style:
            text = head[: head.rfind("\n") + 1] + tail.partition("\n")[2]
        else:
            text = head + tail[comma.end() :] if (comma := re.match(r"\s*, ?", tail)) else head.rstrip(", ") + tail
    before.remove(word)
    return remove_word(_checked(text, keys, before), keys, word)


def _with_first(text: str, node: yaml.CollectionNode, entry: str) -> str:
    """Puts an entry before the others, where no comment or value of several lines can be in the way."""
    start = node.start_mark.index
    if node.flow_style:
        return text[: start + 1] + entry + ", " * bool(node.value) + text[start + 1 :]
    is_list = isinstance(node, yaml.SequenceNode)
    start = text.rfind("-", 0, node.value[0].start_mark.index) if is_list else node.value[0][0].start_mark.index
    indent = " " * (start - text.rfind("\n", 0, start) - 1)
    return text[:start] + "- " * is_list + entry.replace('"', "") + _newline(text) + indent + text[start:]


def _walk(text: str, keys: tuple[str, ...]) -> tuple[Any, tuple[str, ...]]:
    """Returns the deepest node on the path, and the keys that are left."""
    node = yaml.compose(text, yaml.SafeLoader)
    for depth, key in enumerate(keys):
        found = [value for name, value in node.value if name.value == key] if isinstance(node, yaml.MappingNode) else []
        if not found:
            return node, keys[depth:]
        node = found[-1]
    return node, ()


def _checked(edited: str, keys: tuple[str, ...], wanted: list[Any]) -> str:
    try:
        if list_at(edited, keys) == wanted:
            return edited
    except LeadlineError:
        pass
    raise LeadlineError(f"{'.'.join(keys)} is written in a way that cannot be edited safely; make it a plain list")


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
