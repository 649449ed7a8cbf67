"""Which commands run tests, and which tests they choose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

HINT = re.compile(
    r"(?:test(?:[s3]|s?\.(?:py|sh|js)|[:_-][\w:-]{1,40})?|jest|mocha|rspec|phpunit|[tn]ox|\bava|bats|prove|npm t)"
    r"(?=[\s;|&)\"']|$)"
)
_RUNNERS = re.compile(
    r"py\.?test3?|unittest|nosetests|jest|vitest|mocha|ava|rspec|phpunit|tox|nox|ctest|bats|prove|doctest"
    r"|(?:run[_-]?)?tests?(?:\.(?:py|sh|js))?"
)
_TOOLS = re.compile(
    r"npm|pnpm|yarn|bun|deno|go|cargo|make|just|mvnw?|gradlew?|dotnet|mix|swift|rake|rails|flutter|bazel|composer"
    r"|playwright|manage\.py|setup\.py|django(?:-admin)?"
)
_TEST_TASK = re.compile(r"t|nextest|(?:[\w-]+[:_-])?tests?(?:[:_-][\w:-]+)?")
_LAUNCHERS = re.compile(
    r"python[\d.]*|node|npx|bunx|uvx?|poetry|pipenv|pdm|hatch|bundle|coverage|xvfb-run|(?:ba)?sh|run|exec"
)
_FILTERS = ("-k", "-m", "-t", "-run", "-g", "--grep", "--deselect", "--ignore", "--filter", "--testNamePattern", "--lf")
_VALUED = ("-p", "-n", "-c", "-o", "-W", "--tb", "--settings", "--parallel", "--verbosity", "--timeout", "--rootdir")
_NOT_A_RUN = frozenset(("--version", "--help", "-h", "--collect-only", "--co", "--list", "--listTests", "--no-run"))
_EVERYTHING = frozenset(("", "test", "tests", "run", "discover", "spec", "src"))


@dataclass(frozen=True)
class Selection:
    targets: frozenset[str] = frozenset()
    """Files, modules and tests, as dotted names. With none, the whole suite."""
    filters: frozenset[str] = frozenset()

    def covers(self, other: "Selection") -> bool:
        if not self.filters <= other.filters:
            return False
        if not self.targets or not other.targets:
            return not self.targets
        return all(any(f".{mine}." in f".{theirs}." for mine in self.targets) for theirs in other.targets)

    def names(self, name: str) -> bool:
        return any(name in target for target in self.targets | self.filters)


def dotted(name: str) -> str:
    return re.sub(r"\.(?:py|[jt]sx?|rb)\b|[/:]+", ".", name.lower()).replace("..", ".").strip(".")


def selection_of(argv: Sequence[str]) -> Selection | None:
    """None if this is no test command."""
    arguments = _arguments(argv)
    if arguments is None or not _NOT_A_RUN.isdisjoint(arguments):
        return None
    targets, filters = set(), set()
    for before, word in zip(("", *arguments), arguments[:100], strict=False):
        if before in _FILTERS[:-1] or (word.partition("=")[0] in _FILTERS and word not in _FILTERS[:-1]):
            filters.add(word.lower())
        elif not word.startswith("-") and before not in _VALUED and not word.isdigit():
            targets.add(dotted(word))
    return Selection(
        frozenset() if targets & _EVERYTHING - {"run"} else frozenset(targets - _EVERYTHING), frozenset(filters)
    )


def _arguments(argv: Sequence[str]) -> Sequence[str] | None:
    if argv[0] == "test":
        return None
    for at, word in enumerate(argv[:8]):
        name = word.rpartition("/")[2]
        if _RUNNERS.fullmatch(name) or word == "--test":
            return argv[at + 1 :]
        if _TOOLS.fullmatch(name):
            tasks = (n for n in range(at + 1, min(len(argv), at + 6)) if _TEST_TASK.fullmatch(argv[n]))
            if (task := next(tasks, None)) is not None:
                return argv[task if ":" in argv[task] else task + 1 :]
        elif word in ("-c", "-e") or not (_LAUNCHERS.fullmatch(name) or word.startswith("-")):
            return None
    return None
