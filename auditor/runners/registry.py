"""The runners that can be read. A new one is one module and one row.

A reader gets plain text that starts and ends with a line break. Its patterns start with one too, which is much
faster to search for than `^`, and keeps a failed attempt within one line.
"""

from collections.abc import Callable, Iterable

from leadline.auditor.runners import (
    cargo,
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

# A reader is called only on output that holds one of its marks.
RUNNERS: tuple[tuple[Callable[[str], Iterable[Run]], tuple[str, ...]], ...] = (
    (pytest.read, (" passed", " failed", " error", " skipped", " deselected", " xfailed", " xpassed", " warning",
                   "no tests ran", "%]", "FAILED ", "ERROR", " FAILURES ", "loading conftest")),
    (unittest.read, ("\nRan ", "\nFAILED (", "\nFAIL: ", "\nERROR: test")),
    (sympy.read, ("tests finished: ", "DO *NOT* COMMIT!")),
    (jest.read, ("\nTests: ", "\nTest Suites: ", "\nNo tests found")),
    (vitest.read, ("Tests  ", "Test Files  ", "\nNo test files found")),
    (mocha.read, (" passing (", " failing\n", "Exception during run: ", "Error: No test files found")),
    (node.read, ("\nℹ pass ", "\nℹ fail ", "\n# cancelled ", "\n✖ failing tests:")),
    (go.read, ("\nok  ", "\nFAIL\t", "\nFAIL  ", "--- FAIL: ", "[no test files]", '"Action":"')),
    (cargo.read, ("\ntest result: ", "\nerror: could not compile", "\nerror: test failed", " ... FAILED")),
    (tap.read, ("\n1..", "\nnot ok ", "\nBail out!")),
    (junit.read, ("<testsuite",)),
    (rspec.read, (" examples, ", " example, ")),
    (maven.read, ("Tests run: ", "COMPILATION ERROR")),
)  # fmt: skip
