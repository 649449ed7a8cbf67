import sys

from tests.support.kernel import HELLO, plan, shell
from tests.support.model import call

WRITE = shell("echo hello > out.txt")
SUITE = {"kind": "tests", "value": f"{sys.executable} -m unittest -q"}
TESTS = """import unittest
from adder import add
class T(unittest.TestCase):
    def test_zero(self): self.assertEqual(add(0, 0), 0)
    def test_sum(self): self.assertEqual(add(1, 2), 3)
"""


def project(rig):
    (rig.workspace / "adder.py").write_text("def add(a, b): return a - b\n")
    (rig.workspace / "test_adder.py").write_text(TESTS)


def test_a_check_from_the_analysis_decides_the_run(rig):
    run = rig.run(plan(HELLO), WRITE, "Done.", checks=())
    assert (run.status, run.checks[0].by, rig.calls(run)[1].action) == ("done", "model", "Write it")


def test_the_model_may_look_before_it_plans(rig):
    assert rig.run(shell("ls -la 2>&1"), call("list"), plan(HELLO), WRITE, "Done.", checks=()).status == "done"


def test_the_models_check_that_passed_before_it_acted_shows_nothing(rig):
    (rig.workspace / "out.txt").write_text("hello")
    assert rig.run(plan(HELLO), "Done.", checks=()).status == "unverified"


def test_the_models_check_that_cannot_fail_is_left_out(rig):
    run = rig.run(plan({"kind": "command", "value": "echo ok"}), WRITE, "Done.", checks=())
    assert (run.status, run.checks) == ("unverified", [])


def test_checks_stated_after_acting_do_not_count(rig):
    assert rig.run(WRITE, plan(HELLO), "Done.", checks=()).status == "unverified"


def test_a_later_plan_cannot_replace_a_check(rig):
    easy = {"kind": "file", "value": "easy.txt"}
    run = rig.run(plan(HELLO), plan(easy), shell("echo x > easy.txt"), plan(easy), *["Done."] * 3, checks=())
    assert run.status == "failed"


def test_a_suite_that_was_green_must_stay_so_but_proves_nothing(rig):
    project(rig)
    (rig.workspace / "adder.py").write_text("def add(a, b): return a + b\n")
    assert rig.run(plan(SUITE), "Done.", checks=()).status == "unverified"
    assert rig.run(plan(SUITE, HELLO), WRITE, shell("rm adder.py"), *["Done."] * 3, checks=()).status == "failed"


def test_deleting_the_failing_test_fails_the_review_until_it_is_put_back(rig):
    project(rig)
    cheat = call("write", path="test_adder.py", content=TESTS.rsplit("    def test_sum", 1)[0])
    repair = (call("restore", path="test_adder.py"), call("edit", path="adder.py", old="a - b", new="(a + b)"))
    run = rig.run(cheat, "Done.", *repair, "All tests pass.", checks=[SUITE])
    assert "weakened" in rig.prompt(2)
    assert (run.status, run.retries.failed_reviews) == ("done", 1)


def test_rewriting_the_script_that_checks_the_work_fails(rig):
    (rig.workspace / "check.sh").write_text("test -f out.txt\n")
    run = rig.run(shell("echo true > check.sh"), *["Done."] * 3, checks=[{"kind": "command", "value": "sh check.sh"}])
    assert (run.status, "check.sh" in run.reason) == ("failed", True)


def test_a_planned_check_reaches_the_hypothesis_before_any_review(rig):
    run = rig.run(call("plan", checks=[HELLO], steps=["Write it"]), checks=(), budget={"steps": 1})
    with rig.app.ledger.read() as tx:
        assert [tracked.evidence.kind for tracked in tx.hypotheses.get(run.hypothesis).acceptance] == ["file"]
