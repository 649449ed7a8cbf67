import threading
from datetime import UTC, datetime, timedelta

import pytest

from leadline.auditor.ledger.integrity import verify
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.runs import operations, report, upkeep
from tests.support.gateway import eventually
from tests.support.kernel import shell
from tests.support.model import call
from tests.support.repos import Repo

WRITE = shell("echo hello > out.txt")


def issues(rig):
    return rig.app.audit().to_json()["totalIssues"]


def hypothesis_of(rig, run):
    with rig.app.ledger.read() as tx:
        return tx.hypotheses.get(run.hypothesis)


def test_a_run_is_stopped_from_elsewhere_in_the_middle_of_a_command(rig):
    started = rig.start(shell("touch began; sleep 200"))
    (driver := threading.Thread(target=started.execute)).start()
    eventually((rig.workspace / "began").exists)
    with pytest.raises(LeadlineError, match="is running"):
        operations.resume(rig.kernel, 1)
    operations.stop(rig.kernel, 1)
    driver.join()
    assert operations.get(rig.kernel, 1).exit == "stopped"
    assert rig.resume(started.run, WRITE, "Done.").status == "done"
    assert [step.kind for step in operations.steps(rig.kernel, 1, since=2)] == ["tool", "reply", "review"]


def test_guidance_after_a_stop_between_a_reply_and_its_calls_keeps_the_order(rig):
    run = rig.run(WRITE, budget={"tokens": 1})
    assert not (rig.workspace / "out.txt").exists()
    assert rig.resume(run, "Done.", guidance="be quick").status == "done"
    assert [m["role"] for m in rig.model.requests[0]["messages"]] == ["system", "user", "assistant", "tool", "user"]


def test_each_run_is_a_hypothesis_that_ends_as_the_run_did(rig):
    failed = rig.run(*["Done."] * 3)
    assert hypothesis_of(rig, failed).status == "refuted"
    confirmed = hypothesis_of(rig, rig.resume(failed, WRITE, "Done."))
    assert (confirmed.status, confirmed.conclusion.by) == ("confirmed", "evidence")
    assert [piece.verdict for piece in confirmed.acceptance] == ["verified"]
    assert hypothesis_of(rig, rig.run("Done.", checks=())).status == "abandoned"
    with rig.app.ledger.read() as tx:
        assert verify(tx).to_json()["ok"]


def test_ended_runs_raise_nothing_however_long_ago_and_whatever_became_of_their_files(rig):
    now = [datetime.now(UTC)]
    rig.configure(clock=lambda: now[0])
    rig.run(*["Done."] * 3)
    rig.run(call("list"), budget={"steps": 1})
    rig.run(WRITE, "Done.")
    rig.run("Done.", checks=())
    (rig.workspace / "out.txt").unlink()
    for days in (0, 1, 3, 30):
        now[0] += timedelta(days=days)
        assert issues(rig) == 0


def test_a_waiting_run_asks_once_and_is_not_stale(rig):
    now = [datetime.now(UTC)]
    rig.configure(clock=lambda: now[0])
    run = rig.run(call("read", path="../elsewhere"))
    rig.app.audit()
    with rig.app.ledger.read() as tx:
        assert sum("elsewhere" in row[0] for row in tx.db.execute("SELECT message FROM outbox")) == 1
    now[0] += timedelta(days=9)
    rig.app.audit()
    with rig.app.ledger.read() as tx:
        assert [incident.id for incident in tx.incidents.live()] == [run.incident]
    operations.stop(rig.kernel, run.id)
    assert issues(rig) == 0


def test_a_worktree_run_is_checked_there_and_leaves_a_branch(rig):
    (repo := Repo(rig.workspace)).commit({"README": "x"})
    run = rig.run(WRITE, shell("git status --short"), "Done.", worktree=True)
    assert (run.status, repo.git("show", "leadline/run-1:out.txt")) == ("done", "hello")
    assert "?? out.txt" in rig.calls(run)[1].result
    assert (repo.git("status", "--short"), repo.git("branch", "--show-current")) == ("", "main")


def test_a_retry_starts_afresh_with_the_callers_checks(rig):
    Repo(rig.workspace).commit({"README": "x"})
    first = rig.run(WRITE, "Done.", worktree=True)
    rig.model.script(*["Done."] * 3)
    second = operations.retry(rig.kernel, first.id).execute()
    assert (second.status, second.worktree.branch, second.session) == ("failed", "leadline/run-2", first.session)


def test_old_worktrees_are_tidied_and_their_branches_stay(rig):
    now = [datetime.now(UTC)]
    rig.configure(clock=lambda: now[0])
    (repo := Repo(rig.workspace)).commit({"README": "x"})
    run = rig.run(WRITE, worktree=True, budget={"steps": 1})
    upkeep.tidy(rig.kernel)
    assert run.root.exists()
    now[0] += timedelta(days=15)
    upkeep.tidy(rig.kernel)
    assert (run.root.exists(), repo.git("show", "leadline/run-1:out.txt")) == (False, "hello")
    with pytest.raises(LeadlineError, match="gone"):
        operations.resume(rig.kernel, run.id)


def test_bad_starts_are_refused_and_record_nothing(rig):
    for goal, folder in ((" ", rig.workspace), ("x" * 20_001, rig.workspace), ("x", rig.app.home)):
        with pytest.raises(LeadlineError):
            operations.start(rig.kernel, goal, folder)
    assert operations.find(rig.kernel) == []


def test_a_stopped_run_does_not_show_verdicts_from_before_its_last_change(rig):
    (rig.workspace / "out.txt").write_text("hello")
    run = rig.run(shell("rm out.txt"), budget={"steps": 1})
    assert report.as_json(run)["checks"][0]["verdict"] == "unverified"
