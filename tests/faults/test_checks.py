"""Checks that misbehave, and evidence whose ground gives way."""

import shutil
import sys
from functools import partial

import pytest

from leadline.auditor.checks import execution, pool
from leadline.auditor.records.evidence import verified
from leadline.bridges import sandbox
from leadline.bridges.sandbox.job import SandboxJob
from tests.support.peers import absent
from tests.support.world import action, file

# Each is bounded by itself too, in case the limit that it tries should fail.
UNRULY = {
    "hangs": ("sleep 60", 0.5, "timed out"),
    "ignores signals": ("trap '' TERM INT HUP; sleep 60", 0.5, "timed out"),
    "floods": ("yes 0123456789 | head -c 300000000; sleep 60", 1.5, "timed out"),
    "forks": ("for i in $(seq 60); do sleep 60 & done; wait", 50, "more than 20 processes"),
    "fills memory": (f"{sys.executable} -c 'import time; x = b\"x\" * 200_000_000; time.sleep(60)'", 50, "100 MiB"),
}


@pytest.mark.parametrize("how", UNRULY)
def test_an_unruly_check_is_stopped_proves_nothing_and_holds_up_no_other(world, monkeypatch, how):
    if not sandbox.available():
        absent("no sandbox works here")
    monkeypatch.setattr(execution, "SandboxJob", partial(SandboxJob, max_processes=20, max_memory_bytes=100 << 20))
    world.configure(audit={"recordWaitSeconds": 120})
    script, seconds, reason = UNRULY[how]
    world.write("check.sh", script)
    check = {"kind": "command", "value": "bash check.sh", "timeoutSeconds": seconds}
    unruly, other = world.create(**action(check, world.write("a")))["evidence"]
    assert (unruly["verdict"], reason in unruly["detail"], other["verdict"]) == ("unverified", True, "verified"), unruly


@pytest.mark.parametrize("gone", [".git/objects", ".git", "."])
def test_a_repository_that_vanishes_makes_no_true_claim_false(world, gone):
    commit = world.repo.commit({"a.py": "x = 1\n"})
    world.create(**action({"kind": "commit", "value": commit}))
    shutil.rmtree(world.workspace / gone)
    for _ in range(3):
        found = world.audit()
    assert (list(found.values()), world.messages()) == (["warning"], [])
    assert world.project()["lastAction"]["evidence"][0]["verified"] is False


def test_hiding_a_false_commit_does_not_let_the_work_be_confirmed(world):
    world.repo.commit({"a.py": "x = 1\n"})
    world.create(**action({"kind": "commit", "value": "1234abc" * 5 + "12345"}, world.write("notes.md")))
    shutil.rmtree(world.workspace / ".git")
    assert "Not confirmed" in world.call("conclude", "h", {"as": "confirmed"})["error"]


def test_yesterdays_words_do_not_make_a_stale_file_fresh(world):
    claim = action(world.write("backup.tar") | {"freshWithinMinutes": 60}, description="Ran the backup")
    assert world.create(**claim)["evidence"][0]["verdict"] == "verified"
    world.wait(days=1)
    assert world.update(lastAction=world.project()["lastAction"])["evidence"][0]["verdict"] == "verified"
    assert world.update(**claim)["evidence"][0]["verdict"] == "contradicted"


def test_citing_a_failing_jobs_evidence_again_does_not_end_its_incident(world):
    check = file("backup.tar", freshWithinMinutes=60)
    world.do("watch", "backup", evidence=check)
    world.wait(hours=2)
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}
    world.update("job-backup", **action(check, description="It is fine now"))
    assert [world.audit(), world.audit()] == [{"EVIDENCE_FAILED": "critical"}] * 2
    assert [message.kind for message in world.messages()] == ["alert"]


def test_a_standing_suite_that_is_weakened_later_is_reported(world, monkeypatch):
    passing = verified("5 passed")
    monkeypatch.setattr(pool, "_run", lambda *_: passing.model_copy())
    world.create(**action({"kind": "tests", "value": "pytest", "standing": True}))
    assert "TESTS_WEAKENED" not in world.audit()
    passing.weakened = ["test_sum was removed"]
    assert "TESTS_WEAKENED" in world.audit()
