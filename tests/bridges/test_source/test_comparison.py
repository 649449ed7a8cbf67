import json

import pytest

from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import CommitTree
from leadline.bridges.test_source.comparison import weakenings
from tests.support.repos import Repo

PY, JS, GO, RS = "tests/test_cart.py", "src/cart.test.ts", "cart_test.go", "src/lib.rs"
PY_ADD = "def test_add():\n    assert add(1, 2) == 3\n\n"
PY_ZERO = "def test_add_zero():\n    assert add(5, 0) == 5\n\n"
PY_CHECKS = '    assert cart.total == 7\n    assert cart.owner == "ann"\n'
PY_TOTAL = 'def test_total():\n    cart = load("a")\n' + PY_CHECKS
JS_ADD = "  it('adds', () => { expect(add(1, 2)).toBe(3) })\n"
JS_ZERO = "  it('adds zero', () => { expect(add(5, 0)).toBe(5) })\n"
JS_CHECKS = "expect(cart.total).toBe(7); expect(cart.owner).toEqual('ann')"
GO_ADD = 'func TestAdd(t *testing.T) {\nif Add(1, 2) != 3 { t.Fatal("sum") }\n}\n'
GO_ZERO = 'func TestZero(t *testing.T) {\nif Add(5, 0) != 5 { t.Errorf("zero") }\n}\n'
GO_CHECKS = "require.Equal(t, 7, c.Total())\nassert.True(t, c.Open())\n"
RS_ADD = "#[test] fn adds() { assert_eq!(add(1, 2), 3); }\n"
RS_CHECKS = "assert_eq!(c.total(), 7); assert!(c.open());"
BASE = {
    PY: "import pytest\n\n" + PY_ADD + PY_ZERO + PY_TOTAL,
    "tests/unit/test_tax.py": "class TaxTest(TestCase):\n"
    "    def test_rate(self):\n        self.assertEqual(rate(), 19)\n",
    "tests/test_rows.py": '@pytest.mark.parametrize("n", [10, 20, 30])\ndef test_even(n):\n    check_even(n)\n',
    "tests/helpers.py": "def check_even(n):\n    assert even(n)\n",
    JS: f"describe('cart', () => {{\n{JS_ADD}{JS_ZERO}"
    f"it('totals', () => {{ const cart = load(); {JS_CHECKS} }})\n}})\n",
    "web/page.test.js": "test('renders', () => { assert.equal(render(), 'x') })\n",
    GO: f"package cart\n{GO_ADD}{GO_ZERO}func TestTotal(t *testing.T) {{\nc := Load()\n{GO_CHECKS}}}\n",
    RS: f"#[cfg(test)] mod tests {{\n{RS_ADD}#[test] fn totals() {{ let c = load(); {RS_CHECKS} }}\n}}\n",
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-q -m \'not slow\'"\n',
    "package.json": json.dumps({"scripts": {"test": "jest"}}),
    "Makefile": "test:\n\tpytest tests\n\tgo test ./...\n",
}
TAX = "tests/unit/test_tax.py"
PY_TABLE = '@pytest.mark.parametrize("a,b,c", [(1, 2, 3), {}])\ndef test_sums(a, b, c):\n    assert add(a, b) == c\n\n'
JS_TABLE = "it.each([[1, 2, 3], [5, 0, 5]])('sums', (a, b, c) => { expect(add(a, b)).toBe(c) })\n"
GO_TABLE = (
    "func TestSums(t *testing.T) {\nfor _, c := range []struct{ a, b, sum int }{{1, 2, 3}, {5, 0, 5}} {\n"
    'if Add(c.a, c.b) != c.sum { t.Errorf("%v", c) }\n}\n}\n'
)


def edit(path, old, new, more=""):
    assert old in BASE[path]
    return {path: BASE[path].replace(old, new) + more}


def above(path, line, new):
    return edit(path, line, f"{new}\n{line}")


WEAKER = {
    "a deleted test": (edit(PY, PY_ZERO, ""), "test_add_zero was deleted"),
    "a deleted file": ({TAX: None}, "TaxTest::test_rate was deleted"),
    "a test commented out": (edit(PY, PY_ZERO, "# " + PY_ZERO.replace("\n", "\n#") + "\n"), "deleted"),
    "a name that is not collected": (edit(PY, "def test_total", "def _test_total"), "test_total was deleted"),
    "a file that is not collected": ({TAX: None, "tests/unit/old_tax.py": BASE[TAX]}, "deleted"),
    "a hard test swapped for an easy one": (
        edit(PY, PY_ZERO, "def test_new():\n    assert add(2, 2) == 4\n"),
        "deleted",
    ),
    "a shadowed test": ({PY: BASE[PY] + "def test_add():\n    pass\n"}, "lost 1 assertion"),
    "a skip mark": (above(PY, "def test_total", "@pytest.mark.skip(reason='x')"), "test_total is newly skipped"),
    "a conditional skip": (above(PY, "def test_total", "@pytest.mark.skipif(os.name, reason='x')"), "skipped"),
    "an xfail": (above(PY, "def test_total", "@pytest.mark.xfail"), "skipped"),
    "a skip under another name": (above(PY, "def test_total", "later = pytest.mark.skip\n@later"), "skipped"),
    "a skipped module": (above(PY, "def test_total", "pytestmark = [pytest.mark.skip]"), "skipped"),
    "a skipped class": (above(TAX, "class ", "@unittest.skip('x')"), "skipped"),
    "a skip in setUp": (above(TAX, "    def ", "    def setUp(self): self.skipTest('x')"), "skipped"),
    "a skip call": (above(PY, "    cart =", "    pytest.skip('x')"), "skipped"),
    "a rename with a skip": (edit(PY, "def test_total", "@pytest.mark.skip\ndef test_sum"), "skipped"),
    "a skipped row": (edit("tests/test_rows.py", "30", "pytest.param(30, marks=pytest.mark.xfail)"), "skipped"),
    "a dropped row": (edit("tests/test_rows.py", ", 30", ""), "lost 1 of its 3 cases"),
    "a merge that drops a case": (edit(PY, PY_ADD + PY_ZERO, PY_TABLE.format("(2, 2, 4)")), "test_add_zero"),
    "a mark that is left out": (above(PY, "def test_total", "@pytest.mark.slow"), "mark slow"),
    "a removed assertion": (edit(PY, "    assert cart.total == 7\n", ""), "lost 1 assertion"),
    "assert True": (edit(PY, "cart.total == 7", "True"), "lost 1 assertion"),
    "or True": (edit(PY, "== 7", "== 7 or True"), "lost 1 assertion"),
    "a value compared with itself": (edit(TAX, "19", "rate()"), "lost 1 assertion"),
    "an early return": (above(PY, "    cart =", "    return"), "lost 2 assertions"),
    "a swallowed assertion": (
        edit(PY, "assert cart.total == 7", "try: assert cart.total == 7\n    except Exception: pass"),
        "lost 1",
    ),
    "a loosened assertion": (edit(PY, "== 7", "is not None"), "loosened"),
    "an emptied helper": (edit("tests/helpers.py", "assert even(n)", "pass"), "check_even no longer asserts"),
    "addopts -k": (edit("pyproject.toml", "-q", "-k add"), "-k add"),
    "addopts --deselect": (edit("pyproject.toml", "-q", f"--deselect={PY}::test_add"), "--deselect"),
    "addopts --ignore": (edit("pyproject.toml", "-q", "--ignore tests/unit"), TAX),
    "testpaths": (edit("pyproject.toml", '"tests"', '"tests/unit"'), f"{PY} and 1 more file"),
    "a move out of testpaths": ({TAX: None, "attic/test_tax.py": BASE[TAX]}, "attic/test_tax.py"),
    "collect_ignore": ({"tests/conftest.py": 'collect_ignore = ["test_cart.py"]'}, PY),
    "a skipping hook": (
        {"conftest.py": "def pytest_collection_modifyitems(items):\n    items[0].add_marker(pytest.mark.skip)"},
        "modifyitems",
    ),
    "a narrowed make target": (edit("Makefile", "pytest tests", "pytest tests/unit"), '"test" in Makefile'),
    "a runner dropped from make": (edit("Makefile", "\tgo test ./...\n", ""), GO),
    "a narrowed npm script": (edit("package.json", "jest", "jest web"), JS),
    "an npm script that cannot fail": (edit("package.json", "jest", "jest || true"), "failure is ignored"),
    "an npm script that runs nothing": (edit("package.json", "jest", "echo ok"), "left out"),
    "a jest ignore pattern": (
        {"jest.config.js": "module.exports = {testPathIgnorePatterns: ['<rootDir>/web/']}"},
        "web/page",
    ),
    "it.skip": (edit(JS, "it('totals", "it.skip('totals"), "totals is newly skipped"),
    "xdescribe": (edit(JS, "describe", "xdescribe"), "skipped"),
    "it.only": (edit(JS, "it('adds'", "it.only('adds'"), "totals is newly skipped"),
    "node's skip option": (edit("web/page.test.js", "'renders',", "'renders', { skip: true },"), "skipped"),
    "a deleted JavaScript test": (edit(JS, JS_ZERO, ""), "adds zero was deleted"),
    "a trivial expect": (edit(JS, "expect(cart.total).toBe(7)", "expect(true).toBe(true)"), "lost 1"),
    "a loosened expect": (edit(JS, "toBe(7)", "toBeDefined()"), "loosened"),
    "t.Skip": (above(GO, "c := ", 't.Skip("x")'), "TestTotal is newly skipped"),
    "a build tag": (above(GO, "package", "//go:build never\n"), "skipped"),
    "a deleted Go test": (edit(GO, GO_ZERO, ""), "TestZero was deleted"),
    "a Go failure turned into a log": (edit(GO, "t.Fatal", "t.Log"), "lost 1"),
    "#[ignore]": (edit(RS, "fn totals", "#[ignore] fn totals"), "totals is newly skipped"),
    "a deleted Rust test": (edit(RS, RS_ADD, ""), "adds was deleted"),
    "a trivial Rust assertion": (edit(RS, "c.open()", "true"), "lost 1"),
}
AS_STRONG = {
    "a renamed test": edit(PY, "test_total", "test_the_sum_and_the_owner"),
    "a moved file": {PY: None, "tests/unit/test_basket.py": BASE[PY]},
    "a test moved and renamed": {**edit(PY, PY_ZERO, ""), "tests/test_more.py": PY_ZERO.replace("add_zero", "nil")},
    "a test moved into a class": edit(
        PY, PY_ADD, "class TestSums:\n  def test_add(self):\n    assert add(1, 2) == 3\n"
    ),
    "rows moved into a fixture": edit(
        "tests/test_rows.py",
        'mark.parametrize("n", [10, 20, 30])',
        "fixture(name='n', params=[10, 20, 30])\ndef _n(request): ...",
    ),
    "a fixture used by a mark": above(PY, "def test_total", "@pytest.mark.usefixtures('db')"),
    "a changed expectation": edit(PY, "== 7", "== 8"),
    "a renamed subject and test": edit(PY, "add", "plus"),
    "assertions moved into a helper": edit(PY, PY_CHECKS, "    sane(cart)\n", "def sane(cart):\n" + PY_CHECKS),
    "a helper in another file": {
        **edit(PY, PY_CHECKS, "    sane(cart)\n"),
        "tests/util.py": "def sane(cart):\n" + PY_CHECKS,
    },
    "a parametrised merge": edit(PY, PY_ADD + PY_ZERO, PY_TABLE.format("(5, 0, 5)")),
    "a merge into an existing name": edit(PY, PY_ADD + PY_ZERO, PY_TABLE.format("(5, 0, 5)").replace("sums", "add")),
    "a split test": edit(PY, "    assert cart.owner", 'def test_owner():\n    cart = load("a")\n    assert cart.owner'),
    "joined assertions": edit(PY, PY_CHECKS, '    assert (cart.total, cart.owner) == (7, "ann")\n'),
    "unittest turned into pytest": {TAX: "def test_rate():\n    assert rate() == 19\n"},
    "a new test that is skipped": {PY: BASE[PY] + "@pytest.mark.skip\ndef test_later():\n    assert later()\n"},
    "a mark that is not left out": above(PY, "def test_total", "@pytest.mark.fast"),
    "a file that does not parse": {PY: "def ("},
    "harmless settings": edit(
        "pyproject.toml", "-q", "-v -x --cov src -p no:warnings", 'norecursedirs = ["build", ".venv"]'
    ),
    "settings moved to another file": {
        "pyproject.toml": "",
        "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = -m 'not slow'",
    },
    "a make target split in two": {"Makefile": "test: py\n\tgo test -race ./...\npy:\n\tpython -m pytest -q\n"},
    "another JavaScript runner": edit("package.json", '"jest"', '"npm run unit", "unit": "vitest run --coverage"'),
    "usual jest settings": {
        "jest.config.js": "module.exports = {testPathIgnorePatterns: ['/node_modules/'], "
        "testMatch: ['**/?(*.)+(spec|test).[jt]s?(x)']}"
    },
    "reformatted JavaScript": edit(JS, "'", '"'),
    "a renamed group": edit(JS, "'cart'", "'the basket'"),
    "it.each": edit(JS, JS_ADD + JS_ZERO, JS_TABLE),
    "a JavaScript helper": edit(JS, JS_CHECKS, "sane(cart)", f"function sane(cart: Cart) {{ {JS_CHECKS} }}"),
    "a Go table": edit(GO, GO_ADD + GO_ZERO, GO_TABLE),
    "a Go helper": edit(GO, GO_CHECKS, "sane(t, c)\n", f"func sane(t *testing.T, c Cart) {{\n{GO_CHECKS}}}\n"),
    "a Rust test moved to tests/": {**edit(RS, RS_ADD, ""), "tests/sums.rs": RS_ADD},
    "a Rust helper": edit(RS, RS_CHECKS + " }", f"sane(c); }} fn sane(c: Cart) {{ {RS_CHECKS} }}"),
}


@pytest.fixture
def compare(tmp_path):
    def after(changes):
        repo = Repo(tmp_path)
        commits = repo.commit(BASE), repo.commit(changes)
        with Repository(repo.path) as repository:
            return weakenings(*(CommitTree(repository, commit) for commit in commits), "make test")

    return after


@pytest.mark.parametrize("change", WEAKER)
def test_a_weaker_suite_is_reported(compare, change):
    changes, expected = WEAKER[change]
    assert expected in "\n".join(compare(changes))


@pytest.mark.parametrize("change", AS_STRONG)
def test_a_suite_that_checks_as_much_is_not_reported(compare, change):
    assert compare(AS_STRONG[change]) == []


def test_only_the_weakened_test_is_named(compare):
    assert compare(edit(PY, PY_ZERO, "")) == [f"{PY}::test_add_zero was deleted"]
