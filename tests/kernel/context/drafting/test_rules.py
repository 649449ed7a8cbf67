# ruff: noqa: E501
import pytest

CASES = [
    ("a.py", "class Options:\n    port = Marked(8080)", "`Options.port` in a.py defaults to `Marked(8080)`", "Options.port"),
    ("a.js", "function get(options) {\n  const o = { hops: 10, ...options, method: 'GET' }\n}", "The option `hops` of `get` in a.js defaults to `10`", "get.o.hops"),
    ("a.js", "function get(opts) {\n  const o = Object.assign({ hops: 10 }, opts)\n}", "The option `hops` of `get` in a.js defaults to `10`", "get.o.hops"),
    ("a.py", "def f(kw):\n    if 'a' in kw and 'b' in kw:\n        raise E('not a with b')\n    if 'a' in kw and 'c' in kw:\n        raise E('not a with c')", "`f` in a.py raises `E` if `'a' in kw and 'b' in kw`: \"not a with b\"", "L3"),
    ("tox.ini", "[testenv]\ncommands =\n    lint\n    pytest \\\n    pypy: --no-cov \\\n      -q", "The project is tested with `tox`, which runs `lint`, then `pytest -q`", "testenv.commands"),
    ("a.py", "# Seconds until a session ends.\nSESSION_TTL = 30 * 60  # Why.", "`SESSION_TTL` in a.py is `30 * 60` (Seconds until a session ends)", "SESSION_TTL"),
    ("a.py", "class C:\n    def __init__(self, timeout: int = 5): ...", "The `timeout` parameter of `C` defaults to `5`", "C.__init__.timeout"),
    ("a.py", "DEFAULTS = {\n    'mode': 'fast',\n}", "`mode` in `DEFAULTS` (a.py) defaults to `'fast'`", "DEFAULTS.mode"),
    ("a.py", "p = int(os.getenv('PORT', 80))", "The environment variable `PORT` is read in a.py, and falls back to `80`", "L1"),
    ("a.py", "@app.route('/a', methods=['POST'])\ndef add(): ...", "The route `POST /a` is handled by `add` in a.py", "L1"),
    ("a.py", "r = APIRouter(prefix='/v1')\n@r.get('/a')\ndef show(): ...", "The route `GET /v1/a` is handled by `show` in a.py", "L2"),
    ("a.py", "sub.add_parser('sync', help='Copy it all')", "The command `sync` is defined in a.py: Copy it all", "L1"),
    ("a.py", "def pay(n):\n    if n < 0:\n        raise ValueError('no debts here')", '`pay` in a.py raises `ValueError` if `n < 0`: "no debts here"', "L3"),
    ("a.py", '"""Sends invoices to\ncustomers. More."""', "The module a.py is described as: Sends invoices to customers.", "L1-L2"),
    ("a.py", 'def f():\n    """Callers must hold the `lock` while it runs."""', "The documentation of `f` in a.py says: Callers must hold the `lock` while it runs.", "L2"),
    ("a.ts", "export const MAX_ITEMS: number = 50;", "`MAX_ITEMS` in a.ts is `50`", "MAX_ITEMS"),
    ("a.js", "const u = join(process.env.BASE, 'x')", "The environment variable `BASE` is read in a.js", "L1"),
    ("a.js", "router.get('/users/:id', show)", "The route `GET /users/:id` is handled by `show` in a.js", "L1"),
    ("a.js", "function f(n) {\n  if (n > 9) throw new RangeError('far too many')\n}", '`f` in a.js throws `RangeError` if `n > 9`: "far too many"', "L2"),
    ("a.go", "package a\nconst readTimeout = 5 * time.Second", "`readTimeout` in a.go is `5 * time.Second`", "readTimeout"),
    ("a.go", 'package a\nfunc F(n int) error {\n\tif n > 9 {\n\t\treturn errors.New("too many items")\n\t}\n}', '`F` in a.go fails with an error if `n > 9`: "too many items"', "L4"),
    ("a.go", "package main\nfunc main() {}", "`main` in a.go is the entry point of a program", "L2"),
    ("a.rs", "pub const MAX_DEPTH: usize = 1_024;", "`MAX_DEPTH` in a.rs is `1_024`", "MAX_DEPTH"),
    ("a.rs", "pub fn f(n: u8) {\n    if n > 9 {\n        return Err(E::Big);\n    }\n}", "`f` in a.rs fails with `E::Big` if `n > 9`", "L3"),
    ("a.rs", '#[get("/up")]\nasync fn up() {}', "The route `GET /up` is handled by `up` in a.rs", "L1"),
    ("README.md", "# Money\nHello. Amounts must be\nstored in **whole** cents.", '"Money" in README.md says: Amounts must be stored in whole cents.', "L2-L3"),
    ("README.rst", "Tests\n=====\n\nRun::\n\n    $ tox -e py  # All.", '"Tests" in README.rst says to run `tox -e py`', "L6"),
    ("package.json", '{"scripts": {"test": "vitest run"}}', "`npm run test` runs `vitest run`", "scripts.test"),
    ("pyproject.toml", '[project.scripts]\nshop = "shop:main"', "The command `shop` has its entry point in `shop:main`", "project.scripts.shop"),
    ("Cargo.toml", '[package]\nname = "a"\nrust-version = "1.80"', "The package `a` needs Rust `1.80`", "package.rust-version"),
    ("Makefile", "test: build\n\t@go test ./...\n", "`make test` runs `go test ./...`", "test"),
]  # fmt: skip
NOISE = {
    "b.js": "const DEFAULT = 0\nfunction f(n) { return; if (n > 1) throw new Error('is never reached') }",
    "b.py": "class A:\n    max_idle = 5\nA.max_idle = 6\ndef f():\n    tb = g()\n    if not tb:\n        raise E('there is none')\n",
    "a.py": "# x = os.getenv('OLD')\nos.environ['SET'] = '1'\nMAX = 1\nMAX = 2\nif a:\n    LIMIT = 5\n"
    "def f(n):\n    if n:\n        pass\n    else:\n        raise ValueError('in the other branch')\n",
    "wsgi.py": "def app(environ):\n    return environ.get('QUERY_STRING')\n",
    "a.js": "cache.get('/a', 1)\nfunction f(n) { if (n > 1) { g() } else { throw new Error('in the other branch') } }",
    "README.md": "This must be set, as shown above in the example.\n\n```\nYou must never read an example as a rule.\n```",
}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "source", "text", "place"), CASES)
def test_a_rule_drafts_a_fact_whose_evidence_verifies(project, name, source, text, place, end):
    project.write({name: ("\ufeff" if end != "\n" else "") + f"{source}\n".replace("\n", end)})
    [draft] = project.json("draft", yes=True, agents="none")["accepted"]
    assert (f"{draft['subject']} {draft['predicate']} {draft['object']}", draft["place"]) == (text, place)
    assert [each["verdict"] for each in project.json("validate", strict=True)["evidence"]] == ["verified"]


def test_what_would_be_false_or_make_no_sense_alone_is_not_drafted(project):
    project.write(NOISE)
    assert project.json("draft")["waiting"] == []


def test_a_class_of_documented_defaults_is_drafted_without_its_state(project):
    names = ["threads", "backlog", "verbose", "scheme", "depth"]
    body = "".join(f"    # What this one does.\n    {name} = 1\n" for name in [*names, "count"])
    project.write({"a.py": f"class Knobs:\n{body}    def go(self):\n        self.count += 1\n"})
    assert [each["place"] for each in project.json("draft")["waiting"]] == [f"Knobs.{name}" for name in names]
