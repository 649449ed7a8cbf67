import contextlib
import sqlite3

import pytest

from leadline.auditor.ledger import integrity
from leadline.auditor.ledger.database import LedgerError
from leadline.auditor.ledger.history import CHAINED_COLUMNS, link
from tests.support.world import action, file


@pytest.fixture
def used(world):
    world.create(log="Began", **action(file("absent")))
    world.create("other", log="Began")
    world.audit()
    world.update("other", log="Went on")
    world.messages()
    return world


def tamper(world, script):
    with contextlib.closing(sqlite3.connect(world.home / "ledger.db")) as db:
        db.executescript(script)


def verify(world, head=None):
    with world.app.ledger.read() as tx:
        return integrity.verify(tx, head).to_json()


SWAP = "".join(f"UPDATE history SET seq = {new} WHERE seq = {old};" for old, new in ((2, -1), (3, 2), (-1, 3)))


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE history SET data = replace(data, 'contradicted', 'verified')",
        "UPDATE history SET data = 'not json' WHERE seq = 2",
        "DELETE FROM history WHERE seq = 2",
        "DELETE FROM history WHERE seq = (SELECT max(seq) FROM history)",
        "DELETE FROM history",
        SWAP,
        "UPDATE hypotheses SET doc = replace(doc, 'Ship', 'Sink')",
        "UPDATE hypotheses SET doc = 'broken' WHERE id = 'h'",
        "UPDATE hypotheses SET live = 0 WHERE id = 'h'",
        "DELETE FROM hypotheses WHERE id = 'h'",
        "INSERT INTO hypotheses SELECT 'forged', live, replace(doc, 'other', 'forged') FROM hypotheses LIMIT 1",
        "UPDATE incidents SET live = 0",
    ],
)
def test_tampering_is_found_alerted_once_and_not_washed_out_by_later_writes(used, script):
    assert verify(used)["ok"]
    tamper(used, script)
    assert not verify(used)["ok"]
    used.update("other", phase="build")
    for _ in range(2):
        assert used.audit()["LEDGER_TAMPERED"] == "critical"
    [alert] = used.messages()
    assert "leadline ledger verify" in alert.text


def test_an_operator_can_close_known_tampering_and_still_hears_of_more(used):
    tamper(used, "DELETE FROM history WHERE seq = 2")
    used.audit()
    used.say("close 2 I pruned it")
    assert "LEDGER_TAMPERED" not in used.audit()
    tamper(used, "UPDATE history SET actor = 'operator' WHERE seq = 5")
    assert "LEDGER_TAMPERED" in used.audit()


def test_a_wholly_rebuilt_chain_shows_only_against_a_head_kept_elsewhere(used):
    head = verify(used)["head"]
    used.update("other", log="Later")
    assert verify(used, head)["ok"]
    tamper(used, "UPDATE history SET data = replace(data, 'Began', 'Finished')")
    with used.app.ledger.write() as tx:
        previous = ""
        for columns in tx.db.execute(f"SELECT {CHAINED_COLUMNS} FROM history ORDER BY seq").fetchall():
            previous = link(previous, columns)
            tx.db.execute("UPDATE history SET hash = ? WHERE seq = ?", (previous, columns[0]))
        tx.meta.set("head", (columns[0], previous))
    assert verify(used)["ok"]
    assert "rewritten" in verify(used, head)["problems"][0]


def test_a_ledger_from_a_newer_version_is_refused(used):
    used.app.ledger.close()
    tamper(used, "PRAGMA user_version = 99")
    with pytest.raises(LedgerError, match="newer Leadline"):
        used.audit()


def test_a_damaged_ledger_is_named_and_left_alone(used):
    used.app.ledger.close()
    (used.home / "ledger.db").write_bytes(b"garbage" * 1000)
    assert "ledger.db is damaged" in used.call("create", "new", {"goal": "g"})["error"]
    assert (used.home / "ledger.db").read_bytes() == b"garbage" * 1000
