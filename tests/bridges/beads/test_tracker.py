"""Against the real bd."""

import json
import shlex

import pytest

from leadline.bridges.beads.errors import BeadsError, TaskNotFoundError
from leadline.bridges.beads.tracker import Tracker
from tests.support.beads import Beads, record, write_export
from tests.support.peers import program


def linked(task_id, other, kind, **more):
    return record(task_id, dependencies=[{"issue_id": task_id, "depends_on_id": other, "type": kind, **more}])


def test_a_snapshot_of_many_tasks_is_whole_and_takes_two_calls(beads, script_bd, tmp_path, monkeypatch):
    many = beads.create_many(60)
    urgent = beads.create("Urgent 😀", "--priority=0", "--labels=hyp:H-1", '--metadata={"checks": [1]}')
    waiting = beads.create("Waiting", f"--deps={urgent}")
    beads.bd("comments", "add", many[0], "Started")
    beads.bd("close", many[0], "--reason=Fixed in abc1234")
    monkeypatch.setenv("BD_AGENT_MODE", "1")
    script_bd(f'echo "$1" >> {tmp_path}/calls; exec {shlex.quote(program("bd"))} "$@"')

    snapshot = Tracker(beads.folder).snapshot()

    assert (tmp_path / "calls").read_text().split() == ["list", "ready"]
    assert (snapshot.source, snapshot.read_only, snapshot.problem, len(snapshot.tasks)) == ("bd", False, None, 62)
    assert [task.id for task in snapshot.ready] == [urgent, *many[1:]]
    first, closed = snapshot.ready[0], snapshot.tasks[many[0]]
    assert (first.title, first.labels, first.metadata) == ("Urgent 😀", ("hyp:H-1",), {"checks": [1]})
    assert (closed.closed, closed.close_reason) == (True, "Fixed in abc1234")
    assert closed.closed_at <= snapshot.taken_at
    assert snapshot.tasks[waiting].blocked_by == Tracker(beads.folder).show(waiting).blocked_by == (urgent,)


def test_the_file_gives_the_same_ready_tasks_in_the_same_order_as_bd(beads, script_bd):
    kinds = ["gate", "merge-request", "molecule", "agent", "role", "rig", "message", "convoy", "event"]
    beads.bd("config", "set", "types.custom", ",".join(kinds))
    rows = [record(f"demo-type{index}", issue_type=kind) for index, kind in enumerate([*kinds, "epic", "bug"])]
    for status in ("open", "in_progress", "blocked", "deferred", "closed", "pinned", "hooked"):
        name = "demo-" + status.replace("_", "")
        rows += [record(name, status=status), record(f"{name}by", waits_for=[name]), record(f"{name}kid", parent=name)]
    rows += [
        record("demo-child", parent="demo-openby"),
        record("demo-grandchild", parent="demo-child"),
        record("demo-later", defer_until="2099-01-01T00:00:00Z"),
        record("demo-laterkid", parent="demo-later"),
        record("demo-due", defer_until="2020-01-01T00:00:00Z"),
        record("demo-pin", pinned=True),
        record("demo-wisp", ephemeral=True),
        record("demo-gated", waits_for=["demo-type0"]),
        record("demo-newer", created_at="2026-02-01T00:00:00Z"),
        record("demo-urgent", priority=0),
        record("demo-finishedkid", parent="demo-open", status="closed"),
        linked("demo-conditional", "demo-open", "conditional-blocks"),
        linked("demo-related", "demo-open", "related"),
        linked("demo-all", "demo-open", "waits-for"),
        linked("demo-any", "demo-open", "waits-for", metadata='{"gate": "any-children"}'),
        linked("demo-childless", "demo-pin", "waits-for"),
    ]
    beads.load(rows)
    live = Tracker(beads.folder).snapshot()
    write_export(beads.folder, beads.bd("export", "--all").splitlines())
    script_bd("exit 1")
    copy = Tracker(beads.folder).snapshot()

    assert (live.source, copy.source) == ("bd", "file")
    assert 15 < len(live.ready) < len(rows) - 15
    assert [task.id for task in copy.ready] == [task.id for task in live.ready]


def test_an_empty_tracker_is_empty_unless_its_export_was_never_imported(beads):
    assert Tracker(beads.folder).snapshot().tasks == {}
    write_export(beads.folder, [record("demo-1")])
    snapshot = Tracker(beads.folder).snapshot()
    assert (snapshot.source, list(snapshot.tasks)) == ("file", ["demo-1"])
    assert "bd import" in snapshot.problem


def test_writes_carry_any_text_and_can_be_repeated(beads):
    task, tracker = beads.create("Task"), Tracker(beads.folder)
    beads.bd("close", task, "--reason=Done")
    text = "--help $(false) '\"; 😀\n\n-f second line " + "x" * 60_000
    for _ in range(2):
        assert tracker.comment(task, text).author == "leadline"
        assert tracker.add_label(task, "--refuted, H-1").labels == ("--refuted, H-1",)
        assert tracker.reopen(task).status == "open"
    stored = beads.show(task)
    assert ([comment["text"] for comment in stored["comments"]], stored["status"]) == ([text], "open")
    assert [comment.text for comment in tracker.comments(task)] == [text]
    for _ in range(2):
        assert tracker.remove_label(task, "--refuted, H-1").labels == ()


def test_an_id_that_is_not_exact_touches_no_task(beads):
    beads.load([record("demo-abc1", status="closed"), record("demo-abd2")])
    before, tracker = beads.bd("export"), Tracker(beads.folder)
    for wrong in ("demo-abc", "abc1", "demo-ab", "demo-zzz", "--help"):
        with pytest.raises(TaskNotFoundError):
            tracker.reopen(wrong)
    for write in (tracker.comment, tracker.add_label, tracker.remove_label):
        with pytest.raises(TaskNotFoundError, match="Did you mean demo-abc1"):
            write("demo-abc", "text")
    for task, text in (("", "text"), ("a\x00", "text"), ("demo-abc1", " "), ("demo-abc1", "x" * 70_000)):
        for write in (tracker.comment, tracker.add_label):
            with pytest.raises(BeadsError, match="must"):
                write(task, text)
    assert beads.bd("export") == before


def test_a_write_that_bd_only_claims_is_an_error(beads, script_bd):
    beads.load([record("demo-1", status="closed", labels=["old"])])
    script_bd(f'case "$1 $2" in label*|reopen*|"comments add") exit 0;; esac; exec {shlex.quote(program("bd"))} "$@"')
    tracker = Tracker(beads.folder)
    writes = [(tracker.reopen,), (tracker.comment, "a"), (tracker.add_label, "new"), (tracker.remove_label, "old")]
    for write, *words in writes:
        with pytest.raises(BeadsError, match="reported success"):
            write("demo-1", *words)


def test_writes_start_none_of_the_hooks_that_an_agent_could_leave(beads):
    task, fired = beads.create("Task"), beads.folder / "fired"
    beads.bd("close", task)
    hook = beads.folder / ".beads/hooks/on_update"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch {shlex.quote(str(fired))}\n")
    hook.chmod(0o755)
    tracker = Tracker(beads.folder)
    tracker.comment(task, "Receipt")
    tracker.add_label(task, "refuted")
    tracker.reopen(task)
    assert tracker.snapshot().ready
    assert not fired.exists()


def test_each_folder_gets_its_own_tracker_whatever_the_environment_says(beads, tmp_path, monkeypatch):
    other = Beads(tmp_path / "other")
    other.create("Theirs")
    mine = beads.create("Mine")
    (beads.folder / "src").mkdir()
    beads.repo.git("worktree", "add", tmp_path / "worktree")
    monkeypatch.setenv("BEADS_DIR", str(other.folder / ".beads"))
    for folder in (beads.folder, beads.folder / ".beads", beads.folder / "src", tmp_path / "worktree"):
        assert list(Tracker(folder).snapshot().tasks) == [mine]


def test_a_lost_database_is_an_error_and_not_a_missing_task(beads):
    task, settings = beads.create("Task"), beads.folder / ".beads/metadata.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"dolt_database": "gone"}))
    with pytest.raises(BeadsError, match="gone"):
        Tracker(beads.folder).snapshot()
    with pytest.raises(BeadsError) as caught:
        Tracker(beads.folder).show(task)
    assert not isinstance(caught.value, TaskNotFoundError)


def test_writes_leave_alone_which_task_a_bare_close_closes(beads):
    ours, theirs = beads.load([record("demo-1", status="closed"), record("demo-2")])
    beads.bd("update", theirs, "--status=in_progress")
    tracker = Tracker(beads.folder)
    tracker.comment(ours, "Receipt")
    tracker.add_label(ours, "refuted")
    tracker.reopen(ours)
    beads.bd("close")
    assert [beads.show(task)["status"] for task in (ours, theirs)] == ["open", "closed"]


def test_a_custom_status_is_reopened_even_by_a_bd_whose_reopen_ignores_it(beads, script_bd):
    beads.bd("config", "set", "status.custom", "shipped:done")
    task = beads.create("Task")
    beads.bd("update", task, "--status=shipped")
    script_bd(f'[ "$1" = reopen ] && exit 0; exec {shlex.quote(program("bd"))} "$@"')
    assert Tracker(beads.folder).reopen(task).status == "open"
