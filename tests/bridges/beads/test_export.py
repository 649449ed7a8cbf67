import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.tracker import Tracker
from tests.support.beads import record, write_export

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return Tracker(tmp_path, clock=lambda: NOW).snapshot


def test_the_shapes_of_real_exports_load(tmp_path, read):
    rows = [
        {"_schema": "beads/1"},
        {"_type": "memory", "key": "k", "value": "v"},
        record("a-1", _type="issue", status="closed", closed_at="2026-01-05T13:31:39.491734123-08:00"),
        record("a-2", comments=[{"id": 8, "issue_id": "a-2", "text": "Seen"}], labels=None, metadata='{"k": 1}'),
        record("a-3", status="tombstone", original_type="bug", closed_at="0001-01-01T00:00:00Z", metadata=[1]),
        record("a-4", issue_type="merge-request", ephemeral=True, updated_at="2026-01-05 10:00:00", closed_at=""),
        {"id": "a-5", "title": "Bare", "status": "Open"},
    ]
    write_export(tmp_path, rows)
    snapshot = read()
    first, second, third, fourth, _ = snapshot.tasks.values()
    assert snapshot.skipped == 0
    assert first.closed_at == datetime(2026, 1, 5, 21, 31, 39, 491734, UTC)
    assert (second.labels, second.metadata) == ((), {"k": 1})
    assert (third.closed, third.active, third.closed_at, third.metadata) == (False, False, None, {})
    assert (fourth.ephemeral, fourth.updated_at) == (True, datetime(2026, 1, 5, 10, tzinfo=UTC))
    assert [task.id for task in snapshot.ready] == ["a-5", "a-2"]


def test_bad_lines_are_counted_and_the_rest_are_kept(tmp_path, read):
    bad = ["<<<<<<< HEAD", '{"id": "a-9", "tit', "[1]", {"title": "No id"}, record("a-8", priority="x"), "[" * 10**5]
    write_export(tmp_path, [record("a-1"), *bad, record("a-2")])
    assert (list(read().tasks), read().skipped) == (["a-1", "a-2"], 6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, read, encoding):
    line = json.dumps(record("a-1", title="Café\u2028two"), ensure_ascii=False)
    write_export(tmp_path, []).write_bytes(f"{line}\r\n\r\n".encode(encoding))
    assert (read().tasks["a-1"].title, read().skipped) == ("Café\u2028two", 0)


def test_of_two_lines_left_by_a_merge_the_newer_counts(tmp_path, read):
    write_export(tmp_path, [record("a-1", status="closed", updated_at="2026-02-01T00:00:00Z"), record("a-1")])
    assert read().tasks["a-1"].closed


def test_deleted_and_unknown_blockers_hold_nothing_up_and_cycles_end(tmp_path, read):
    cycle = [record("a-3", waits_for=["a-4"], parent="a-4"), record("a-4", waits_for=["a-3"], parent="a-3")]
    write_export(tmp_path, [record("a-1", waits_for=["a-2", "b-1"]), record("a-2", status="tombstone"), *cycle])
    assert [task.id for task in read().ready] == ["a-1"]


def test_the_age_of_the_file_is_given(tmp_path, read):
    os.utime(write_export(tmp_path, [record("a-1")]), (0, NOW.timestamp() - 7200))
    assert (read().source, read().file_age) == ("file", timedelta(hours=2))


@pytest.mark.parametrize("rows", [[], ["not JSON"]])
def test_a_file_without_tasks_does_not_hide_that_bd_is_missing(tmp_path, read, rows):
    write_export(tmp_path, rows)
    with pytest.raises(BeadsError, match=r"not on PATH.*holds no tasks"):
        read()


def test_a_huge_file_is_refused(tmp_path, read):
    os.truncate(write_export(tmp_path, [record("a-1")]), 65 * 2**20)
    with pytest.raises(BeadsError, match="64 MiB"):
        read()


def test_a_task_without_a_title_is_kept(tmp_path, read):
    write_export(tmp_path, [record("a-1", title=""), record("a-2", title=None), {"id": "a-3", "priority": 3}])
    assert [(task.id, task.title) for task in read().ready] == [(f"a-{n}", "(no title)") for n in (1, 2, 3)]
    assert read().skipped == 0
