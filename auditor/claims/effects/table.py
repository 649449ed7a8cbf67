"""The table of effects: rows that say what a tool or a program does. `tables/tools.toml` explains their format."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from leadline.auditor.records.effect import Effect, read_effect

_INTERPRETER = re.compile(r"python[\d.]*|node|deno|bun|tsx|ruby|perl|php|(?:ba|z|da)?sh|pwsh|osascript")
_NAMESPACE = re.compile(r"^(?:functions|tools|default_api)\.|^mcp__(?:openclaw__|leadline__)?")
_INSTALLED = re.compile(r"^[/~$].*bin/|env[^/]*/bin/|/\.bin/|(?:^|/)(?:gradlew|mvnw)$")
_MOST_WORDS = 40


def is_interpreter(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(word.rpartition("/")[2]))


@dataclass(frozen=True)
class _Row:
    name: str
    operands: tuple[str, ...]
    options: tuple[str, ...]
    effect: str

    @property
    def precision(self) -> tuple[int, int]:
        words = [word for word in (*self.operands, *self.options) if word not in ("*", "...")]
        return len(words) + bool(self.operands), -sum("*" in word for word in (self.name, *words))

    def fits(self, words: Sequence[str]) -> bool:
        if not _begins_with(self.operands, words):
            return False
        given = [form for word in words if self.options and word[:1] == "-" for form in (word, word.partition("=")[0])]
        return all(any(_matches(word, option) for word in given) for option in self.options)


def _matches(word: str, pattern: str) -> bool:
    choices = pattern.split("|")
    return word in choices or ("*" in pattern and any(fnmatchcase(word, choice) for choice in choices))


def _begins_with(patterns: Sequence[str], words: Sequence[str]) -> bool:
    """Returns whether the operands begin with the patterns. A word after an option may be its value, and is skipped."""
    if not patterns:
        return True
    anywhere = patterns[0] == "..."
    wanted, rest = patterns[anywhere], patterns[anywhere + 1 :]
    for at, word in enumerate(words):
        if word.startswith("-"):
            continue
        if _matches(word, wanted) and _begins_with(rest, words[at + 1 :]):
            return True
        if not (anywhere or (at and words[at - 1].startswith("-") and "=" not in words[at - 1])):
            break
    return False


@lru_cache(maxsize=1024)
def _tool_name(name: str) -> str:
    """Normalises a tool's name, since hosts spell one tool `read_file`, `readFile` and `ReadFile`."""
    return re.sub(r"(?<!_)_(?!_)|[ -]", "", _NAMESPACE.sub("", name[-200:].lower()))


def _literal_parts(pattern: str) -> list[str]:
    return re.split("[*?]", pattern.partition("[")[0])


class _Rows:
    def __init__(self, rows: Mapping[str, str], *, of_tools: bool) -> None:
        self._named: dict[str, list[_Row]] = defaultdict(list)
        self._patterns: list[_Row] = []
        self._rows_of = lru_cache(maxsize=1024)(self._with_name)
        for key, effect in rows.items():
            names, *words = key.split()
            if not of_tools and words and is_interpreter(names) and not words[0].startswith("-"):
                names, *words = words
            options = tuple(word for word in words if word.startswith("-"))
            for name in names.split("|"):
                name = _tool_name(name) if of_tools else name.removeprefix("./").removeprefix("~/")
                row = _Row(name, tuple(word for word in words if word not in options), options, effect)
                (self._patterns if "*" in name or "/" in name else self._named[name]).append(row)

    def _with_name(self, name: str) -> list[_Row]:
        # Compiling every pattern would take a fresh process a twentieth of a second.
        possible = (row for row in self._patterns if all(part in name for part in _literal_parts(row.name)))
        alike = [row for row in possible if fnmatchcase(f"/{name}", f"*/{row.name}")]
        rows = [*self._named.get(name.rpartition("/")[2], []), *alike]
        return sorted(rows, key=lambda row: row.precision, reverse=True)

    def find(self, name: str, words: Callable[[], Sequence[str]]) -> Effect | None:
        for row in self._rows_of(name):
            if not (row.operands or row.options) or row.fits(words()[:_MOST_WORDS]):
                return read_effect(row.effect)
        return None


class Table:
    def __init__(self, tools: Mapping[str, str], programs: Mapping[str, str]) -> None:
        self._rows = tools, programs
        self.tools, self.programs = _Rows(tools, of_tools=True), _Rows(programs, of_tools=False)

    def __reduce__(self) -> tuple[type["Table"], tuple[object, ...]]:
        """Lets a table be sent to another process, without its caches."""
        return Table, self._rows

    @classmethod
    def read(cls, *sources: Traversable) -> "Table":
        parts = [tomllib.loads(source.read_text(encoding="utf-8")) for source in sources]
        tools = {key: effect for part in parts for key, effect in part.get("tools", {}).items()}
        programs = {key: effect for part in parts for key, effect in part.get("programs", {}).items()}
        return cls(tools, programs)


@cache
def _own_table() -> Table:
    folder = files("leadline.auditor.claims.effects") / "tables"
    return Table.read(*sorted((file for file in folder.iterdir() if file.name.endswith(".toml")), key=str))


class Effects:
    """All the tables of effects. The operator's rows come first, then the hosts', then Leadline's own."""

    def __init__(self, declared: Mapping[str, str] | None = None, hosts: Iterable[Table] = ()) -> None:
        self._tables = [Table(declared or {}, declared or {}), *hosts, _own_table()]

    def of_tool(self, name: str, words: Callable[[], Sequence[str]] = tuple) -> Effect | None:
        """Finds a tool's row. `words` gives its action and its parameters as `--name=value`; most rows need neither."""
        return next(filter(None, (table.tools.find(_tool_name(name), words) for table in self._tables)), None)

    def declared(self, argv: Sequence[str]) -> Effect | None:
        """Finds the operator's own row for a command."""
        return self._tables[0].programs.find(argv[0], lambda: argv[1:])

    def of_program(self, argv: Sequence[str]) -> Effect | None:
        # A project's own `./scripts/test` is not the program of that name, so only the operator's rows apply to it.
        is_own = "/" in argv[0] and "." not in argv[0].rpartition("/")[2] and not _INSTALLED.search(argv[0])
        tables = self._tables[: 1 if is_own else None]
        return next(filter(None, (table.programs.find(argv[0], lambda: argv[1:]) for table in tables)), None)
