"""Finds the statements elsewhere in a file that can overrule a part: other assignments, and earlier exits."""

import keyword
import re
from itertools import takewhile

from leadline.bridges.source_code.outline import Outline, Part

_START = r"»*(?:\([\u2800-\u28ff] )*"
_EXIT = re.compile(_START + r"(?:(?:return|raise|throw|break|continue)\b|panic [!\w\"(]|sys\.exit\()")
_RETURN = re.compile(_START + r"(?:return|continue)\b")
_SPREAD = re.compile(_START + r"(?:\.\.\.|\*\*)")
_OTHER_BRANCH = re.compile(r"(?:else|finally|except|case)\b")
_NO_VARIABLES = {*keyword.kwlist, "self", "this", "len", "length", "isinstance", "typeof", "null", "undefined", "nil"}


def reassignments(outline: Outline, part: Part) -> list[Part]:
    """Returns the other statements that assign to a constant, an attribute of a class or an entry of a table."""
    if part.kind not in ("value", "field") or not part.name:
        return []
    return [each for each in outline.by_word.get(part.name, ()) if each is not part and _assigns(outline, each, part)]


def _assigns(outline: Outline, statement: Part, part: Part) -> bool:
    if not statement.assigns:
        return False
    scopes = list(statement.ancestors())
    function = next((each for each in scopes if each.kind == "function"), None)
    if not (owner := part.owner):
        if part.name not in statement.assigns or not function:
            return part.name in statement.assigns and not statement.owner
        if outline.language == "python":
            return any(re.match(rf"global .*\b{re.escape(part.name)}\b", each.code) for each in function.subtree())
        return not any(each.owner in scopes and not each.assigns for each in outline.by_name[part.name])
    if owner.is_local and owner.owner not in scopes:
        return False
    holders = [
        owner.name,
        owner.symbol,
        *(("self", "cls", "this") if owner.kind == "class" and owner in scopes else ()),
    ]
    return any(f"{holder}.{part.name}" in statement.assigns for holder in holders)


def later_spreads(part: Part) -> list[Part]:
    """Returns what is spread into a table after this entry, as `...options` or `**options` is."""
    siblings = part.parent.children if part.parent and part.kind == "field" else [part]
    return [each for each in siblings[siblings.index(part) + 1 :] if _SPREAD.match(each.code)]


def exits_before(part: Part) -> list[Part]:
    """Returns the statements that always leave the function or loop before the part is reached."""
    return [each for each in _earlier(part) if _EXIT.match(each.code)]


def bypasses(outline: Outline, part: Part) -> list[Part]:
    """Returns the earlier returns under an `if` that tests something which the part's own conditions test."""
    tested = outline.names_in(" ".join(each.condition for each in (part, *part.ancestors()))) - _NO_VARIABLES
    rivals = [each for each in _earlier(part) if each.condition and tested & outline.names_in(each.condition)]
    return [inner for each in rivals for inner in each.children if _RETURN.match(inner.code)]


def _earlier(part: Part) -> list[Part]:
    """Returns the statements of the part's function that run before it, in its own block and those around it."""
    found = []
    for each in takewhile(lambda each: each.kind != "function", (part, *part.ancestors())) if part.is_local else ():
        if each.parent and not _OTHER_BRANCH.match(each.code):
            siblings = each.parent.children
            found += [other for other in siblings[: siblings.index(each)] if _branch(other) == _branch(each)]
    return found


def _branch(part: Part) -> int:
    return len(part.code) - len(part.code.lstrip("»"))
