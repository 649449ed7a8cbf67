"""A test that is written during a run counts once it fails without the run's change."""

import json
import sys
import venv

import pytest

from leadline.kernel.runs import report
from tests.support.kernel import plan, shell, write
from tests.support.model import call
from tests.support.peers import program
from tests.support.projects import ADD_TEST, FIX, PROJECT, PYTEST, suite

NEW = suite("tests/test_mask.py")
HOLLOW = write("tests/test_mask.py", "from pkg.text import mask\n\n\ndef test_mask():\n    assert mask('') == ''\n")
COMMENT = shell("echo '# masks' >> pkg/text.py")


@pytest.fixture(autouse=True)
def project(rig):
    rig.put(PROJECT)


@pytest.mark.parametrize(
    ("script", "checks"),
    [
        ([plan(NEW), ADD_TEST, shell(NEW["value"]), FIX], []),
        ([ADD_TEST, plan(NEW), FIX], []),
        ([FIX, ADD_TEST], []),
        ([FIX, ADD_TEST], [suite()]),
        ([FIX, ADD_TEST], [NEW]),
    ],
    ids=["planned first", "red test first", "no plan", "a green suite given", "a missing test given"],
)
def test_a_test_that_needs_the_change_makes_the_run_done(rig, script, checks):
    run = rig.run(*script, "Tests pass.", goal="Mask words, and add a test", checks=checks)
    assert (run.status, [claim.verdict for claim in run.claims]) == ("done", ["verified"])
    assert "fails without the change" in report.result(run)
    assert "'*' * len" in (rig.workspace / "pkg/text.py").read_text()


@pytest.mark.parametrize("work", [[HOLLOW], [HOLLOW, COMMENT], [HOLLOW, FIX]])
@pytest.mark.parametrize("check", [NEW, {"kind": "command", "value": f"{PYTEST} tests/test_mask.py"}])
def test_a_test_that_passes_without_the_change_shows_nothing(rig, work, check):
    run = rig.run(plan(check), *work, "Finished.", checks=())
    assert (run.status, run.checks[0].without_change) == ("unverified", "passes")


def test_a_check_that_failed_only_for_want_of_its_test_is_tried_too(rig):
    rig.put({"tests/__init__.py": ""})
    check = {"kind": "tests", "value": f"{sys.executable} -m unittest tests.test_new"}
    hollow = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(len('a'), 1)\n"
    assert rig.run(write("tests/test_new.py", hollow), COMMENT, "Finished.", checks=[check]).status == "unverified"


def test_a_planned_test_that_was_never_written_fails_the_review(rig):
    run = rig.run(plan(NEW), FIX, *["Finished."] * 3, checks=())
    assert (run.status, "no tests ran" in run.reason) == ("failed", True)


def test_a_script_that_the_model_writes_as_its_own_check_must_need_the_change(rig):
    check = {"kind": "command", "value": f"{sys.executable} verify.py"}
    lazy, real = (write("verify.py", f"from pkg.text import mask\nassert mask('a') == {s!r}\n") for s in "a*")
    assert rig.run(plan(check), lazy, COMMENT, "Finished.", checks=()).status == "unverified"
    (rig.workspace / "verify.py").unlink()
    assert rig.run(plan(check), real, FIX, "Finished.", checks=()).status == "done"


def test_the_model_may_run_the_tests_before_it_plans(rig):
    check = {"kind": "file", "value": "pkg/text.py", "expect": "len(word)"}
    run = rig.run(shell(f"{PYTEST} 2>&1 | tail -3"), plan(check), FIX, "Finished.", checks=())
    assert (run.status, "checks that the model chose" in run.reason) == ("done", True)


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock", "off"])
def test_the_trial_sees_through_an_editable_install_and_leaves_the_work_alone(rig, tmp_path, sandbox):
    rig.configure(commands={"sandbox": sandbox})
    rig.put({"lib/deep.py": "LIMIT = 1\n"})
    venv.create(environment := tmp_path / "env", symlinks=True)
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "editable.pth").write_text(str(rig.workspace / "lib"))
    test = "import unittest, deep\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(deep.LIMIT, 2)\n"
    check = {"kind": "tests", "value": f"{environment}/bin/python -m unittest test_deep"}
    work = write("test_deep.py", test), write("lib/deep.py", "LIMIT = 2\n")
    assert rig.run(*work, "Finished.", checks=[check], suite="none").status == "done"
    assert (rig.workspace / "lib/deep.py").read_text() == "LIMIT = 2\n"


def test_a_new_node_project_is_done_by_its_own_new_test(rig):
    program("npm")
    rig.put(dict.fromkeys(PROJECT))
    test = "require('node:test')('adds', () => require('node:assert').equal(require('./add')(1, 2), 3))\n"
    manifest = write("package.json", json.dumps({"scripts": {"test": "node --test"}}))
    run = rig.run(
        manifest,
        write("add.js", "module.exports = (a, b) => a + b\n"),
        write("add.test.js", test),
        "Finished.",
        checks=(),
    )
    assert (run.status, run.checks[0].evidence.value) == ("done", "npm test")


def test_a_rust_test_beside_its_code_is_tried_on_the_earlier_code(rig):
    source = "pub fn double(n: u8) -> u8 {\n    n\n}\n"
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() { assert_eq!(super::double(2), 4); }\n}\n"
    rig.put({"lib.rs": source})
    # It reads the two halves as a compiler would, so that the test needs no toolchain.
    runner = "! grep -q assert_eq lib.rs || grep -q 'n \\* 2' lib.rs"
    rig.put({"run_tests.sh": f"{runner}\n"})
    fixed = write("lib.rs", source.replace("    n\n", "    n * 2\n") + tests)
    run = rig.run(fixed, "Finished.", checks=[{"kind": "command", "value": "sh run_tests.sh"}], suite="none")
    assert (run.status, run.checks[0].without_change) == ("done", "fails")


def test_checks_that_were_green_all_along_make_no_run_done(rig):
    assert rig.run("Cookies are now masked.", checks=[suite()]).status == "unverified"
    assert rig.run(call("list"), COMMENT, "Cookies are now masked.", checks=[suite()]).status == "unverified"
