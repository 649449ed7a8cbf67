"""Long use: forgotten work, pruning, the checkpoint, a lost ledger, lost alerts and a wrong clock."""

import shutil

import pytest

from leadline.auditor.ledger import integrity
from leadline.bridges.channels.channel import DeliveryError
from leadline.plugin.operations.backup.restore import restore
from leadline.plugin.operations.backup.save import back_up
from tests.support.ledger_file import sql
from tests.support.site import Site
from tests.support.world import action, file


def problems(world):
    with world.app.ledger.read() as tx:
        return [problem.text for problem in integrity.verify(tx, lost=integrity.losses(world.app.ledger)).problems]


def live_through(world, days, step=30):
    for _ in range(days // step):
        world.wait(days=step)
        world.audit()


def test_forgotten_work_is_no_longer_run_and_its_incidents_fold_into_one(world):
    with Site({"/": (200, b"up")}) as site:
        for name in ("a", "b", "c"):
            world.create(name, **action({"kind": "command", "value": f"curl -fs {site.url}/#{name}"}))
        live_through(world, 6, step=3)
        assert len(world.incidents()) == 3

        live_through(world, 9, step=9)
        asked = site.hits.total()
        live_through(world, 90)
        assert site.hits.total() == asked
        assert [incident.detail[:12] for incident in world.incidents()] == ["3 hypotheses"]

        world.update("a", nextAction="Go on")
        world.audit()
        assert site.hits.total() == asked + 1


def test_old_history_and_finished_records_go_and_the_rest_still_verifies(world):
    world.configure(audit={"keepHistoryDays": 100, "abandonAfterDays": 50})
    world.create("left")
    world.create("failing", **action(file("missing.txt")))
    world.audit()
    live_through(world, 90)
    assert world.project("left")["status"] == "archived"
    numbers = {number for (number,) in sql(world, "SELECT id FROM incidents")}

    live_through(world, 300)
    world.create("new", **action(file("missing.txt")))

    assert "LEDGER_TAMPERED" not in world.audit()
    assert problems(world) == []
    assert sql(world, "SELECT id FROM hypotheses") == [("failing",), ("new",)]
    assert sql(world, "SELECT min(at) FROM history")[0][0] > f"{world.now.replace(year=world.now.year - 1):%Y-%m-%d}"
    assert not {incident.id for incident in world.incidents() if incident.hypothesis == "new"} & numbers

    sql(world, "DELETE FROM history WHERE seq = (SELECT min(seq) FROM history)")
    assert "missing" in problems(world)[0]


@pytest.mark.parametrize(
    ("edit", "is_seen_at_once"),
    [
        ("UPDATE history SET actor = 'x' WHERE seq = 1", False),
        ("UPDATE history SET actor = 'x' WHERE seq = (SELECT max(seq) FROM history)", True),
        ("UPDATE hypotheses SET doc = replace(doc, 'export', 'import') WHERE id = 'h'", True),
        ("UPDATE hypotheses SET live = 0 WHERE id = 'h'", True),
        ("DELETE FROM hypotheses WHERE id = 'h'", True),
    ],
)
def test_from_a_checkpoint_only_old_entries_wait_for_the_daily_walk(world, monkeypatch, edit, is_seen_at_once):
    monkeypatch.setattr(integrity, "ALWAYS_WALKED", 0)
    world.create()
    assert "LEDGER_TAMPERED" not in world.audit()
    world.create("later")
    sql(world, edit)

    assert problems(world)
    assert ("LEDGER_TAMPERED" in world.audit()) is is_seen_at_once
    world.wait(hours=25)
    assert "LEDGER_TAMPERED" in world.audit()
    assert "LEDGER_TAMPERED" in world.audit()


@pytest.mark.parametrize("loss", ["deleted", "replaced", "deleted with its witness"])
def test_a_lost_ledger_is_an_alert_until_the_operator_closes_it(world, tmp_path, loss):
    world.create("early")
    world.app.ledger.close()
    shutil.copy(world.home / "ledger.db", tmp_path / "old.db")
    world.create(**action(file("missing.txt")))
    if loss != "replaced":
        world.audit()
        world.messages()
    world.app.ledger.close()

    (world.home / "ledger.db").unlink()
    if loss == "replaced":
        shutil.copy(tmp_path / "old.db", world.home / "ledger.db")
    elif loss != "deleted":
        (world.home / "witness.json").unlink()
        (world.home / "ledger.head").unlink()
    world.create("later")

    assert "deleted or replaced" in world.say("")
    assert world.audit()["LEDGER_TAMPERED"] == world.audit()["LEDGER_TAMPERED"] == "critical"
    assert sum("deleted or replaced" in message.text for message in world.messages()) == 1
    assert problems(world)
    world.say(f"close {world.incidents()[0].id} I did that")
    assert "LEDGER_TAMPERED" not in world.audit()
    assert problems(world) == []


def test_a_restore_is_no_loss(world):
    world.create("early")
    backup = back_up(world.app)["file"]
    world.create()
    world.audit()

    restore(world.app, world.home / backup, "ada")

    assert "LEDGER_TAMPERED" not in world.audit()


def test_a_refused_alert_stays_a_problem_until_it_has_been_sent(world, monkeypatch):
    def refuse_alerts(message):
        if message.kind == "alert":
            raise DeliveryError("HTTP 404", permanent=True)

    world.create(**action(file("missing.txt")))
    with monkeypatch.context() as broken:
        broken.setattr(world, "send", refuse_alerts)
        world.audit()
        world.messages()
        world.create("other")
        world.do("block", "other", reason="Need a key")
        world.messages()
        assert "HTTP 404" in world.app.delivery_problems()[0]

    world.wait(hours=2)
    world.audit()

    [late] = (message.text for message in world.messages() if message.kind == "alert")
    assert "missing.txt" in late
    assert "2 h" in late
    assert world.app.delivery_problems() == []


def test_an_incident_shows_what_was_seen_last_and_when(world):
    world.write("ms.txt", "900")
    world.create(**action({"kind": "metric", "value": "cat ms.txt", "expect": "< 200"}))
    world.audit()
    world.wait(hours=3)
    world.write("ms.txt", "450")

    world.say("recheck 1")

    shown = world.say("show 1")
    assert f"Observed: 450 ({world.now:%a} {world.now.day} {world.now:%b %H:}" in shown


@pytest.mark.parametrize("status", ["abandoned", "refuted"])
def test_reopening_brings_back_what_giving_up_took_back(world, status):
    world.create(**action(file("missing.txt")))
    world.update(**action(world.write("other.txt")))
    world.audit()
    world.do("conclude", **{"as": status, "reason": "Too hard"})
    assert world.audit() == {}

    world.do("reopen")

    assert world.audit()["EVIDENCE_FAILED"] == "critical"
    assert len(world.incidents()) == 1


def test_one_audit_with_the_clock_a_year_ahead_puts_nothing_away(world):
    world.create("done", acceptance=[file("out.txt")])
    world.write("out.txt")
    world.do("conclude", "done", **{"as": "confirmed"})
    world.create("going")
    world.audit()
    reports = set(world.home.glob("reports/report-*"))

    world.wait(days=365)
    world.audit()
    world.update("going", nextAction="Go on")
    world.wait(days=-364)
    (world.workspace / "out.txt").unlink()

    assert world.audit()["EVIDENCE_FAILED"] == "critical"
    assert reports <= set(world.home.glob("reports/report-*"))
    world.wait(days=3)
    assert "STALE" in world.audit()
