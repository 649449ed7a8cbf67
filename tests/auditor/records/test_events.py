import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from leadline.auditor.records import events

HOMES = sorted((Path(__file__).parents[2] / "faults/stored_homes").glob("*.zip"))


@pytest.mark.parametrize("home", HOMES, ids=lambda home: home.stem)
def test_every_stored_event_is_read_as_its_type_with_nothing_lost(home, tmp_path):
    with zipfile.ZipFile(home) as archive:
        ledger = archive.extract(next(name for name in archive.namelist() if name.endswith("ledger.db")), tmp_path)
    with closing(sqlite3.connect(ledger)) as db:
        rows = [(kind, json.loads(data)) for kind, data in db.execute("SELECT kind, data FROM history")]
    assert len({kind for kind, _ in rows}) > 10
    for kind, data in rows:
        event = events.read_event(kind, data)
        assert not isinstance(event, events.Unreadable), kind
        assert (event.kind, {key: event.stored()[key] for key in data}) == (kind, data)


def test_a_log_line_keeps_whatever_barnacle_had():
    line = {"kind": "note", "line": 3, "action": ["a", "b"]}
    assert events.read_event("log", line).stored() == line


@pytest.mark.parametrize(("verdict", "contradicted"), [("contradicted", True), ("unverified", False)])
def test_a_refusal_of_the_first_release_says_whether_a_check_was_contradicted(verdict, contradicted):
    event = events.read_event("refused", {"reason": f"Not confirmed: file a.txt is {verdict} (no such file)."})
    assert event.contradicted is contradicted


@pytest.mark.parametrize(("kind", "data"), [("verdict", {}), ("claim", []), ("refused", {"reason": 1}), ("new", {})])
def test_what_does_not_fit_its_kind_is_unreadable(kind, data):
    assert events.read_event(kind, data) == events.Unreadable(kind=kind)


def test_a_damaged_entry_stops_no_reader_and_stays_in_the_history(world):
    world.create(lastAction={"description": "Wrote", "evidence": {"kind": "file", "value": "a"}})
    with closing(sqlite3.connect(world.app.ledger.path)) as db, db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.execute("UPDATE history SET data = '{}' WHERE kind = 'verdict'")
    assert "Agent main" in world.say("trends")
    with world.app.ledger.read() as tx:
        assert events.Unreadable(kind="verdict") in [entry.event for entry in tx.history.of("h", events.Event)]
