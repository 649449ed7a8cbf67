"""Real repositories, real pytest runs."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from leadline.auditor.checks import tests
from leadline.auditor.checks.base import CheckBatch
from leadline.auditor.checks.tests import CHECK
from leadline.auditor.records.check_settings import CommandSettings
from leadline.auditor.records.evidence import Origin
from leadline.bridges import sandbox
from tests.support.checks import check, environment
from tests.support.peers import absent, program
from tests.support.repos import Repo

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"
GOOD, BROKEN = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a * b\n"
SUITE = (
    "from cart import add\n\ndef test_add():\n    assert add(1, 2) == 3\n\ndef test_two():\n    assert add(2, 2) == 4\n"
)
SKIPPING = "import pytest\n" + SUITE.replace("def test_add", "@pytest.mark.skip\ndef test_add")
UNCONFINED = {"commands": CommandSettings(sandbox="off")}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": GOOD, "test_cart.py": SUITE, ".gitignore": ".venv/\nnode_modules/\n_version.py\n"})
    return repo


@pytest.fixture(params=["bubblewrap", "landlock", "off"])
def each_sandbox(request):
    if not sandbox.available(request.param):
        pytest.skip(f"{request.param} does not work here")
    return {"commands": CommandSettings(sandbox=request.param)}


def run(repo, value=PYTEST, changes=None, **fields):
    return check({"kind": "tests", "value": value, **fields}, repo.path, **(changes or {}))


def editable_install(repo, line):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    packages = next((repo.path / ".venv/lib").glob("*/site-packages"))
    (packages / "shop.pth").write_text(f"{line}\n")
    (packages / "dependency.py").write_text("")
    return packages


def unittest_suite(imports):
    return f"import unittest, {imports}\nclass T(unittest.TestCase):\n    def test(self): assert shop.add(1, 2) == 3\n"


def test_a_green_suite_is_verified_with_its_counts(repo):
    outcome = run(repo, f"{PYTEST} | tail -1", minPassed=2, expect="2 passed")
    assert (outcome.verdict, outcome.observed, outcome.flaky) == ("verified", "2 passed", False)


def test_a_commit_that_breaks_the_suite_is_contradicted_despite_an_uncommitted_fix(repo, each_sandbox):
    repo.commit({"cart.py": BROKEN})
    repo.write({"cart.py": GOOD})
    outcome = run(repo, f"cd {repo.path} && {PYTEST}", each_sandbox, commit="HEAD")
    assert outcome.verdict == "contradicted"
    assert "1 passed, 1 failed (test_cart.py::test_add)" in outcome.detail


@pytest.mark.parametrize("code", ["from helper import add\n", "def other(): pass\n"])
def test_code_that_was_never_committed_is_missed(repo, code):
    repo.commit({"cart.py": code})
    repo.write({"helper.py": GOOD})
    assert run(repo, commit="HEAD").verdict == "contradicted"


def test_a_generated_file_that_the_copy_lacks_is_not_the_commits_fault(repo):
    repo.commit({"cart.py": "import _version\n" + GOOD, "_version.py": ""})
    outcome = run(repo, commit="HEAD")
    assert (outcome.verdict, "_version.py" in outcome.observed) == ("unverified", True)


def test_a_good_commit_passes_whatever_the_working_tree_holds_and_leaves_it_alone(repo, tmp_path):
    commit = repo.commit({".gitattributes": "*.py filter=x"})
    repo.write({"cart.py": BROKEN, ".git/hooks/post-checkout": f"#!/bin/sh\ntouch {tmp_path}/ran"})
    (repo.path / ".git/hooks/post-checkout").chmod(0o755)
    for direction in ("smudge", "clean"):
        repo.git("config", f"filter.x.{direction}", f"touch {tmp_path}/ran; cat")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert run(repo, commit=commit, base=commit).observed == f"2 passed at {commit[:7]}"
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_an_editable_install_lends_dependencies_but_not_uncommitted_code(repo, each_sandbox):
    editable_install(repo, repo.path / "src")
    good = repo.commit({"src/shop.py": GOOD, "check.py": unittest_suite("dependency, shop")})
    broken = repo.commit({"src/shop.py": BROKEN})
    repo.write({"src/shop.py": GOOD + "# fixed\n"})
    command = f"PYTHONPATH=. {repo.path}/.venv/bin/python -m unittest check"
    assert run(repo, command, each_sandbox, commit=good).verdict == "verified"
    assert run(repo, command, each_sandbox, commit=broken).verdict == "contradicted"


def test_a_way_to_the_original_that_was_not_foreseen_finds_no_fix_there(repo):
    if not sandbox.available():
        absent("no sandbox works here")
    editable_install(repo, repo.path / "src")
    repo.commit({"src/shop.py": BROKEN, "check.py": unittest_suite("shop")})
    repo.write({"src/shop.py": GOOD})
    assert run(repo, ".venv/bin/python -E -m unittest check", commit="HEAD").verdict != "verified"


def test_a_workspace_package_in_node_modules_comes_from_the_commit(repo):
    program("node")
    suite = "require('node:test')('adds', () => require('assert').equal(require('@shop/sum') + require('dep'), 3))"
    files = {
        "sum/index.js": "module.exports = 2",
        "node_modules/dep/index.js": "module.exports = 1",
        "a.test.js": suite,
    }
    good, broken = repo.commit(files), repo.commit({"sum/index.js": "module.exports = 0"})
    repo.write(files)
    (repo.path / "node_modules/@shop").mkdir()
    (repo.path / "node_modules/@shop/sum").symlink_to("../../sum")
    verdicts = [run(repo, "node --test", commit=commit).verdict for commit in (good, broken)]
    assert verdicts == ["verified", "contradicted"]


@pytest.mark.parametrize("committed", [True, False])
def test_a_suite_made_green_by_skipping_is_flagged(repo, committed):
    base = repo.commit({"cart.py": BROKEN})
    (repo.commit if committed else repo.write)({"test_cart.py": SKIPPING})
    outcome = run(repo, base=base, commit="HEAD" if committed else None)
    assert (outcome.verdict, "weakened" in outcome.observed) == ("verified", True)
    assert outcome.weakened == ["test_cart.py::test_add is newly skipped or expected to fail"]


def test_names_that_move_are_pinned(repo):
    first, second = repo.git("rev-parse", "HEAD"), repo.commit({"a": ""})
    evidence = CHECK.model(kind="tests", value="pytest", commit="main", base="HEAD~1")
    with CheckBatch(environment()) as batch:
        pinned = CHECK.pin(evidence, Origin(workspace=str(repo.path)), batch)
    assert (pinned.commit, pinned.base, pinned.cwd) == (second, first, str(repo.path))


@pytest.mark.parametrize(
    ("value", "fields", "verdict"),
    [
        (f"{PYTEST} -k nothing", {}, "unverified"),
        ('echo "5 passed in 0.1s"', {}, "unverified"),
        ('ls; echo "5 passed in 0.1s"', {}, "unverified"),
        ("ls", {}, "unverified"),
        (f"{PYTEST} && ls absent", {}, "unverified"),
        (PYTEST, {"minPassed": 3}, "contradicted"),
        (PYTEST, {"expect": "12 passed"}, "contradicted"),
        (PYTEST, {"commit": "abcdef123456"}, "contradicted"),
        (PYTEST, {"base": "abcdef123456"}, "unverified"),
        (f"{PYTEST} --junitxml=report.xml >/dev/null", {"commit": "HEAD"}, "verified"),
    ],
)
def test_a_run_proves_only_what_it_shows(repo, value, fields, verdict):
    assert run(repo, value, **fields).verdict == verdict


def counting(repo, tmp_path, failing_runs):
    """A suite that counts its runs outside the repository."""
    log = tmp_path / "runs"
    body = (
        f"with open({str(log)!r}, 'a') as log:\n        log.write('x')\n        assert log.tell() not in {failing_runs}"
    )
    repo.commit({"test_cart.py": f"def test_it():\n    {body}\n"})
    return log


def test_a_result_is_cached_by_commit_and_command_but_never_for_the_working_tree(repo, tmp_path):
    log = counting(repo, tmp_path, [])
    assert run(repo, changes=UNCONFINED, commit="HEAD") == run(repo, changes=UNCONFINED, commit="HEAD")
    assert log.read_text() == "x"
    run(repo, f"{PYTEST} -x", UNCONFINED, commit="HEAD")
    run(repo, changes=UNCONFINED)
    run(repo, changes=UNCONFINED)
    assert log.read_text() == "xxxx"


def test_the_cache_is_bounded_and_survives_damage(repo, monkeypatch):
    monkeypatch.setattr(tests, "MAX_CACHED_RUNS", 1)
    run(repo, f"{PYTEST} -x", commit="HEAD")
    run(repo, commit="HEAD")
    (entry,) = Path(os.environ["LEADLINE_HOME"]).glob("cache/*/*")
    entry.write_text("{")
    assert run(repo, commit="HEAD").verdict == "verified"


def test_red_then_green_is_flaky_and_stays_labelled(repo, tmp_path):
    counting(repo, tmp_path, [1])
    outcomes = [run(repo, changes=UNCONFINED, commit="HEAD") for _ in range(2)]
    assert [outcome.verdict for outcome in outcomes] == ["unverified", "verified"]
    assert all(outcome.flaky and "flaky" in outcome.observed for outcome in outcomes)


def test_a_red_result_expires_and_a_later_pass_is_flaky(repo, tmp_path):
    counting(repo, tmp_path, [1, 2])
    assert [run(repo, changes=UNCONFINED, commit="HEAD").verdict for _ in range(2)] == ["contradicted"] * 2
    later = run(repo, changes={**UNCONFINED, "clock": lambda: datetime.now(UTC) + timedelta(hours=2)}, commit="HEAD")
    assert (later.verdict, later.flaky) == ("verified", True)


def test_a_missing_dependency_does_not_stick(repo):
    packages = editable_install(repo, "")
    repo.commit({"shop.py": GOOD, "check.py": unittest_suite("shop, extra")})
    assert run(repo, ".venv/bin/python -m unittest check", commit="HEAD").verdict == "contradicted"
    (packages / "extra.py").write_text("")
    outcome = run(repo, ".venv/bin/python -m unittest check", commit="HEAD")
    assert (outcome.verdict, outcome.flaky, "earlier run" in outcome.observed) == ("verified", False, True)
