import pytest

from leadline.bridges.source_code.code_quotes import QuotableCode


@pytest.mark.parametrize(
    ("name", "source", "quote", "expected"),
    [
        ("a.ts", "\nconst MAX: Map<string, number> = 5", "MAX = 5", [(2, 2)]),
        ("a.js", "if (a) {\n  throw f(.50, 0xFF)\n}", "if (a) throw f(0.5, 0xff)", [(1, 2)]),
        ("a.go", 'errors.New(\n// Why.\n"no")', 'errors.New("no")', [(1, 3)]),
        ("a.py", "def f(a: 'é', b: int = 2) -> int: ...", "def f(a, b=2):", [(1, 1)]),
        ("a.py", "x = 5", "x: int = 5", [(1, 1)]),
        ("a.py", "x: int = 6  # 5", "x = 5", []),
        ("a.py", "x = 'a # b'", "x = 'a # c'", []),
        ("a.py", "x = '3.1'", "x = '3.10'", []),
        ("a.py", "x = 1  # In hours.", "# In seconds.", []),
    ],
)
def test_a_quotation_depends_on_the_code_and_not_on_its_spelling(name, source, quote, expected):
    assert QuotableCode(name, source).find(quote) == expected
