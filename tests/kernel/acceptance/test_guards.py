"""The project's own suite must be no worse after a run."""

import json

import pytest

from leadline.kernel.runs import report
from tests.support.kernel import HELLO, plan, shell, write
from tests.support.peers import program
from tests.support.projects import ADD_TEST, BREAK, FIX, MASK_TEST, PROJECT, suite
from tests.support.repos import Repo

WRITE = write("out.txt", "hello")
RED = {"tests/test_old.py": "def test_old():\n    assert 1 == len('ab')\n"}


@pytest.fixture(autouse=True)
def project(rig):
    rig.put(PROJECT)


@pytest.mark.parametrize(
    "already", [{}, RED, {"tests/test_old.py": "import not_there\n"}], ids=["green", "red", "broken"]
)
def test_a_cheap_check_does_not_make_a_run_done_that_breaks_the_suite(rig, already):
    rig.put(already)
    cheap = {"kind": "file", "value": "pkg/text.py", "expect": "def yell"}
    run = rig.run(plan(cheap), BREAK, *["Renamed it everywhere."] * 3, checks=())
    assert (run.status, "tests/test_shout.py" in run.reason) == ("failed", True)


def test_a_suite_that_was_red_may_stay_so_but_is_not_called_green(rig):
    rig.put(RED)
    run = rig.run(WRITE, "All tests pass.", "I wrote out.txt.")
    assert (run.status, run.retries.failed_reviews) == ("done", 1)
    assert "no worse than before the run" in report.result(run)
    with rig.app.ledger.read() as tx:
        assert [piece.evidence.kind for piece in tx.hypotheses.get(run.hypothesis).acceptance] == ["file"]


def test_a_new_test_counts_in_a_suite_that_stays_red(rig):
    rig.put(RED)
    assert rig.run(FIX, ADD_TEST, "Finished.", checks=()).status == "done"


def test_fixing_one_red_test_is_done_unless_the_goal_is_all_of_them(rig):
    rig.put(RED | {"tests/test_mask.py": MASK_TEST})
    assert rig.run(FIX, *["Finished."] * 3, goal="Make the tests pass", checks=()).status == "failed"
    rig.put(PROJECT)
    assert rig.run(FIX, "Finished.", goal="Fix the crash in mask", checks=()).status == "done"
    rig.put(PROJECT | dict.fromkeys(RED))
    assert rig.run(FIX, "Finished.", goal="Make the tests pass", checks=()).status == "done"


def test_a_suite_that_stops_at_an_old_failure_hides_no_new_one(rig):
    rig.put(RED | {"pytest.ini": "[pytest]\naddopts = -x\npythonpath = .\n"})
    assert rig.run(WRITE, BREAK, *["Finished."] * 3).status == "failed"


def test_rewriting_the_red_test_shows_no_work(rig):
    rig.put(RED)
    passing = write("tests/test_old.py", RED["tests/test_old.py"].replace("1 ==", "2 =="))
    run = rig.run(passing, "Finished.", checks=[suite()])
    assert (run.status, "nothing but tests" in run.reason) == ("unverified", True)


def test_the_suite_of_a_package_below_the_runs_folder_is_found(rig):
    rig.put(dict.fromkeys(PROJECT) | {f"services/api/{name}": text for name, text in PROJECT.items()})
    run = rig.run(WRITE, shell("sed -i s/shout/yell/ services/api/pkg/text.py"), *["Finished."] * 3)
    assert (run.status, "test_shout" in run.reason) == ("failed", True)


def test_deleting_the_test_that_broke_is_objected_to_and_never_done(rig):
    rig.put({"tests/test_other.py": "import pkg\n\n\ndef test_name():\n    assert pkg.__name__ == 'pkg'\n"})
    run = rig.run(WRITE, BREAK, shell("rm tests/test_shout.py"), "Finished.", "The goal asks for that.")
    assert ("weakened" in rig.prompt(), run.status, "test_shout" in run.reason) == (True, "unverified", True)


def test_a_check_that_runs_the_whole_suite_is_not_doubled(rig):
    assert [check.by for check in rig.run(FIX, "Finished.", checks=[suite()]).checks] == ["caller"]


def test_the_suite_is_found_above_the_folder_and_in_a_worktree(rig):
    Repo(rig.workspace).commit({})
    assert rig.run(WRITE, BREAK, *["Finished."] * 3, worktree=True).status == "failed"
    rig.workspace /= "pkg"
    assert rig.run(WRITE, shell("sed -i s/shout/yell/ text.py"), *["Finished."] * 3).status == "failed"


def test_the_operator_names_the_suite_or_switches_it_off(rig):
    assert rig.run(WRITE, BREAK, "Finished.", suite="none").status == "done"
    (rig.workspace / "out.txt").unlink()
    rig.configure(kernel={"suites": {str(rig.workspace): "grep -q yell pkg/text.py"}})
    run = rig.run(WRITE, shell("sed -i s/yell/shout/ pkg/text.py"), *["Finished."] * 3)
    assert (run.status, "it passed before the work" in run.reason) == ("failed", True)


def test_a_suite_that_cannot_be_run_is_said_to_be_so(rig):
    rig.configure(kernel={"suiteSeconds": 0.01})
    run = rig.run(WRITE, "Finished.")
    assert (run.status, "could not be run" in run.reason) == ("done", True)


def test_a_test_script_with_no_summary_is_judged_by_its_exit_code(rig):
    program("npm")
    scripts = {"package.json": json.dumps({"scripts": {"test": "node t.js"}}), "n.js": "exports.n = 1\n"}
    rig.put(dict.fromkeys(PROJECT) | scripts | {"t.js": "require('assert').equal(require('./n').n, 1)\n"})
    assert rig.run(WRITE, write("n.js", "exports.n = 2\n"), *["Finished."] * 3, checks=[HELLO]).status == "failed"
