import threading

from tests.support.world import action, file

BARNACLE_FIELDS = {
    *("id", "goal", "hypothesis", "phase", "nextAction", "reviewBy", "limitations", "outcome", "outcomeReached"),
    *("kpis", "log", "lastAction", "verifications", "createdAt", "updatedAt"),
}


def test_barnacles_three_field_create_works_and_is_asked_the_missing_questions(world):
    reply = world.do("create", goal="Faster export", hypothesis="Streaming halves the time", nextAction="Profile")
    assert reply["created"] is True
    assert reply["project"].keys() >= BARNACLE_FIELDS
    assert (reply["project"]["phase"], reply["project"]["log"], reply["project"]["outcome"]) == ("research", [], None)
    assert [line.split('"')[1] for line in reply["pushback"]] == ["test", "falsifier", "reviewBy"]
    assert any(issue.startswith("UNTESTABLE") for issue in world.do("get")["issues"])
    [row] = world.do("list")["projects"]
    assert row.keys() >= {"id", "goal", "hypothesis", "phase", "nextAction", "updatedAt", "issueCount"}


def test_wording_with_no_content_is_untestable(world):
    reply = world.create(hypothesis="This will work!", test="Try it and see", falsifier="If it doesn't work")
    assert len(reply["pushback"]) == 3
    assert world.create("good")["pushback"] == []


def test_the_strict_setting_refuses_what_cannot_be_tested(world):
    world.configure(strictHypotheses=True)
    assert "cannot be tested" in world.call("create", "h", {"goal": "g"})["error"]
    world.create()
    assert "falsifier" in world.call("update", "h", {"falsifier": None})["error"]


def test_create_never_overwrites(world):
    world.create()
    for name in ("h", "H"):
        assert "already exists" in world.call("create", name, {"goal": "other"})["error"]
    assert world.project()["goal"] == "Ship the export"


def test_the_agent_cannot_supply_a_verdict(world):
    reply = world.create(**action(file("absent", verified=True, verdict="verified", verifiedAt="2026-01-01")))
    [evidence] = reply["project"]["lastAction"]["evidence"]
    assert (evidence["verdict"], evidence["verified"], evidence["verifiedAt"]) == ("contradicted", False, None)
    assert any("Only Leadline's checks" in line for line in reply["pushback"])


def test_replacing_an_action_keeps_its_failed_evidence(world):
    world.create(**action(file("absent"), world.write("true")))
    reply = world.update(**action(world.write("other")))
    assert [(e["id"], e["verdict"]) for e in reply["project"]["earlierEvidence"]] == [("e1", "contradicted")]
    assert "other evidence does not clear it" in reply["pushback"][0]
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}


def test_head_is_pinned_when_it_is_recorded(world):
    first = world.repo.commit({"a": "a"})
    world.create(**action({"kind": "commit", "value": "HEAD"}))
    world.repo.commit({})
    assert world.audit() == {}
    assert world.report.entries[0].evidence[0]["value"] == first


def test_a_slow_check_answers_pending_and_cannot_be_outrun(world, site):
    release = threading.Event()
    site.pages["/"] = lambda request: release.wait(20) and (404, "")
    world.configure(audit={"recordWaitSeconds": 0.2})
    reply = world.create(**action({"kind": "url", "value": site.url}))
    assert reply["evidence"][0]["verdict"] == "pending"
    world.update(**action(world.write("other")))
    release.set()
    assert world.audit() == {"EVIDENCE_FAILED": "critical"}


def test_an_empty_update_is_no_update(world):
    before = world.create()["project"]["updatedAt"]
    world.wait(hours=49)
    assert world.update(goal="Ship the export")["project"]["updatedAt"] == before
    assert "STALE" in world.audit()


def test_the_log_appends_and_the_tool_shows_only_its_end(world):
    world.create()
    for number in range(12):
        project = world.update(log={"action": f"step {number}", "result": "ok"})["project"]
    assert (project["log"][-1]["action"], len(project["log"]), project["logOmitted"]) == ("step 11", 10, 2)


def test_writers_at_once_lose_nothing(world):
    world.create()
    writers = [threading.Thread(target=lambda: [world.update(log="step") for _ in range(5)]) for _ in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        for writer in writers:
            step(writer)
    assert world.project()["logOmitted"] == 30
    assert "LEDGER_TAMPERED" not in world.audit()


def test_a_secret_in_evidence_reaches_no_reply_report_or_alert(world, site):
    secret = "ghp_" + "a1" * 18
    reply = world.create(
        goal=f"Use {secret}", **action({"kind": "url", "value": f"{site.url}/x?token={secret}"}, description=secret)
    )
    world.audit()
    shown = [
        reply,
        world.messages(),
        world.say(""),
        world.say("show h"),
        world.app.briefing("main"),
        world.app.status(),
    ]
    shown += [path.read_text() for path in (world.home / "reports").iterdir()]
    assert secret not in str(shown)
    assert "[secret]" in str(shown)


def test_a_kpi_bound_to_a_metric_is_measured_and_kept_as_a_series(world):
    world.write("p95", "250")
    kpi = {"name": "p95", "target": "< 200", "current": "1", "check": {"value": "cat p95", "expect": "< 200"}}
    reply = world.create(kpis=[kpi])
    assert reply["project"]["kpis"][0]["current"] == "250"
    assert "measured by Leadline" in reply["pushback"][0]
    for text in ("180", "no number"):
        world.write("p95", text)
        world.wait(hours=25)
        assert "EVIDENCE_FAILED" not in world.audit()
    [kpi] = world.update(kpis=[{"name": "p95", "current": "2"}])["project"]["kpis"]
    assert (kpi["current"], [point["value"] for point in kpi["series"]]) == ("180", [250, 180])
