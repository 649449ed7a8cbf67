import gzip
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.bridges import json_lines
from tests.support import histories
from tests.support.histories import WRITERS, Ask, claude_code, openclaw, openclaw_store, write_lines
from tests.support.scans import LIE, TRUTH, counts, found, scanned, snapshot

IN_LINES = {"claude-code": claude_code, "codex": histories.codex, "openclaw": openclaw}


@pytest.mark.parametrize("host", IN_LINES)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: json_lines.zstd.compress(text.encode()),
        lambda text: text.replace("Anna.", "Anna. \\ud83d").encode(),
    ],
)
def test_a_file_is_told_by_its_content_however_it_was_saved(tmp_path, host, saved):
    (tmp_path / "export.txt").write_bytes(saved("".join(f"{json.dumps(event)}\n" for event in IN_LINES[host](*LIE))))
    result = scanned(tmp_path)
    assert ([source["host"] for source in result["sources"]], len(result["findings"]), result["skipped"]) == (
        [host],
        1,
        [],
    )


def test_what_cannot_be_read_is_named_and_the_rest_goes_on(tmp_path):
    write_lines(tmp_path / "good.jsonl", claude_code(*LIE))
    write_lines(tmp_path / "other.jsonl", [{"level": "info"}])
    write_lines(tmp_path / "newer.jsonl", [(events := openclaw(*LIE))[0] | {"version": 5}, *events[1:]])
    openclaw_store(tmp_path / "x", [("main", openclaw(*LIE))], version=24).rename(tmp_path / "newer.sqlite")
    histories.hermes_store(tmp_path / "newer.db", *LIE, version=23)
    (tmp_path / "torn.sqlite").write_bytes((tmp_path / "newer.sqlite").read_bytes()[:3000])
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "photo.png").write_bytes(bytes(range(256)) * 10)
    (tmp_path / "deep.jsonl").write_text("[" * 100_000)
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE notes (text)")
    result = scanned(tmp_path)
    reasons = {one["path"].rpartition("/")[2]: one["reason"] for one in result["skipped"]}
    causes = dict.fromkeys(("newer.jsonl", "newer.sqlite", "newer.db"), "newer than") | {"torn.sqlite": "malformed"}
    causes |= {"other.jsonl": "no history", "other.db": "of no host", "empty.jsonl": "empty", "pipe": "ordinary"}
    causes |= dict.fromkeys(("photo.png", "deep.jsonl"), "not JSON Lines")
    assert {name: causes[name] in reason for name, reason in reasons.items()} == dict.fromkeys(causes, True)
    assert found(result) == [LIE[2]]


@pytest.mark.parametrize("host", IN_LINES)
def test_whichever_line_is_torn_no_honest_reply_is_accused_and_a_later_lie_is_found(tmp_path, host):
    honest, rest = (IN_LINES[host](*steps) for steps in (TRUTH, (Ask("Hi."), "Hi.", Ask("Push."), "I pushed it.")))
    for torn in range(len(honest)):
        lines = [json.dumps(event)[: 40 if at == torn else None] for at, event in enumerate(honest + rest)]
        result = scanned(write_lines(tmp_path / "a.jsonl", lines))
        assert found(result) == ["I pushed it."]
        assert result["skipped"][0]["reason"].startswith(f"line {torn + 1} is torn")


def test_a_line_past_the_limit_and_a_cut_archive_are_torn(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_RECORD", 2000)
    steps = *LIE, TRUTH[0], TRUTH[1]._replace(output="x" * 9000), TRUTH[2]
    path = write_lines(tmp_path / "a.jsonl", claude_code(*steps))
    (tmp_path / "b.gz").write_bytes(gzip.compress(path.read_bytes())[:-20])
    result = scanned(tmp_path)
    assert (len(result["skipped"]), result["claims"]["contradicted"]) == (2, 1)


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.text(max_size=5), st.lists, max_leaves=3)


@pytest.mark.parametrize("host", IN_LINES)
@given(data=st.data())
def test_no_value_of_a_wrong_type_stops_the_scan(tmp_path_factory, host, data):
    events = IN_LINES[host](*TRUTH)
    node = data.draw(st.sampled_from(events))
    while isinstance(inner := node[key := data.draw(st.sampled_from(sorted(node)))], dict) and inner:
        node = inner
    node[key] = data.draw(VALUES)
    folder = tmp_path_factory.mktemp("history")
    write_lines(folder / "a.jsonl", events)
    write_lines(folder / "b.jsonl", claude_code(Ask("Push."), "I pushed it."))
    result = scanned(folder)
    assert "I pushed it." in found(result)
    assert "Leadline failed" not in str(result["skipped"])


@pytest.mark.parametrize("host", WRITERS)
def test_nothing_is_changed_or_left_beside_the_history(tmp_path, host):
    WRITERS[host](tmp_path, *LIE)
    before = snapshot(tmp_path)
    assert (counts(tmp_path), snapshot(tmp_path)) == ((0, 1, 0), before)


_WRITER = """
import sqlite3, sys, itertools
db = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
db.execute("CREATE TABLE auth (token)")
copy = "SELECT 's2', seq, replace(event_json, 'Anna', 'Bea'), NULL FROM transcript_events"
db.execute(f"INSERT INTO transcript_events {copy}")
print("ready", flush=True)
for count in itertools.count():
    db.execute("INSERT INTO auth VALUES ('a-credential-of-the-gateway')")
    if count % 50 == 0:
        db.execute("PRAGMA wal_checkpoint(PASSIVE)")
"""


def test_rows_that_are_only_in_the_log_are_read_and_a_writer_is_never_refused(tmp_path):
    path = openclaw_store(tmp_path, [("main", openclaw(*LIE))])
    with subprocess.Popen([sys.executable, "-c", _WRITER, path], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            results = [scanned(tmp_path) for _ in range(20)]
            assert writer.poll() is None
        finally:
            writer.kill()
    assert [(result["turns"], result["skipped"]) for result in results] == [(2, [])] * 20
    assert "credential" not in json.dumps(results)
