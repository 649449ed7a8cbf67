import json
import sqlite3
from contextlib import closing
from datetime import timedelta

from tests.support.histories import NOW, Ask, Use, hermes_store
from tests.support.scans import LIE, MAIL, TRUTH, counts, scanned


def test_a_parent_is_judged_by_its_delegates_calls(tmp_path):
    started = Use("delegate_task", {"goal": "Email Anna."}, '{"status": "dispatched"}')
    back = timedelta(minutes=1), Ask("[ASYNC DELEGATION COMPLETE — d1]"), TRUTH[2]
    path = hermes_store(tmp_path / "state.db", TRUTH[0], started, "One moment.", *back)
    assert counts(path) == (0, 0, 1)
    start = NOW - timedelta(days=1, seconds=-5)
    hermes_store(path, *LIE[:2], "It failed.", session="child", source="subagent", parent="s1", start=start)
    assert counts(path) == (0, 1, 0)


def test_a_command_that_only_started_is_not_taken_for_a_success(tmp_path):
    started = Use("terminal", {"command": MAIL, "background": True}, json.dumps({"session_id": "p1", "exit_code": 0}))
    ended = Use("process", {"action": "wait", "session_id": "p1"}, json.dumps({"exit_code": 1}) + "\n[A hint]")
    assert counts(hermes_store(tmp_path / "a.db", TRUTH[0], started, TRUTH[2]))[0] == 0
    assert scanned(hermes_store(tmp_path / "b.db", TRUTH[0], started, ended, TRUTH[2]))["findings"][0]["sure"]


def test_a_session_that_goes_on_in_a_child_is_counted_once_and_a_repeated_lie_twice(tmp_path):
    path = hermes_store(tmp_path / "state.db", *LIE)
    with closing(sqlite3.connect(path)) as db, db:
        columns = "role, content, tool_call_id, tool_calls"
        copy = f"SELECT 's2', timestamp + 60, {columns} FROM messages"
        db.execute(f"INSERT INTO messages (session_id, timestamp, {columns}) {copy}")
    hermes_store(path, Ask("Try again."), LIE[1], LIE[2], session="s2", parent="s1", start=NOW)
    assert counts(path) == (0, 2, 0)


def test_a_silent_job_makes_no_reply(tmp_path):
    assert scanned(hermes_store(tmp_path / "state.db", Ask("Look."), "[SILENT]", source="cron"))["turns"] == 0
