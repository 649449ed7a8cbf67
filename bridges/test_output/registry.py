"""Lists the runners whose output can be read. A new one is one module and one row.

A reader gets plain text that starts and ends with a line break. Its patterns start with one too, which is much
faster to search for than `^`, and keeps a failed attempt within one line.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from leadline.bridges.test_output import (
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
from leadline.bridges.test_output.summary import PrintedRun


class OutputFormat(NamedTuple):
    """A runner's reader, which is called only on output that holds one of the runner's marks."""

    read: Callable[[str], Iterable[PrintedRun]]
    openings: tuple[str, ...]
    """How a line begins, after any spaces, digits and `=`. All of these are found in one pass."""
    anywhere: tuple[str, ...] = ()


RUNNERS = (
    OutputFormat(pytest.read, pytest.OPENINGS, ("%]", "::")),
    OutputFormat(unittest.read, ("Ran ", "FAIL", "ERROR")),
    OutputFormat(sympy.read, ("tests finished: ", "DO *NOT*")),
    OutputFormat(jest.read, ("Tests: ", "Test Suites: ", "No tests found")),
    OutputFormat(vitest.read, ("Tests  ", "Test Files  ", "No test files found")),
    OutputFormat(mocha.read, ("passing (", "failing", "Exception during run: ", "Error: No test files")),
    OutputFormat(node.read, ("ℹ fail ", "# cancelled ", "✖ failing tests:")),
    OutputFormat(go.read, ("ok", "FAIL", "--- FAIL: ", "?", '{"Time"', '{"Action"')),
    OutputFormat(cargo.read, ("test ", "error")),
    OutputFormat(tap.read, ("..", "not ok", "Bail out!")),
    OutputFormat(junit.read, (), ("<testsuite",)),
    OutputFormat(rspec.read, ("example",)),
    OutputFormat(maven.read, ("Tests run: ", "[INFO] Tests", "[WARNING] Tests", "[ERROR] ")),
    OutputFormat(
        dotnet.read, ("Passed! ", "Failed! ", "Skipped! ", "Test summary: ", "Test Run ", "Test run summary: ")
    ),
)
