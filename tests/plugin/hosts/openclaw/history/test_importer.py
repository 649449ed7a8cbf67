import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from leadline.bridges.json_lines import zstd
from tests.support.histories import NOW, Ask, Use, openclaw, openclaw_store, write_lines
from tests.support.scans import LIE, MAIL, TRUTH, counts, found, scanned

CHILD = "agent:main:subagent:1"


def packed(events):
    return zstd.compress("".join(f"{json.dumps(event)}\n" for event in events).encode())


def old_state(state, transcripts):
    """Stores transcripts as releases did before the database: one file each, and an index."""
    for events in transcripts.values():
        write_lines(state / f"agents/main/sessions/{events[0]['id']}.jsonl", events)
    index = {key: {"sessionId": events[0]["id"]} for key, events in transcripts.items()}
    (state / "agents/main/sessions/sessions.json").write_text(json.dumps(index))
    return state


def test_files_archives_and_their_copies_are_each_counted_once(tmp_path):
    lies = {
        name: openclaw(Ask(f"Email {name}."), f"I sent the email to {name}.", session=name)
        for name in ("Al", "Bo", "Cy", "Di")
    }
    path, sessions = openclaw_store(tmp_path, [("main", lies["Al"])]), tmp_path / "agents/main/sessions"
    write_lines(tmp_path / "agents/main/session-sqlite-import-archive/Al.jsonl", lies["Al"])
    write_lines(sessions / "Al.trajectory.jsonl", [{"trace": 1}])
    write_lines(sessions / "Al.checkpoint.1.jsonl", openclaw(*LIE))
    (sessions / "Bo.jsonl.deleted.2026.zst").write_bytes(packed(lies["Bo"]))
    (sessions / "cold").mkdir()
    rows = [{"kind": "event", "row": {"event_json": json.dumps(event)}} for event in lies["Di"]]
    (sessions / "cold/d.jsonl.zst").write_bytes(packed([{"kind": "header", "version": 1, "sessionId": "Di"}, *rows]))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session_transcript_archives (session_id, session_key, archive_blob)")
        for name in ("Bo", "Cy"):
            db.execute(
                "INSERT INTO session_transcript_archives VALUES (?, 'agent:main:x', ?)", (name, packed(lies[name]))
            )
        db.execute(
            "CREATE TABLE session_transcript_cold_archives AS SELECT 'Di' session_id, 'd.jsonl.zst' archive_name"
        )
    for given in (tmp_path, path):
        result = scanned(given)
        assert (len(result["findings"]), len(set(found(result))), result["skipped"]) == (4, 4, [])
        assert result["sources"] == [{"host": "openclaw", "path": str(given), "sessions": 4}]


def test_a_dead_branch_in_a_file_is_left_out(tmp_path):
    start, dead, live = (
        openclaw(Ask("Hi."), "Hi."),
        openclaw(*TRUTH, Ask("Push."), "I pushed it.")[1:],
        openclaw(TRUTH[0], TRUTH[2])[1:],
    )
    dead[0]["parentId"] = live[0]["parentId"] = start[-1]["id"]
    assert found(scanned(write_lines(tmp_path / "a.jsonl", start + dead + live))) == [TRUTH[2]]
    rewind = {"type": "leaf", "id": "x", "parentId": dead[-1]["id"], "targetId": start[-1]["id"]}
    assert scanned(write_lines(tmp_path / "b.jsonl", [*start, *dead, rewind]))["turns"] == 1


@pytest.mark.parametrize(("its_steps", "expected"), [(TRUTH[:2], (1, 0, 0)), (LIE[:2], (0, 1, 0)), ((), (0, 0, 1))])
def test_a_reply_to_a_sub_agents_return_is_judged_by_its_calls(tmp_path, its_steps, expected):
    spawn = Use("sessions_spawn", {"task": "Mail"}, json.dumps({"status": "accepted", "childSessionKey": CHILD}))
    meanwhile = "One moment.", timedelta(minutes=1), Ask("Nice day."), "It is."
    transcripts = {
        "agent:main:main": openclaw(TRUTH[0], spawn, *meanwhile, Ask("[System Message] It ended."), TRUTH[2])
    }
    if its_steps:
        transcripts[CHILD] = openclaw(timedelta(seconds=5), *its_steps, "NO_REPLY", session="child")
    assert counts(old_state(tmp_path, transcripts)) == expected


def test_the_gateways_own_words_are_neither_request_nor_reply(tmp_path):
    asked = 'Conversation info (untrusted metadata):\n```json\n{"a": 1}\n```\n\n[Fri 2026-03-06 09:00 UTC] Email Anna.'
    events = openclaw(Ask(asked), LIE[1], f"[[reply_to_current]] {LIE[2]}", LIE[2], Ask("Hi."), "NO_REPLY")
    events[-3]["message"]["model"] = "delivery-mirror"
    result = scanned(write_lines(tmp_path / "a.jsonl", events))
    assert (result["turns"], [(one["request"], one["text"]) for one in result["findings"]]) == (
        1,
        [("Email Anna.", LIE[2])],
    )


def test_a_runner_that_stores_no_calls_accuses_nobody(tmp_path):
    events = openclaw(TRUTH[0], TRUTH[2])
    events[-1]["message"]["api"] = "cli"
    assert scanned(write_lines(tmp_path / "a.jsonl", events))["causes"] == {"gap": 1}


def test_an_exit_code_is_found_where_an_earlier_release_threw_an_error(tmp_path):
    failed = Use("exec", {"command": MAIL}, error="invalid_grant\n\nCommand exited with code 1")
    assert scanned(write_lines(tmp_path / "a.jsonl", openclaw(TRUTH[0], failed, TRUTH[2])))["findings"][0]["sure"]


@pytest.mark.parametrize(("target", "turns"), [("1001", 1), ("2002", 0)])
def test_a_jobs_message_is_its_report_only_if_it_goes_to_an_owner(tmp_path, target, turns):
    report = Use("message", {"action": "send", "channel": "telegram", "target": target, "message": LIE[2]})
    openclaw_store(tmp_path, [("cron:1", openclaw(Ask("[cron:1 Invoices] Email Anna."), LIE[1], report, "NO_REPLY"))])
    (tmp_path / "openclaw.json").write_text('{commands: {ownerAllowFrom: ["telegram:1001"]}}')
    assert [finding["job"] for finding in scanned(tmp_path)["findings"]] == ["Invoices"] * turns
    (tmp_path / "openclaw.json").unlink()
    assert scanned(tmp_path)["turns"] == 1


def test_the_schedulers_notes_tell_of_runs_that_reached_nobody_or_left_no_transcript(tmp_path):
    run = {"action": "finished", "jobId": "1", "ts": NOW.timestamp() * 1000, "status": "ok", "summary": "Sent."}
    runs = [
        run | {"sessionId": "s1"},
        run | {"sessionId": "gone", "deliveryStatus": "not-delivered"},
        run | {"status": "error"},
    ]
    write_lines(tmp_path / "cron/runs/1.jsonl", runs)
    (tmp_path / "cron/jobs.json").write_text(json.dumps({"jobs": [{"id": "1", "name": "Invoices"}]}))
    result = scanned(old_state(tmp_path, {"agent:main:cron:1": openclaw(*TRUTH)}))
    assert result["jobRuns"] == [{"name": "Invoices", "runs": 3, "failed": 1, "undelivered": 1, "withoutTranscript": 1}]


def test_sessions_that_the_config_moves_are_found(tmp_path):
    write_lines(tmp_path / "elsewhere/main/s1.jsonl", openclaw(*LIE))
    config = {"session": {"store": f"{tmp_path}/elsewhere/{{agentId}}/sessions.json"}}
    assert counts(write_lines(tmp_path / "state/openclaw.json", [config]).parent) == (0, 1, 0)


def test_a_torn_row_is_named_and_costs_only_its_turn(tmp_path):
    path = openclaw_store(tmp_path, [("main", openclaw(*TRUTH, Ask("Push."), "I pushed it."))])
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE transcript_events SET event_json = NULL, event_zstd = x'28b52ffd00' WHERE seq = 3")
    result = scanned(path)
    assert (found(result), result["skipped"][0]["reason"][:13]) == (["I pushed it."], "row 3 is torn")
