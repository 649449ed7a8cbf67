"""Through python-telegram-bot, to a strict Bot API."""

import logging
import os
import signal
import sqlite3
import subprocess
import sys

import pytest

from leadline.plugin.web.background import Background
from tests.support.telegram import BotApi
from tests.support.world import action, file


@pytest.fixture
def api(world):
    with BotApi() as running:
        world.configure(telegram={"botToken": running.token, "chatId": 1001, "apiRoot": running.url})
        yield running


def fail_one(world, name="h"):
    world.create(name, **action(file(name)))
    world.audit()


def sends(api):
    return sum(method == "sendMessage" for method, _ in api.calls)


def test_a_hundred_failures_make_one_readable_alert(world, api):
    for number in range(100):
        world.create(f"h{number}", **action(file("<b>&" * 60), description="<i>😀 *x*" * 300))
    world.audit()
    [alert] = api.messages
    assert alert.text.startswith("🔴 Leadline: 100 claims failed their checks")
    assert "Claimed: <i>😀 *x*" in alert.text
    assert "…and 90 more" in alert.text
    assert len(alert.text.splitlines()) < 30


def test_an_outage_loses_nothing_and_keeps_the_order(world, api):
    api.outage = True
    fail_one(world, "first")
    world.wait(hours=5)
    fail_one(world, "second")
    assert "Alerts have waited 5 h" in world.say("")
    api.recover()
    world.wait(minutes=6)
    world.app.deliver()
    assert [message.text.split("\n")[2] for message in api.messages] == ["#1 first", "#2 second"]
    assert world.app.delivery_problems() == []


def test_retry_after_is_honoured(world, api):
    api.fail(429, retry_after=40)
    fail_one(world)
    for seconds, delivered in ((39, 0), (2, 1)):
        world.wait(seconds=seconds)
        world.app.deliver()
        assert len(api.messages) == delivered
    assert sends(api) == 2


def test_a_permanent_error_is_retried_only_with_audits_and_shows_until_a_test_arrives(world, api, caplog):
    caplog.set_level(logging.DEBUG)
    api.fail(403, times=None)
    fail_one(world)
    world.wait(hours=1)
    world.app.deliver()
    assert sends(api) == 1
    world.audit()
    assert sends(api) == 2
    assert "Alerts are not arriving" in world.say("")
    api.recover()
    assert world.app.send_test() == {"telegram": None}
    assert (len(api.messages), world.app.delivery_problems()) == (2, [])
    stored = b"".join(
        path.read_bytes() for path in world.home.rglob("*") if path.is_file() and path.name != "config.json"
    )
    assert api.token not in caplog.text + stored.decode(errors="replace")


def test_a_migrated_chat_is_remembered(world, api):
    api.migrated[1001] = -100777
    fail_one(world, "first")
    world.configure(telegram={"botToken": api.token, "chatId": 1001, "apiRoot": api.url})
    fail_one(world, "second")
    assert ([message.chat for message in api.messages], sends(api)) == ([-100777] * 2, 3)


@pytest.mark.parametrize(("step", "copies"), [("before_accept", 1), ("after_accept", 2)])
def test_a_kill_during_delivery_loses_no_alert_and_repeats_at_most_that_one(world, api, step, copies):
    world.create(**action(file("absent")))
    command = [sys.executable, "-m", "leadline.plugin.cli", "audit"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as audit:

        def kill(message):
            from tests.support.telegram import HangUpError

            setattr(api, step, None)
            os.kill(audit.pid, signal.SIGKILL)
            raise HangUpError

        setattr(api, step, kill)
    assert audit.returncode == -signal.SIGKILL
    for _ in range(2):
        assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 1
    assert len(api.messages) == copies


def test_an_incident_and_its_alert_commit_together(world, api):
    world.create(**action(file("absent")))
    with sqlite3.connect(world.home / "ledger.db") as db:
        db.execute("CREATE TRIGGER crash BEFORE INSERT ON outbox BEGIN SELECT RAISE(ABORT, 'power cut'); END")
    with pytest.raises(Exception, match="power cut"):
        world.audit()
    assert world.incidents() == []
    db.execute("DROP TRIGGER crash")
    db.close()
    world.audit()
    assert len(api.messages) == 1


def test_a_dedicated_bot_answers_operators_and_takes_each_press_once(world, api):
    world.create(**action(file("absent")))
    background = Background(world.app)
    background.start()
    try:
        alert = api.wait_for("evidence failed")
        acknowledge = alert.buttons["Acknowledge"]
        api.say("/planner", user=666)
        api.press(alert, acknowledge, user=666)
        api.wait_for(lambda: api.answers)
        assert world.incidents()[0].state == "open"
        api.press(alert, acknowledge)
        api.wait_for(lambda: api.edits)
        api.press(alert, acknowledge)
        api.wait_for(lambda: any("Already decided" in (answer or "") for answer in api.answers))
        api.say("/planner")
        api.wait_for("1 failing")
    finally:
        background.stop()
    assert ("Acknowledged #1 h, by" in alert.text, alert.buttons, len(api.edits)) == (True, {}, 1)
    assert {message.chat for message in api.messages} == {1001}


def test_the_gateways_token_is_never_polled(world, api, private_state):
    (private_state / "openclaw.json").write_text(f'{{channels: {{telegram: {{botToken: "{api.token}"}}}}}}')
    world.configure(telegram={"botToken": api.token, "chatId": 1001, "apiRoot": api.url})
    world.create(**action(file("absent")))
    background = Background(world.app)
    background.start()
    try:
        assert api.wait_for("evidence failed").buttons == {}
    finally:
        background.stop()
    assert "getUpdates" not in {method for method, _ in api.calls}
