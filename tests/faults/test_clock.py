"""The clock is set back or forward, or the machine sleeps."""

import contextlib
from datetime import datetime, timedelta

import pytest

from leadline.bridges.base.scheduler import Scheduler
from leadline.bridges.channels.channel import DeliveryError
from tests.support.conversation import Conversation
from tests.support.gateway import eventually
from tests.support.world import action, file


def alerted(world):
    world.create(**action(file("missing")))
    world.audit()
    return world.messages()


@pytest.mark.parametrize("days", [-365, -0.1, 0.5, 365 * 56])
def test_jobs_keep_their_pace_after_a_jump(monkeypatch, days):
    shift, quick, hourly = [timedelta()], [], []

    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + shift[0]

    for module in ("leadline.bridges.base.scheduler", "apscheduler.schedulers.base", "apscheduler.executors.base"):
        monkeypatch.setattr(f"{module}.datetime", Shifted)
    schedule = Scheduler()
    schedule.every(0.02, "quick", lambda: quick.append(shift[0]))
    schedule.every(3600, "hourly", lambda: hourly.append(shift[0]))
    with contextlib.ExitStack() as stack:
        schedule.start()
        stack.callback(schedule.stop)
        eventually(lambda: hourly and len(quick) > 10)
        shift[0] = timedelta(days=days)
        eventually(lambda: quick.count(shift[0]) > 10 and len(hourly) > (days > 0), timeout=20)
    assert len(hourly) == (2 if days > 0 else 1)


@pytest.mark.parametrize("hours", [-3, -24 * 400])
def test_a_waiting_alert_is_retried_at_the_usual_pace_after_the_clock_goes_back(world, hours):
    tries = []

    class Down:
        def send(self, message):
            tries.append(message)
            raise DeliveryError("down")

    world.app.attach_gateway(Down())
    alerted(world)
    world.wait(hours=hours)
    for _ in range(3):
        world.app.deliver()
    world.app.attach_gateway(world)
    world.wait(seconds=5)
    assert (len(tries), len(world.messages())) == (2, 1)


def test_a_month_of_sleep_makes_one_reminder_and_one_digest(world):
    world.configure(alerts={"digestAt": "09:00"})
    alerted(world)
    world.wait(days=30)
    for _ in range(3):
        world.audit()
    assert sorted(message.kind for message in world.messages()) == ["digest", "reminder"]


def test_a_clock_that_goes_back_a_little_repeats_nothing(world):
    world.configure(alerts={"digestAt": "09:00"})
    alerted(world)
    world.wait(days=2)
    world.audit()
    world.messages()
    for hours in (-20, 10, 10):
        world.wait(hours=hours)
        assert (world.audit()["EVIDENCE_FAILED"], world.messages()) == ("critical", [])


@pytest.mark.parametrize("snoozed", [False, True])
def test_a_clock_that_was_a_year_ahead_does_not_silence_an_incident_for_a_year(world, snoozed):
    world.wait(days=365)
    alerted(world)
    if snoozed:
        world.say("snooze 1 2h")
    world.wait(days=-365)
    for _ in range(2):
        world.audit()
    assert [message.kind for message in world.messages()] == ["reminder"]


@pytest.mark.parametrize(("days", "woken_at_once"), [(-365, 0), (3, 1)])
def test_a_promise_falls_due_once_whichever_way_the_clock_jumps(world, days, woken_at_once):
    talk = Conversation(world)
    talk.answer("The migration is running. I'll report back in 20 minutes.")
    talk.follow_ups = ["The migration finished."]
    talk.tick(days=days)
    assert len(talk.challenges) == woken_at_once
    for _ in range(3):
        talk.tick(minutes=11)
    assert (len(talk.challenges), talk.texts[1:], world.audit()) == (1, ["The migration finished."], {})
