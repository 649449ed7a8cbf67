import json
import re

from tests.support.world import MEMBER, action, file


def alerted(world, name="h"):
    world.create(name, **action(file(name)))
    world.audit()
    [alert] = world.messages()
    return alert


def cycles(world, hours, step=1):
    """The hours at which a message arrived."""
    arrived = []
    for hour in range(step, hours + 1, step):
        world.wait(hours=step)
        world.audit()
        arrived += [hour for _ in world.messages()]
    return arrived


def test_reminders_back_off_and_stop_at_an_acknowledgement(world):
    alert = alerted(world)
    assert cycles(world, 60, step=4) == [4, 16, 52]
    assert "ada (telegram:1001)" in world.press(alert, "Acknowledge").notice
    assert cycles(world, 400, step=40) == []
    assert world.audit()["EVIDENCE_FAILED"] == "critical"


def test_a_snoozed_incident_is_silent_until_it_wakes(world):
    alerted(world)
    assert "for 10 h" in world.say("snooze #1 10h")
    assert cycles(world, 12) == [10]


def test_recovery_is_announced_once(world):
    alerted(world)
    world.write("h")
    assert cycles(world, 0) == []
    world.audit()
    world.audit()
    assert ["✅ #1 h: it verifies now" in message.text for message in world.messages()] == [True]


def test_flapping_standing_evidence_makes_one_incident(world):
    world.create(**action(world.write("up") | {"standing": True}))
    for is_up in (False, True, False, False, True, False, True, False, False, True):
        world.write("up", "content" if is_up else "")
        world.audit()
    assert [message.kind for message in world.messages()] == ["alert"]
    world.audit()
    assert [message.kind for message in world.messages()] == ["notice"]


def test_a_retraction_ends_the_incident_and_is_told_only_if_the_failure_was(world):
    world.create("slip", **action(file("typo")))
    world.do("retract", "slip", evidence="typo", reason="Wrong path")
    alerted(world)
    assert "reason" in world.call("retract", "h", {"evidence": "e1"})["error"]
    world.do("retract", evidence="e1", reason="I never wrote it")
    assert "EVIDENCE_FAILED" not in world.audit()
    [notice] = world.messages()
    assert "I never wrote it" in notice.text
    assert "slip" not in notice.text


def test_what_an_operator_closed_stays_closed(world):
    alerted(world)
    world.wait(hours=49)
    world.audit()
    world.messages()
    assert "Closed 2 incidents" in world.say("close all known about")
    for _ in range(2):
        assert not world.audit().keys() & {"EVIDENCE_FAILED", "STALE"}
    assert (world.messages(), world.incidents()) == ([], [])


def test_a_stranger_s_press_and_a_replayed_press_change_nothing(world):
    alert = alerted(world)
    for label in ("Acknowledge", "Snooze", "Re-check now"):
        assert world.press(alert, label, MEMBER).notice == "Only an operator may do that."
    assert world.incidents()[0].state == "open"
    assert world.press(alert, "Snooze").decided
    cycles(world, 9, step=9)
    before = world.incidents()
    for label in ("Snooze", "Acknowledge"):
        assert "Already decided" in world.press(alert, label).notice
    assert world.incidents() == before


def test_recheck_looks_now_and_says_what_it_saw(world):
    alert = alerted(world)
    assert "still open" in world.press(alert, "Re-check now").notice
    world.write("h")
    assert "#1 h is resolved.\n✅ file h" in world.say("recheck 1")
    assert (world.audit(), world.messages()) == ({}, [])


def test_quiet_hours_hold_all_but_new_critical_alerts(world):
    world.configure(alerts={"timeZone": "Asia/Tokyo", "quietHours": "22:00-07:00"})
    world.now = world.now.replace(hour=14, minute=0)
    world.create("stuck")
    world.do("block", "stuck", reason="Need a key")
    assert "Need a key" not in alerted(world).text
    assert cycles(world, 8) == [8, 8]


def test_the_digest_comes_daily_with_new_warnings_the_trend_and_the_head(world):
    world.configure(alerts={"digestAt": "9am"})
    world.now = world.now.replace(hour=12, minute=0)
    world.do("create", goal="g", hypothesis="Caching helps", log="Began")
    world.update(log="Went on")
    world.audit()
    world.wait(hours=20, minutes=59)
    world.audit()
    assert world.messages() == []
    world.wait(minutes=1)
    world.audit()
    [digest] = world.messages()
    assert "h: No next action is planned" in digest.text
    assert "Tracked work in the last 7 days" in digest.text
    assert re.search(r"--head \d+:[0-9a-f]{24}", digest.text)
    assert "KPI" not in digest.text
    assert cycles(world, 24, step=6) == []


def test_incidents_wait_until_there_is_a_channel(world):
    world.configure(reportChannel=None, reportTarget=None, operators=[])
    world.create(**action(file("absent")))
    world.audit()
    world.configure()
    world.audit()
    assert len(world.messages()) == 1


def test_the_agent_is_briefed_on_its_own_incidents_and_work(world):
    assert world.app.briefing("main") == ""
    alerted(world)
    briefing = world.app.briefing("main")
    assert "h evidence e1 EVIDENCE_FAILED" in briefing
    assert "next: Write the exporter" in briefing
    assert world.app.briefing("other") == ""


def test_the_webhook_gets_the_facts_as_signed_json(world, site):
    site.pages["/hook"] = "ok"
    world.configure(webhook={"url": f"{site.url}/hook", "secret": "correct horse battery"})
    alerted(world)
    [(headers, body)] = site.posts
    assert headers["webhook-signature"].startswith("v1,")
    assert json.loads(body)["details"]["incidents"][0]["observed"] == "nothing there"
