# ruff: noqa: E501
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.bridges.source_code.languages import read_outline
from leadline.bridges.source_code.quotes import Quotable


def shapes(name, text):
    return [part.shape for part in read_outline(name, text).parts]


SAME = [
    ("a.js", "if (a) b(); else c(); while (d) e()", "if (a) { b() } else { c() } while (d) { e() }"),
    ("a.ts", "const a = 1000; function f(b) {}", "const a: number = 1_000; function f(b: B): void {}"),
    ("a.rs", "const A: u32 = 1000;", "const A: u32 = 1_000;"),
    ("a.py", "def f(a,b=1):\n  '''Old.'''\n  return {'k':a}", 'def f(\n\ta,\n\tb=1,\n):\n\t# Why.\n\treturn ({"k": a,})\n'),
    ("a.py", "from m import a, b\nx = 'ab'", "from m import (\n    a,\n    b,\n)\nx = ('a'\n  'b')"),
    ("a.js", "const f = x => ({'k': 'v', n: .50})", '// Why.\nconst f = (x) => ({\n  k: "v",\n  n: 0.5,\n});'),
    ("a.js", "if (a && (b && c)) go(new A)", "if (a && b && c)\n  go(new A());"),
    ("a.ts", "type A = 'a'|'b'; interface B {a: 1, b: 2}", 'type A =\n  | "a"\n  | "b";\ninterface B {\n a: 1;\n b: 2;\n}'),
    ("a.go", "package a\nfunc f() { g(1, 2) }", "package a\n\n// f.\nfunc f() {\n\tg(\n\t\t1,\n\t\t2,\n\t)\n}\n"),
    ("a.rs", "fn f() { match a { 1 => g(2), } }", "/// f.\nfn f() {\n match a {\n  1 => {\n   g(2)\n  }\n }\n}"),
    ("a.json", '{"a":[1,2],"b":{"c":true}}', '{\n  "a": [\n 1,\n 2\n ],\n  "b": { "c": true }\n}\n'),
    ("a.toml", "[a]\nb=['x', 'y']", '# Why.\n[a]\nb = [\n  "x",  # One.\n  "y",\n]\n'),
    ("a.yaml", "a:\n  b: 'x'", '# Why.\na:\n    b: "x"  # Here.\n\n'),
    ("A.java", "class A { int f() { return g(1, 2); } }", "/** A. */\nclass A\n{\n int f() {\n  return g(1,\n 2); // Why.\n }\n}"),
    ("a.sh", "cp a \\\n  b", "# Why.\ncp a b\n"),
    ("a.md", "Title\n=====\n* One *two*\n  three\n\n|a|b|\n|-|-|", "# Title\n<!-- x -->\n\n- One _two_ three\n\n| a | b |\n|---|---|"),
    ("a.md", "# T\n```js\nf('a')\n```\n", '# T\n\n```js\nf("a");\n```\n'),
    ("a.rst", "Title\n=====\n\nOne two\nthree.", "Title\n========\n\nOne\ntwo three.\n"),
]  # fmt: skip
DIFFERENT = [
    ("a.js", "if (a) { b(); c() }", "if (a) b(); c()"),
    ("a.py", "@dataclass\nclass A:\n    x = 1", "@dataclass\nclass A:\n    x: int = 1"),
    ("a.py", "if a:\n    b()\nc()", "if a:\n    b()\n    c()"),
    ("a.py", "for a in b:\n  if c:\n    d()\n  else:\n    e()", "for a in b:\n  if c:\n    d()\nelse:\n    e()"),
    ("a.py", "x = (1,)", "x = (1)"),
    ("a.py", "def f(a, *, b): ...", "def f(a, b): ..."),
    ("a.py", "x = 'a # b'", "x = 'a # c'"),
    ("a.py", "x = (\n", "y = (\n"),
    ("a.js", "x = (a + b) * c", "x = a + b * c"),
    ("a.js", "x = a && (b || c)", "x = a && b || c"),
    ("a.js", "x = 'a  b'", "x = 'a b'"),
    ("a.js", "x = 'http://a'", "x = 'http://b'"),
    ("a.js", "x = f", "x = f()"),
    ("a.js", "if (x) { a(); b() } else { c() }", "if (x) { a() } else { b(); c() }"),
    ("a.js", "function f() { return a }", "function f() { return\na }"),
    ("a.ts", "const a = 1", "let a = 1"),
    ("a.go", "//go:build linux\npackage a", "//go:build windows\npackage a"),
    ("a.rs", "#[cfg(test)]\nfn f() {}", "fn f() {}"),
    ("a.yaml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ("a.c", "#define A 1\n", "#define A 2\n"),
    ("a.sh", "rm -rf a/ b", "rm -rf a / b"),
    ("a.sh", "echo '$a'", 'echo "$a"'),
    ("a.md", "It is on.", "It is not on."),
    ("a.md", "```\na\n  b\n```", "```\na\nb\n```"),
    ("notes.unknown", "a # 1", "a # 2"),
]


@pytest.mark.parametrize(("name", "one", "other"), SAME)
def test_comments_and_formatting_leave_no_trace(name, one, other):
    assert shapes(name, one) == shapes(name, other) != []


@pytest.mark.parametrize(("name", "one", "other"), DIFFERENT)
def test_a_change_of_meaning_does(name, one, other):
    assert shapes(name, one) != shapes(name, other)


@pytest.mark.parametrize(
    ("name", "text", "symbol", "line"),
    [
        ("a.py", "class A:\n    @x\n    def f(self): ...", "A::f", 2),
        ("a.py", "D = {\n    'k': 1,\n}", "D.k", 2),
        ("a.ts", "\nexport const f = async () => {}", "f", 2),
        ("a.js", "\nA.prototype.f = function () {}", "A#f", 2),
        ("a.go", "package a\nfunc (s *S[T]) F() {}", "S.F", 2),
        ("a.rs", "impl<T> S<T> {\n    pub fn f() {}\n}", "S::f", 2),
        ("A.java", "class A {\n  void f() {\n  }\n}", "A.f", 2),
        ("a.json", '{"scripts": {\n"test:unit": "x"}}', "scripts.test:unit", 2),
        ("a.toml", "[tool.x]\nk = 1", "tool.x.k", 2),
        ("a.md", "# A\n## Time limits!\n", "time-limits", 2),
    ],
)
def test_symbols_are_found_by_name(name, text, symbol, line):
    assert [part.first for part in read_outline(name, text).named(symbol)] == [line]


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from(["a.py", "a.ts", "a.go", "a.rs", "a.json", "a.md", "a.rst", "a.toml", "a.c", "Makefile"]),
    st.lists(st.sampled_from([*"{}()[]:;=#\"'\n\n\t\\|é1a ", "if ", "def ", "```", "```py\n", "===\n", "::\n"])),
)
def test_broken_source_is_outlined_too(name, pieces):
    text = "".join(pieces)
    assert all(1 <= part.first <= text.count("\n") + 2 for part in read_outline(name, text).parts)


def test_a_quotation_is_found_across_lines_but_not_inside_another_number():
    source = Quotable("x = 1\nf(\n    'a',\n    ttl=30,\n)\n# Never\n# twice.\n")
    assert (source.find('f("a", ttl = 30)'), source.find("Never twice."), source.find("ttl=3")) == (
        [(2, 4)],
        [(6, 7)],
        [],
    )
