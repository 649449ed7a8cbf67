"""An outline: a file as a tree of parts, such as statements, parameters, keys and paragraphs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

PartKind = Literal["statement", "function", "class", "value", "field", "import", "section", "prose"]
WORD = re.compile(r"[^\W\d]\w*")
_IN_DOUBLE_QUOTES = re.compile(r'(?<!\S)"(?:\\.|[^"\\])*"')
_STRINGS = dict.fromkeys(("javascript", "typescript", "go"), _IN_DOUBLE_QUOTES) | {
    "python": re.compile(r"""f?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")
}


@dataclass(eq=False, slots=True)
class Part:
    code: str
    """What the part says apart from its children, spelled the same however the file is formatted."""
    first: int
    last: int
    parent: "Part | None" = None
    name: str = ""
    kind: PartKind = "statement"
    text: str = ""
    """The same for people to read. It may differ with the formatting."""
    doc: str = ""
    head_last: int = 0
    """The last line before its children or its docstring."""
    condition: str = ""
    """The condition, if the part is an `if`."""
    annotation: str = ""
    """Its declared types, in a language that runs without them. They are not in `code`."""
    assigns: tuple[str, ...] = ()
    """What it assigns to, such as `self.limit`. A constant key is written as `table.key`."""
    children: list["Part"] = field(default_factory=list)

    def ancestors(self) -> Iterator["Part"]:
        part = self.parent
        while part:
            yield part
            part = part.parent

    @property
    def is_alternative(self) -> bool:
        """Tells whether the part is, or stands right in, a later branch of its parent, such as an `else`."""
        return self.code.startswith(("»", "else:"))

    def subtree(self) -> Iterator["Part"]:
        pending = [self]
        while pending:
            yield (part := pending.pop())
            pending += reversed(part.children)

    @property
    def owner(self) -> "Part | None":
        return next((part for part in self.ancestors() if part.name), None)

    @property
    def symbol(self) -> str:
        """Returns the name with those of its owners, as in `Session.expire`. A heading's name stands alone."""
        owners = [] if self.kind == "section" else [part.name for part in self.ancestors() if part.name]
        return ".".join([*reversed(owners), self.name] if self.name else reversed(owners))

    @property
    def is_local(self) -> bool:
        return any(part.kind == "function" for part in self.ancestors())

    @property
    def shape(self) -> tuple[int, str]:
        """Returns what is compared. The depth tells a statement inside a block from the same one after it."""
        return sum(1 for _ in self.ancestors()), self.code


class Outline:
    def __init__(self, source: str, language: str, *, knows_symbols: bool = True) -> None:
        self.lines, self.language = source.split("\n"), language
        self.knows_symbols = knows_symbols
        """False if names are only guessed, so that one which is not found may still exist."""
        self.parts: list[Part] = []
        """All parts, each before its children."""
        self.doc = self.path = ""

    def add(self, part: Part) -> Part:
        part.head_last = part.head_last or part.last
        self.parts.append(part)
        if part.parent:
            part.parent.children.append(part)
        for ancestor in part.ancestors():
            ancestor.last = max(ancestor.last, part.last)
        return part

    @cached_property
    def by_name(self) -> dict[str, list[Part]]:
        """Maps the last word of each name to the parts that bear it."""
        found: dict[str, list[Part]] = {}
        for part in self.parts:
            if part.name:
                found.setdefault(part.name.rpartition(".")[2], []).append(part)
        return found

    @cached_property
    def by_word(self) -> dict[str, list[Part]]:
        found: dict[str, list[Part]] = {}
        for part in self.parts:
            for word in set(WORD.findall(part.code)):
                found.setdefault(word, []).append(part)
        return found

    def named(self, symbol: str) -> list[Part]:
        """Returns the parts with this name. Owners may be left out, and a heading may be given as its anchor."""
        wanted = re.sub(r"::|#", ".", re.sub(r"\(\)$|\[.*\]$", "", symbol))
        bearers = self.by_name.get(wanted.rpartition(".")[2], [])
        ending = [part for part in bearers if f".{part.symbol}".endswith(f".{wanted}")]
        headings = [part for part in self.by_name.get(anchor(symbol), []) if part.kind == "section"]
        return [part for part in ending if part.symbol == wanted] or ending or headings

    def on_lines(self, first: int, last: int) -> list[Part]:
        return [part for part in self.parts if part.first <= last and part.head_last >= first]

    def around(self, line: int) -> Part | None:
        """Returns the innermost part that spans the line."""
        return next((part for part in reversed(self.parts) if part.first <= line <= part.last), None)

    def names_in(self, code: str) -> set[str]:
        """Returns the words of the code, without those that only stand in a plain string."""
        if (strings := _STRINGS.get(self.language)) and "attr(" not in code:
            code = strings.sub(lambda found: found[0] if found[0].startswith("f") else " ", code)
        return set(WORD.findall(code))

    def used_by(self, users: Iterable[Part], *, with_types: bool = True) -> list[Part]:
        """Returns the values, functions and imports of this file that the parts use, directly or through each other."""
        pending, used = list(users), list[Part]()
        seen = set(pending)
        while pending:
            user = pending.pop()
            words = self.names_in(user.code).union(WORD.findall(user.annotation * with_types)) - {user.name}
            scopes = {None, *user.ancestors()}
            for part in (part for word in sorted(words) for part in self.by_name.get(word, ())):
                owner = part.owner
                is_visible = owner in scopes or (owner and owner.name in words and not part.is_local)
                if _can_use(user, part) and is_visible and part not in seen and part not in scopes:
                    for each in _entries_read(user, part) or [part]:
                        used += [each] if each not in seen else []
                        pending += [inner for inner in each.subtree() if inner not in seen]
                        seen.update(each.subtree())
        return used


def _entries_read(user: Part, table: Part) -> list[Part]:
    """Returns the entries of a table that the user reads by name, or none if it may read any other."""
    if table.kind != "value" or not table.children:
        return []
    keys = re.findall(rf"\b{re.escape(table.name)}\b(?: \. (\w+)|\['(\w+)'\])?", user.code)
    entries = {part.name: part for part in table.children if part.kind == "field" and part.name}
    wanted = ["".join(key) for key in keys]
    return [entries[key] for key in wanted] if entries.keys() >= set(wanted) else []


def _can_use(user: Part, part: Part) -> bool:
    """A class counts only as another's base. Naming one elsewhere, as an annotation does, would pull in all of it."""
    is_parameter = part.kind == "field" and bool(part.parent and part.parent.kind == "function")
    return part.kind in ("function", "value", "import") or is_parameter or part.kind == user.kind == "class"


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
