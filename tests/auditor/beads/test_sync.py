"""Against the real bd."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from leadline.bridges.base.clock import stamp
from tests.support.beads import Beads, record, write_export
from tests.support.world import file


@pytest.fixture
def beads(world):
    return Beads(world.workspace)


def comments(beads, task):
    return [comment["text"] for comment in beads.show(task).get("comments") or []]


def close(beads, task, reason="Done"):
    beads.bd("close", task, f"--reason={reason}")


def with_checks(beads, *checks, flags=()):
    return beads.create("Has checks", f"--metadata={json.dumps({'leadline': {'checks': checks}})}", *flags)


def fake_bd(tmp_path, monkeypatch, script):
    program = tmp_path / "bin/bd"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


def test_work_in_several_steps_is_linked_judged_and_ends_with_a_request_to_conclude(world, beads):
    first, last = beads.create("First"), beads.create("Last", "--labels=hyp:h")
    world.create(tasks=[first], acceptance=file("done"))
    world.audit()
    assert (world.project()["tasks"], beads.show(first)["labels"]) == ([first, last], ["hyp:h"])

    close(beads, first)
    assert (world.audit(), world.messages()) == ({"CLOSED_WITHOUT_PROOF": "warning"}, [])
    assert beads.show(first)["status"] == "closed"
    assert f"Closed the task {first}" in world.project()["log"][0]["action"]

    close(beads, last, "-all shipped $(today)")
    for _ in range(2):
        assert world.audit()["CLOSED_WITHOUT_PROOF"]
    assert beads.show(last)["status"] == "open"
    [comment] = comments(beads, last)
    assert "nothing there" in comment
    assert "The close reason was: -all shipped $(today)" in comment
    [alert] = world.messages()
    assert "task closed without proof" in alert.text

    world.write("done")
    close(beads, last)
    assert world.audit() == {}
    assert beads.show(last)["status"] == "closed"
    assert "Leadline verified this close" in comments(beads, last)[-1]
    assert "is closed with proof" in world.messages()[0].text
    assert 'use "conclude"' in world.app.briefing("main")
    assert "ready to be concluded" in world.say("show h")


def test_repeated_closes_escalate_and_deleting_the_checks_does_not_help(world, beads):
    task, statuses = with_checks(beads, file("absent")), []
    for attempt in range(3):
        close(beads, task, f"Done {attempt}")
        world.audit()
        statuses.append(beads.show(task)["status"])
        beads.bd("update", task, '--metadata={"leadline": {"checks": []}}')
    world.audit()
    assert statuses == ["open", "open", "closed"]
    assert ["closed 3 times" in message.text for message in world.messages()] == [False, True]


def test_a_task_that_an_operator_accepted_stays_closed(world, beads):
    task = with_checks(beads, file("absent"))
    close(beads, task)
    world.audit()
    assert "Accepted" in world.say(f"accept {task} the check is wrong")
    close(beads, task)
    assert (world.audit(), beads.show(task)["status"]) == ({}, "closed")


def test_with_reopening_off_the_incident_lasts_until_the_check_passes(world, beads):
    world.configure(beads={"reopen": False})
    task = with_checks(beads, file("late"))
    close(beads, task)
    assert (world.audit(), beads.show(task)["status"]) == ({"CLOSED_WITHOUT_PROOF": "critical"}, "closed")
    world.write("late")
    assert world.audit() == {}


def test_hashes_in_a_close_reason_are_checked_and_a_foreign_or_rebased_one_is_no_lie(world, beads):
    repo = beads.repo
    real, empty, rebased = repo.commit({"a": "a"}, "Add a"), repo.commit({}), repo.commit({"b": "b"}, "Add b")
    repo.git("commit", "-q", "--amend", "-m", "Add b (#12)")
    reasons = [
        f"Fixed in {real}.",
        "See 1a2b3c4d5e upstream",
        f"commit {rebased}",
        f"In {empty}",
        f"In {real[:7]}{'0' * 33}",
    ]
    closed = {"status": "closed", "closed_at": stamp(world.now)}
    tasks = beads.load([record(f"demo-{n}", close_reason=reason, **closed) for n, reason in enumerate(reasons)])
    world.audit()
    assert [beads.show(task)["status"] for task in tasks] == ["closed"] * 3 + ["open"] * 2
    assert [len(comments(beads, task)) for task in tasks] == [1, 0, 0, 1, 1]


def test_refuting_marks_open_tasks_and_their_dependents_and_reopening_undoes_it(world, beads):
    beads.create_many(60)
    own, waiting = beads.load([record("demo-own", priority=0), record("demo-next", waits_for=["demo-own"])])
    world.create(tasks=own, acceptance=file("never"))
    world.do("conclude", **{"as": "refuted", "reason": "Streaming is slower"})
    world.audit()
    world.audit()
    for task in (own, waiting):
        assert "hyp-refuted:h" in beads.show(task)["labels"]
        assert ["Streaming is slower" in text for text in comments(beads, task)] == [True]
    assert "61 ready tasks, 1 on work that was given up\n• demo-own Task demo-own ⚠️ rests on refuted h" in world.say("")
    world.do("reopen")
    world.audit()
    assert beads.show(own)["labels"] == ["hyp:h"]
    assert "• demo-own Task demo-own → h" in world.say("")


def test_a_link_is_undone_only_from_the_hypothesis_and_a_quiet_sync_costs_two_calls(
    world, beads, tmp_path, monkeypatch
):
    tasks = beads.create_many(55, labels=["hyp:h"])
    world.create()
    world.audit()
    beads.bd("label", "remove", tasks[0], "hyp:h")
    world.update(tasks=tasks[:-1])
    world.audit()
    world.audit()
    assert [beads.show(task).get("labels") for task in (tasks[0], tasks[-1])] == [["hyp:h"], None]
    fake_bd(tmp_path, monkeypatch, f'echo call >> {tmp_path}/calls; exec {shutil.which("bd")} "$@"')
    world.audit()
    assert (len(world.project()["tasks"]), (tmp_path / "calls").read_text().split()) == (54, ["call"] * 2)


def test_a_write_that_failed_is_made_by_the_next_sync(world, beads, tmp_path, monkeypatch):
    task = with_checks(beads, file("absent"))
    close(beads, task)
    with monkeypatch.context() as patch:
        fake_bd(
            tmp_path,
            patch,
            f'case " $* " in *" reopen "*) echo locked >&2; exit 1;; esac; exec {shutil.which("bd")} "$@"',
        )
        world.audit()
    assert "Cannot write to it" in world.say("")
    world.audit()
    assert (beads.show(task)["status"], len(comments(beads, task)), len(world.messages())) == ("open", 1, 1)


def test_the_close_hook_syncs_at_once(world, beads):
    task = with_checks(beads, file("absent"))
    subprocess.run([sys.executable, "-m", "leadline.plugin.cli", "beads", "hook"], cwd=world.workspace, check=True)
    close(beads, task)
    deadline = time.monotonic() + 90
    while "ready task" not in world.say("") and time.monotonic() < deadline:
        time.sleep(0.2)
    assert beads.show(task)["status"] == "open"


def test_without_bd_the_files_are_read_with_their_age_and_never_written(world, tmp_path, monkeypatch):
    done = {"status": "closed", "metadata": {"checks": [file("absent")]}}
    rows = [
        record("a-1"),
        record("a-2", closed_at=stamp(world.now), **done),
        record("a-3", closed_at="2020-01-01T00:00:00Z", **done),
    ]
    export = write_export(tmp_path / "one", rows)
    write_export(tmp_path / "two", [record("b-1"), record("b-2")])
    os.utime(export, (time.time() - 3 * 86400,) * 2)
    before = export.read_bytes()
    monkeypatch.setenv("PATH", str(tmp_path))
    world.configure(beads={"dirs": [str(tmp_path / name) for name in ("one", "two", "none")]})
    world.audit()
    assert [finding.detail[:19] for finding in world.report.critical] == ["a-2 was left closed"]
    for part in (
        "Beads in one: 1 ready task\nFrom issues.jsonl, 3 days old",
        "in two: 2 ready tasks",
        "in none could not be read",
    ):
        assert part in world.say("")
    assert export.read_bytes() == before


def test_a_broken_bd_is_shown_as_such(world, tmp_path, monkeypatch):
    (world.workspace / ".beads").mkdir()
    (world.workspace / ".beads/metadata.json").write_text("{}")
    fake_bd(tmp_path, monkeypatch, "echo 'database is locked' >&2; exit 1")
    world.audit()
    assert "Beads could not be read" in world.say("")
    assert "ready task" not in world.say("")


def test_trackers_below_the_workspace_are_found(world, tmp_path, monkeypatch):
    for folder in ("shop", "projects/blog", "node_modules/package"):
        write_export(world.workspace / folder, [record("a-1")])
    monkeypatch.setenv("PATH", str(tmp_path))
    world.audit()
    assert [f"Beads in {name}" in world.say("") for name in ("shop", "blog", "package")] == [True, True, False]


@pytest.mark.parametrize(("verb", "flag"), [("duplicate", "--of"), ("supersede", "--with")])
def test_a_task_that_another_replaces_claims_nothing_until_it_is_closed_as_done(world, beads, verb, flag):
    task = with_checks(beads, file("absent"))
    beads.bd(verb, task, flag, beads.create("The other"))
    assert (world.audit(), beads.show(task)["status"]) == ({}, "closed")
    beads.bd("reopen", task)
    close(beads, task)
    assert (world.audit(), beads.show(task)["status"]) == ({"CLOSED_WITHOUT_PROOF": "critical"}, "open")


def test_a_custom_status_that_means_done_is_judged_as_a_close(world, beads):
    beads.bd("config", "set", "status.custom", "shipped:done,review:wip")
    shipped, in_review = with_checks(beads, file("late")), with_checks(beads, file("late"))
    beads.bd("update", shipped, "--status=shipped")
    beads.bd("update", in_review, "--status=review")
    assert world.audit() == {"CLOSED_WITHOUT_PROOF": "critical"}
    assert [beads.show(task)["status"] for task in (shipped, in_review)] == ["open", "review"]
    world.write("late")
    beads.bd("update", shipped, "--status=shipped")
    assert (world.audit(), world.audit(), beads.show(shipped)["status"]) == ({}, {}, "shipped")
    assert ["verified this close" in text for text in comments(beads, shipped)] == [False, True]
