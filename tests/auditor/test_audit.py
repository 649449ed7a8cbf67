import json
import shutil
import threading
from pathlib import Path

import jsonschema
import pytest

from leadline.auditor.checks import pool
from leadline.bridges.base import file_search
from tests.support.world import action, file

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text())


def test_failed_evidence_sends_one_alert_however_many_cycles_pass(world):
    world.create(**action(file("absent")))
    for _ in range(5):
        assert world.audit() == {"EVIDENCE_FAILED": "critical"}
        world.wait(minutes=30)
    [alert] = world.messages()
    for part in ("Claimed: Did the work", "Expected: a file at", "Observed: nothing there", "/planner recheck 1"):
        assert part in alert.text


def test_a_claim_made_true_before_the_audit_disturbs_nobody(world):
    world.create(**action(file("late")))
    world.write("late")
    assert (world.audit(), world.messages()) == ({}, [])


def test_verified_evidence_that_goes_away_has_only_lapsed(world):
    world.create(**action(world.write("a")))
    (world.workspace / "a").unlink()
    assert (world.audit(), world.messages()) == ({"EVIDENCE_LAPSED": "warning"}, [])
    assert "7 bytes" in world.project()["lastAction"]["evidence"][0]["receipt"]


def test_claiming_anew_what_has_lapsed_is_a_failure(world):
    world.create(**action(world.write("a")))
    (world.workspace / "a").unlink()
    world.update(**action(file("a"), description="Wrote it again"))
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}


def test_a_file_that_was_fresh_when_claimed_may_age(world):
    world.create(**action(world.write("a") | {"freshWithinMinutes": 5}))
    world.wait(hours=1)
    assert world.audit() == {}


def test_hiding_the_repository_does_not_clear_a_false_commit(world):
    world.repo.commit({"a": "a"})
    world.create(**action({"kind": "commit", "value": "deadbeef"}))
    shutil.rmtree(world.workspace / ".git")
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}


def test_standing_evidence_outlives_its_action_and_is_critical_after_two_failures(world):
    world.create(**action(world.write("backup") | {"standing": True, "freshWithinMinutes": 60}))
    world.update(**action(world.write("other")))
    world.wait(hours=2)
    assert [world.audit(), world.audit()] == [{"EVIDENCE_LAPSED": "warning"}, {"EVIDENCE_FAILED": "critical"}]


def test_a_verified_command_is_repeated_only_daily(world):
    world.write("a")
    world.create(**action({"kind": "command", "value": "test -f a"}))
    (world.workspace / "a").unlink()
    assert world.audit() == {}
    world.wait(hours=24)
    assert world.audit() == {"EVIDENCE_LAPSED": "warning"}


def test_a_failed_command_is_run_again_before_the_operator_hears(world):
    world.create(**action({"kind": "command", "value": "test -f a"}))
    world.write("a")
    assert (world.audit(), world.messages()) == ({}, [])


def test_evidence_that_stays_unverified_becomes_a_warning(world):
    world.create(**action({"kind": "command", "value": "true"}))
    assert not any("EVIDENCE_UNVERIFIED" in issue for issue in world.do("get")["issues"])
    assert (world.audit(), world.messages()) == ({"EVIDENCE_UNVERIFIED": "warning"}, [])


def test_every_finding_of_barnacles_fires(world):
    world.do("create", "bare", goal="g", reviewBy="yesterday")
    world.do("create", "vague", goal="g", lastAction="Did something")
    world.wait(days=3)
    world.audit()
    assert {finding.code for finding in world.report.findings} == {
        *("STALE", "NO_HYPOTHESIS", "NO_EVIDENCE", "NO_PROGRESS", "OVERDUE_REVIEW", "NO_NEXT_ACTION", "EMPTY_LOG"),
        *("NO_RESULT", "NO_OUTCOME", "NO_KPIS", "NO_LIMITATIONS", "UNTESTABLE"),
    }
    assert world.messages() == []


def test_a_deadline_that_names_a_day_lasts_through_the_operators_day(world):
    world.configure(alerts={"timeZone": "America/Los_Angeles"})
    world.now = world.now.replace(hour=3)
    world.create(reviewBy="today", log="Began")
    assert world.audit() == {}
    world.wait(hours=6)
    assert world.audit() == {"OVERDUE_REVIEW": "warning"}


def test_touching_fields_is_no_progress_but_new_verified_evidence_is(world):
    world.create(log="Began")
    world.wait(hours=73)
    world.update(phase="build")
    assert world.audit() == {"NO_PROGRESS": "warning"}
    world.update(**action(world.write("a")))
    assert world.audit() == {}


def test_thresholds_and_severities_come_from_the_config(world):
    world.configure(audit={"staleHours": 1, "severities": {"stale": "critical", "EMPTY_LOG": "off"}})
    world.create()
    world.wait(hours=1)
    assert world.audit() == {"STALE": "critical"}
    assert len(world.messages()) == 1


def test_reports_fit_the_schema_and_the_alert_file_lasts_only_while_something_is_critical(world):
    world.configure(audit={"keepReportsDays": 2})
    world.create(**action(file("late")))
    world.audit()
    reports = world.home / "reports"
    jsonschema.validate(json.loads((reports / "last-report.json").read_text()), SCHEMA)
    assert json.loads((reports / "alert.json").read_text())["level"] == "critical"
    world.write("late")
    for _ in range(4):
        world.wait(days=1)
        world.audit()
    assert sorted(path.name[:6] for path in reports.iterdir()) == ["last-r", "report", "report"]


def test_a_cycle_in_which_nothing_changed_writes_no_history(world):
    world.create("good", **action(world.write("a")))
    world.create("bad", **action(file("absent"), {"kind": "command", "value": "true"}))
    heads = []
    for _ in range(5):
        world.audit()
        with world.app.ledger.read() as tx:
            heads.append(tx.history.head)
    assert heads[-1] == heads[-3]


def test_an_update_made_during_an_audit_is_kept(world, site):
    site.pages["/"] = "up"
    world.create(**action({"kind": "url", "value": site.url}))
    site.pages["/"] = lambda request: world.update(nextAction="Changed meanwhile") and (404, "")
    assert world.audit() == {"EVIDENCE_LAPSED": "warning"}
    assert world.project()["nextAction"] == "Changed meanwhile"


def test_cycles_never_overlap_and_equal_evidence_is_checked_once(world, site):
    inside, overlaps = threading.Lock(), []

    def page(request):
        overlaps.append(inside.locked())
        with inside:
            threading.Event().wait(0.1)
        return "up"

    site.pages["/"] = page
    for name in "abc":
        world.create(name, **action({"kind": "url", "value": site.url}))
    audits = [threading.Thread(target=world.app.audit) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        for audit in audits:
            step(audit)
    assert overlaps == [False] * 6


@pytest.mark.parametrize("fault", ["hangs", "raises"])
def test_a_check_that_hangs_or_raises_does_not_stop_the_rest(world, monkeypatch, fault):
    world.create("stuck", **action(world.write("stuck")))
    world.create("false", **action(file("absent")))
    release = threading.Event()
    monkeypatch.setattr(file_search, "scan_file", lambda *a, **k: release.wait(30) if fault == "hangs" else 1 / 0)
    monkeypatch.setattr(pool, "_HUNG_GRACE_SECONDS", 1)
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}
    release.set()
    assert [entry.evidence[0]["verdict"] for entry in world.report.entries] == ["contradicted", "unverified"]


def test_the_heartbeat_is_pinged_after_each_cycle(world, site):
    site.pages["/ping"] = "ok"
    world.configure(heartbeatUrl=f"{site.url}/ping")
    world.audit()
    world.audit()
    assert site.hits["/ping"] == 2


def test_a_job_that_stops_producing_is_caught_and_is_otherwise_silent(world):
    reply = world.do("watch", "Nightly backup", evidence=file("backup", freshWithinMinutes=1500))
    assert (reply["project"]["id"], len(reply["pushback"])) == ("job-nightly-backup", 1)
    world.wait(hours=12)
    assert [world.audit(), world.audit()] == [{}, {}]
    for _ in range(5):
        world.write("backup")
        world.wait(hours=24)
        world.audit()
        assert world.report.findings == []
    world.wait(hours=2)
    world.audit()
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}
    [alert] = world.messages()
    assert "The job Nightly backup does its work" in alert.text
