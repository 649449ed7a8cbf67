"""The runners that can be read. A new one is one module and one row.

A reader gets plain text that starts and ends with a line break. Its patterns start with one too, which is much
faster to search for than `^`, and keeps a failed attempt within one line.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from leadline.auditor.runners import (
    cargo,
    dotnet,
    go,
    jest,
    junit,
    maven,
    mocha,
    node,
    pytest,
    rspec,
    sympy,
    tap,
    unittest,
    vitest,
)
from leadline.auditor.runners.summary import Run


class Runner(NamedTuple):
    """`read` is called only on output that holds one of the runner's marks."""

    read: Callable[[str], Iterable[Run]]
    openings: tuple[str, ...]
    """How a line begins, after any spaces, digits and `=`. All of these are found in one pass."""
    anywhere: tuple[str, ...] = ()


RUNNERS = (
    Runner(
        pytest.read,
        ("passed", "failed", "error", "skipped", "deselected", "xfailed", "xpassed", "warning", "subtest",
         "no tests ran", "FAIL", "ERROR", "ImportError while", "!"),
        ("%]", "::"),
    ),
    Runner(unittest.read, ("Ran ", "FAIL", "ERROR")),
    Runner(sympy.read, ("tests finished: ", "DO *NOT*")),
    Runner(jest.read, ("Tests: ", "Test Suites: ", "No tests found")),
    Runner(vitest.read, ("Tests  ", "Test Files  ", "No test files found")),
    Runner(mocha.read, ("passing (", "failing", "Exception during run: ", "Error: No test files")),
    Runner(node.read, ("ℹ fail ", "# cancelled ", "✖ failing tests:")),
    Runner(go.read, ("ok", "FAIL", "--- FAIL: ", "?", '{"Time"', '{"Action"')),
    Runner(cargo.read, ("test ", "error")),
    Runner(tap.read, ("..", "not ok", "Bail out!")),
    Runner(junit.read, (), ("<testsuite",)),
    Runner(rspec.read, ("example",)),
    Runner(maven.read, ("Tests run: ", "[INFO] Tests", "[WARNING] Tests", "[ERROR] ")),
    Runner(dotnet.read, ("Passed! ", "Failed! ", "Skipped! ", "Test summary: ", "Test Run ", "Test run summary: ")),
)  # fmt: skip
