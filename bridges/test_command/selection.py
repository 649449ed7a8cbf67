"""Reads which tests a command selects."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from leadline.bridges.shell.simple_commands import without_wrappers
from leadline.bridges.test_command.runners import NO_RUN_FLAGS, Runner, runner_named

_TEST_TASK = re.compile(r"t|nextest|testall|test[A-Z]\w*|(?:[\w-]+[:_-])?tests?(?:[:_-][\w:-]+)?")
_LAUNCHERS = re.compile(
    r"python[\d.]*|node|npx|bunx|uvx?|poetry|pipenv|pdm|hatch|bundle|coverage|xvfb-run|(?:ba)?sh|run|exec"
)
_WHOLE_SUITE = frozenset(("", "test", "tests", "discover", "spec", "src"))
_MOST_TARGETS = 100


@dataclass(frozen=True)
class Selection:
    """Two are equal if they select the same tests, however their paths are spelled."""

    targets: frozenset[str] = frozenset()
    """Files, modules and tests, as dotted names. With none, the whole suite is selected."""
    filters: frozenset[str] = frozenset()
    """The flags that leave tests out, each with its value, such as `-k add`."""
    excludes: frozenset[str] = frozenset()
    operands: tuple[str, ...] = field(default=(), compare=False)
    """The targets as they were written."""
    patterns: tuple[str, ...] = field(default=(), compare=False)
    suffixes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def is_filtered(self) -> bool:
        return bool(self.filters or self.excludes)

    def covers(self, other: "Selection") -> bool:
        if not (self.filters <= other.filters and self.excludes <= other.excludes):
            return False
        if not self.targets or not other.targets:
            return not self.targets
        return all(any(f".{mine}." in f".{theirs}." for mine in self.targets) for theirs in other.targets)

    def names(self, name: str) -> bool:
        values = (text.partition(" ")[2] for text in self.filters)
        return any(name in text.lower() for text in (*self.targets, *self.excludes, *values))


def dotted_name(name: str) -> str:
    return re.sub(r"\.(?:py|[jt]sx?|rb)\b|[/:]+", ".", name.lower()).replace("..", ".").strip(".")


def runs_tests(argv: Sequence[str]) -> bool:
    return read_selection(without_wrappers(argv)) is not None


def read_selection(argv: Sequence[str], *, even_if_none_run: bool = False) -> Selection | None:
    """Returns None if the command starts no test runner, or one that only lists tests or prints its help."""
    found = _find_runner(argv)
    if found and (even_if_none_run or NO_RUN_FLAGS.isdisjoint(found[1])):
        return read_arguments(*found)
    return None


def _find_runner(argv: Sequence[str]) -> tuple[Runner, Sequence[str]] | None:
    """Returns the runner and its arguments. Only a launcher, such as `uv run`, may come before it."""
    for at, word in enumerate(argv[:8] if argv[0] != "test" else ()):
        name = word.rpartition("/")[2]
        if not (runner := runner_named(name)):
            if word in ("-c", "-e") or not (_LAUNCHERS.fullmatch(name) or word.startswith("-")):
                return None
        elif not runner.needs_task:
            return runner, argv[at + 1 :]
        elif task := next((n for n in range(at + 1, min(len(argv), at + 6)) if _TEST_TASK.fullmatch(argv[n])), None):
            # A task such as `test:unit` is itself a part of the suite.
            return runner, argv[task if ":" in argv[task] else task + 1 :]
    return None


def read_arguments(runner: Runner, arguments: Sequence[str]) -> Selection:
    filters, excludes, operands, patterns = set[str](), set[str](), list[str](), list[str]()
    take_values = f"{runner.filters} {runner.excludes} {runner.patterns} {runner.valued}".split()
    for before, word, after in zip(("", *arguments), arguments, (*arguments[1:], ""), strict=False):
        flag, equals, value = word.partition("=")
        value = value if equals else after
        if flag in runner.filters.split():
            filters.add(f"{flag} {value}")
        elif flag in NO_RUN_FLAGS or flag in runner.switches.split():
            filters.add(flag)
        elif flag in runner.excludes.split():
            excludes.update(value.split("|"))
        elif flag in runner.patterns.split():
            patterns += value.split("|")
        elif not (word.startswith("-") or before in take_values or word.isdigit() or word == "run"):
            operands.append(word)
    targets = frozenset(map(dotted_name, [*operands, *patterns][:_MOST_TARGETS]))
    targets = frozenset() if targets & _WHOLE_SUITE else targets
    return Selection(targets, frozenset(filters), frozenset(excludes), (*operands,), (*patterns,), runner.suffixes)
