"""Edits values in a JSON or JSON5 text, and leaves its comments and layout unchanged."""

import json
import re
from dataclasses import dataclass, field

from leadline.bridges.base.files import Json, parse_json

Keys = tuple[str | int, ...]

_TOKEN = re.compile(
    r"""(?P<blank>[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[{}\[\]:,]|[^\s{}\[\]:,/]+""",
    re.S,
)
_REST_OF_LINE = re.compile(r"(?:[ \t]|/\*(?:(?!\*/).)*+\*/)*+(?://[^\r\n]*)?(?=\r?\n)")


@dataclass
class _Node:
    start: int
    end: int = 0
    key_start: int = 0
    comma: int | None = None
    """The position of the comma that follows the value."""
    children: "dict[str | int, _Node]" = field(default_factory=dict)


def put(text: str, keys: Keys, value: object) -> str:
    """Sets the value at `keys`, making any objects on the way. An index one past the end appends to a list."""
    node, depth = _walk(text, keys)
    for key in reversed(keys[depth + 1 :]):
        value = {key: value}
    if depth == len(keys):
        return text[: node.start] + _render(text, value, _indent_at(text, node.start)) + text[node.end :]
    if text[node.start] not in "{[":
        return put(text, keys[:depth], {keys[depth]: value})
    label = f"{json.dumps(keys[depth])}: " if text[node.start] == "{" else ""
    last = max(node.children.values(), key=lambda child: child.end, default=None)
    if last is None:
        outer = _indent_at(text, node.start)
        entry = f"{_newline(text)}{outer}  {label}{_render(text, value, outer + '  ')}{_newline(text)}{outer}"
        return text[: node.end - 1].rstrip(" \t") + entry + text[node.end - 1 :]
    after = last.end if last.comma is None else last.comma + 1
    before, trailing = (",", "") if last.comma is None else ("", ",")
    rest_of_line = _REST_OF_LINE.match(text, after)
    if not rest_of_line or "\n" not in text[node.start : last.key_start]:
        return f"{text[:after]}{before} {label}{json.dumps(value, ensure_ascii=False)}{trailing}{text[after:]}"
    # A comment at the end of the last entry's line stays with that entry.
    line_end, indent = rest_of_line.end(), _indent_at(text, last.key_start)
    entry = f"{_newline(text)}{indent}{label}{_render(text, value, indent)}{trailing}"
    return text[:after] + before + text[after:line_end] + entry + text[line_end:]


def add_members(text: str, keys: Keys, members: Json) -> str:
    """Appends to the object at `keys` in strict JSON. Unlike `put`, it indents as the file does, or not at all."""
    node, depth = _walk(text, keys)
    for key in reversed(keys[depth:]):
        members = {str(key): members}
    head, tail = text[: node.end - 1].rstrip(), text[node.end - 1 :]
    gap, comma = text[len(head) : node.end - 1], "," if node.children else ""
    if not (indent := re.search(r'\n([ \t]+)"', text)):
        return head + comma + json.dumps(members)[1:-1] + gap + tail
    newline = _newline(text) + indent[1] * depth
    added = json.dumps(members, indent=indent[1])[1:-2].replace("\n", newline)
    return head + comma + added + (gap if "\n" in gap else newline) + tail


def remove(text: str, keys: Keys) -> str:
    parent, depth = _walk(text, keys[:-1])
    if depth < len(keys) - 1 or (node := parent.children.get(keys[-1])) is None:
        return text
    end = node.end if node.comma is None else node.comma + 1
    head, tail = text[: node.key_start].rstrip(" \t"), text[end:]
    if head.endswith("\n") and (rest := _REST_OF_LINE.match(tail)) and not rest[0].strip():
        head, tail = head[:-1].removesuffix("\r"), tail[rest.end() :]
    earlier = [child.comma for child in parent.children.values() if child.end <= node.key_start]
    if node.comma is None and earlier and (comma := earlier[-1]) is not None:
        head = head[:comma] + head[comma + 1 :]
    closer = tail.lstrip()
    if len(parent.children) == 1 and len(head.rstrip()) == parent.start + 1 and closer[:1] in ("}", "]"):
        return head.rstrip() + closer
    return head + tail


def _walk(text: str, keys: Keys) -> tuple[_Node, int]:
    """Returns the deepest node that exists on the path, and how many keys led to it."""
    tokens = [token for token in _TOKEN.finditer(text) if not token["blank"]]
    node = _parse(tokens[::-1])
    for depth, key in enumerate(keys):
        if key not in node.children:
            return node, depth
        node = node.children[key]
    return node, len(keys)


def _parse(tokens: list[re.Match[str]]) -> _Node:
    """Takes one value off the end of `tokens`, which are reversed and known to be valid."""
    token = tokens.pop()
    node = _Node(token.start(), token.end())
    if token[0] not in ("{", "["):
        return node
    while tokens[-1][0] not in ("}", "]"):
        key: str | int = len(node.children)
        key_start = tokens[-1].start()
        if token[0] == "{":
            name = tokens.pop()[0]
            key = parse_json(name, "a key") if name[0] in "\"'" else name
            tokens.pop()
        child = node.children[key] = _parse(tokens)
        child.key_start = key_start
        if tokens[-1][0] == ",":
            child.comma = tokens.pop().start()
    node.end = tokens.pop().end()
    return node


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _render(text: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", _newline(text) + indent)
