"""The shape of a shell command, as much of it as decides what runs and where output goes."""

from dataclasses import dataclass

from leadline.bridges.base.errors import LeadlineError


class UnreadableError(LeadlineError):
    """The command is not valid shell, or is too large or too deeply nested to follow."""


@dataclass(frozen=True)
class Variable:
    name: str
    source: str


@dataclass(frozen=True)
class Substitution:
    body: "Node"
    source: str


Part = str | Variable | Substitution


@dataclass(frozen=True)
class Word:
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        """The word without its quotes. Expansions stay as they were written."""
        return "".join(part if isinstance(part, str) else part.source for part in self.parts)


@dataclass(frozen=True)
class Simple:
    words: tuple[Word, ...]
    assignments: tuple[tuple[str, Word], ...] = ()


@dataclass(frozen=True)
class Redirected:
    body: "Node"
    operator: str
    """It includes its descriptor, as in `2>`. Here-documents and here-strings are `<<`, with their text as target."""
    target: Word


@dataclass(frozen=True)
class Group:
    kind: str
    """`;` `(` `&&` `||` `|` `!` `&`; `if` (condition, then, else); `while`, `until` (condition, body);
    `case` (subject, branches); `function` (name, body)."""
    members: tuple["Node", ...]


Node = Simple | Redirected | Group


def literal(*words: str) -> tuple[Word, ...]:
    return tuple(Word((word,)) for word in words)
