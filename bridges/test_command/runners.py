"""The test runners and their flags. A new runner is one row."""

import re
from dataclasses import dataclass

PYTHON, GO, RUST = (".py",), (".go",), (".rs",)
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
SOURCE_SUFFIXES = (*PYTHON, *JAVASCRIPT, *GO, *RUST)
LISTING_FLAGS = frozenset(("--collect-only", "--co", "--listTests", "--no-run"))
NO_RUN_FLAGS = LISTING_FLAGS | {"--list", "--version", "-V", "--help", "-h"}


@dataclass(frozen=True)
class Runner:
    """Each field of flags holds them separated by spaces."""

    names: str
    """A pattern for the program's name."""
    suffixes: tuple[str, ...] = ()
    """Those of the files that it tests, if they are known."""
    needs_task: bool = False
    """It runs tests only when it is given a task such as `test`."""
    filters: str = ""
    """Flags whose value chooses tests by name."""
    switches: str = ""
    """Flags that leave tests out and take no value."""
    excludes: str = ""
    """Flags whose value names files to leave out."""
    patterns: str = ""
    """Flags whose value is a part of the paths to run."""
    valued: str = ""
    """Other flags that take a value, which must not be mistaken for a path."""


PYTEST = Runner(
    r"py\.?test3?|\$\(PYTEST\)",
    PYTHON,
    filters="-k -m --deselect",
    switches="--lf --last-failed",
    excludes="--ignore --ignore-glob",
    valued="-p -n -c -o -r -W --tb --timeout --rootdir --cov --cov-report --junitxml --basetemp",
)
_KNOWN = (
    PYTEST,
    Runner("unittest", PYTHON, filters="-k", valued="-p -t"),
    Runner(
        r"manage\.py|django(?:-admin)?",
        PYTHON,
        needs_task=True,
        filters="-k --tag --exclude-tag",
        valued="-p -t --settings --parallel --verbosity",
    ),
    Runner(
        "jest|vitest",
        JAVASCRIPT,
        filters="-t --testNamePattern",
        switches="--onlyChanged",
        excludes="--exclude --testPathIgnorePatterns",
        patterns="--testPathPattern --testPathPatterns",
        valued="-c --config --reporter",
    ),
    Runner(
        "mocha",
        JAVASCRIPT,
        filters="-g --grep -f --fgrep",
        excludes="--ignore --exclude",
        valued="-r -R -t --require --import --reporter --config --timeout",
    ),
    Runner("--test", JAVASCRIPT, filters="--test-name-pattern --test-skip-pattern", valued="-r --require --import"),
    Runner("go", GO, needs_task=True, filters="-run -skip", switches="-short", valued="-timeout -tags -coverprofile"),
    Runner("cargo", RUST, needs_task=True, filters="--skip --test", switches="--lib", valued="-p --features --config"),
)


def _wrapper(names: str, *, needs_task: bool = False) -> Runner:
    """Describes a program that may pass its flags on to any runner. Of short flags, only the usual ones count."""

    def flags(kind: str, usual: str = "") -> str:
        return " ".join([usual, *(flag for known in _KNOWN for flag in getattr(known, kind).split() if len(flag) > 2)])

    filters, valued = flags("filters", "-k -m -t -g --filter"), flags("valued", "-p -n -c -o -W")
    return Runner(names, (), needs_task, filters, flags("switches"), flags("excludes"), flags("patterns"), valued)


_RUNNERS = (
    *_KNOWN,
    _wrapper(r"nosetests|ava|rspec|phpunit|tox|nox|ctest|bats|prove|doctest"),
    _wrapper(r"(?:run[_-]?)?tests?(?:\.(?:py|sh|js))?|run_?tests\S*"),
    _wrapper(r"npm|pnpm|yarn|bun|deno|make|just|mvnw?|gradlew?|dotnet|mix|swift|rake|rails", needs_task=True),
    _wrapper(r"flutter|bazel|composer|playwright|setup\.py", needs_task=True),
)


def runner_named(name: str) -> Runner | None:
    return next((runner for runner in _RUNNERS if re.fullmatch(runner.names, name)), None)
