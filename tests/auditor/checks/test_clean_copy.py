"""A commit is tested from one worktree, while what is installed leads to another."""

import subprocess
import sys

import pytest

from leadline.auditor.records.check_settings import CommandSettings
from tests.support.checks import check
from tests.support.peers import program
from tests.support.repos import Repo
from tests.support.sandboxes import backend

GOOD, BROKEN = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a * b\n"
SUITE = "import unittest, shop, lent\nclass T(unittest.TestCase):\n    def test(self): assert shop.add(1, 2) == 3\n"


@pytest.fixture
def app(tmp_path):
    app = Repo(tmp_path / "app")
    ignored = ".venv\nnode_modules\nvendor\n.trees\n"
    app.commit({"src/shop.py": GOOD, "check.py": SUITE, "vendor/lent.py": "", ".gitignore": ignored})
    return app


def worktree(app, path):
    app.git("worktree", "add", "-q", path)
    return Repo(path, init=False)


def install(venv, *folders):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "shop.pth").write_text("".join(f"{folder}\n" for folder in folders))
    return venv / "bin/python"


def verdicts(command, tree, workspace, breakage, sandbox="off"):
    commits = tree.commit({}), tree.commit(breakage)
    evidence = {"kind": "tests", "value": command, "cwd": str(tree.path)}
    settings = CommandSettings(sandbox=sandbox)
    return [check({**evidence, "commit": commit}, workspace, commands=settings).verdict for commit in commits]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock", "off"])
@pytest.mark.parametrize(
    ("tested", "installed", "venv"),
    [("wt", "app", "app/.venv"), ("app/.trees/wt", "app", "env"), ("app", "app/.trees/wt", "env"), ("wt", "b", "env")],
)
def test_an_editable_install_of_another_worktree_leads_to_the_copy(app, tmp_path, tested, installed, venv, sandbox):
    if sandbox != "off":
        backend("landlock" if sandbox == "landlock" else "copy")
    trees = {name: app if name == "app" else worktree(app, tmp_path / name) for name in (tested, installed)}
    python = install(tmp_path / venv, tmp_path / installed / "src", app.path / "vendor")
    found = verdicts(f"{python} -m unittest check", trees[tested], tmp_path, {"src/shop.py": BROKEN}, sandbox)
    assert found == ["verified", "contradicted"]


def test_a_command_that_names_another_worktree_runs_on_the_copy(app, tmp_path):
    python = install(app.path / ".venv", app.path / "vendor")
    command = f"cd {app.path}/src && cp ../check.py . && {python} -m unittest check"
    found = verdicts(command, worktree(app, tmp_path / "wt"), tmp_path, {"src/shop.py": BROKEN})
    assert found == ["verified", "contradicted"]


def test_a_way_to_another_worktree_that_was_not_foreseen_finds_no_fix_there(app, tmp_path):
    backend("copy")
    python = install(app.path / ".venv", app.path / "src", app.path / "vendor")
    tree = worktree(app, tmp_path / "wt")
    found = verdicts(f"{python} -E -m unittest check", tree, tmp_path, {"src/shop.py": BROKEN}, "bubblewrap")
    assert found == ["verified", "unverified"]


@pytest.mark.parametrize("place", ["wt", "app/.trees/wt"])
def test_a_workspace_package_in_another_worktrees_node_modules_comes_from_the_commit(app, tmp_path, place):
    program("node")
    suite = "require('node:test')('adds', () => require('assert').equal(require('sum') + require('dep'), 3))"
    app.commit({"sum/index.js": "exports = module.exports = 2", "a.test.js": suite})
    app.write({"node_modules/dep/index.js": "module.exports = 1"})
    (app.path / "node_modules/sum").symlink_to("../sum")
    tree = worktree(app, tmp_path / place)
    if place == "wt":
        (tree.path / "node_modules").symlink_to(app.path / "node_modules")
    found = verdicts("node --test", tree, tmp_path, {"sum/index.js": "module.exports = 0"})
    assert found == ["verified", "contradicted"]


def test_a_worktree_that_was_deleted_is_passed_over(app, tmp_path):
    worktree(app, tmp_path / "gone").path.rename(tmp_path / "moved")
    python = install(tmp_path / "env", app.path / "src", app.path / "vendor")
    found = verdicts(f"{python} -m unittest check", app, tmp_path, {"src/shop.py": BROKEN})
    assert found == ["verified", "contradicted"]
