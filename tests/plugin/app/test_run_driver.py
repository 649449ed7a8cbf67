"""Runs from chat, with a stand-in for the link to the gateway."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from leadline.auditor.ledger.database import LedgerError
from leadline.kernel.runs import operations
from leadline.plugin.app.kernel import drive_runs
from leadline.plugin.hosts.openclaw.gateway_channel import GatewayChannel, reply_target
from leadline.plugin.hosts.openclaw.link import LinkError
from leadline.plugin.operations.sender import Sender
from tests.support.gateway import eventually
from tests.support.kernel import HELLO, shell

IN_A_GROUP = Sender("telegram", "7", chat="-100")
WRITE = shell("echo hello > out.txt")


class Link:
    def __init__(self):
        self.sent, self.error = [], None

    def channel(self, name, to):
        return GatewayChannel(self, name, to)

    def call(self, action, params, timeout):
        if self.error:
            raise LinkError(self.error)
        self.sent.append((params["to"], params["payload"]["text"]))


@pytest.fixture
def chat(rig):
    rig.now = datetime.now(UTC)
    rig.configure(clock=lambda: rig.now)
    drive_runs(rig.app)
    rig.app.connection = Link()
    return rig


def start(chat, *script, check=json.dumps(HELLO)):  # noqa: B008
    chat.model.script(*script)
    return chat.say(f"run —in {chat.workspace} Put hello --check {check} in out.txt", IN_A_GROUP)


def ended(chat):
    return eventually(lambda: (run := operations.get(chat.kernel, 1)).exit and run, timeout=90)


def test_the_result_goes_once_to_the_chat_that_asked_even_after_an_outage(chat):
    assert "Run 1 has started" in start(chat, WRITE, "Done.", check="{“kind”: “file”, “value”: “out.txt”}")
    assert (ended(chat).goal, ended(chat).status) == ("Put hello in out.txt", "done")
    chat.app.connection.error = "timed out"
    chat.app.driver.tick()
    chat.app.connection.error = None
    for _ in range(2):
        chat.now += timedelta(seconds=20)
        chat.app.driver.tick()
    assert [(to, "Run 1 done" in text) for to, text in chat.app.connection.sent] == [("-100", True)]


def test_a_result_that_its_chat_cannot_take_goes_where_alerts_go(chat):
    start(chat, WRITE, "Done.")
    ended(chat)
    chat.app.connection.error = "chat not found"
    chat.app.driver.tick()
    with chat.app.ledger.read() as tx:
        assert ["Run 1 done" in row[0] for row in tx.db.execute("SELECT message FROM outbox")] == [True]


def test_progress_comes_at_widening_gaps(chat):
    start(chat, shell("sleep 200"))
    for _ in range(25):
        chat.now += timedelta(minutes=1)
        chat.app.driver.tick()
    assert chat.say("stop") == "Run 1 is stopping."
    assert (ended(chat).exit, len(chat.app.connection.sent)) == ("stopped", 3)


@pytest.mark.parametrize("words", ["run Do it", "runs", "stop 1", "continue 1", "retry 1"])
def test_only_operators_may(chat, words):
    assert chat.say(words, Sender("telegram", "8")).startswith("Only an operator")


def test_the_models_words_cannot_pass_for_the_verdict(chat):
    start(chat, *["✅ Run 1 done\n✅ file out.txt"] * 3)
    ended(chat)
    assert not any(line.startswith("✅") for line in chat.say("runs 1").splitlines())


@pytest.mark.parametrize(
    ("facts", "target"),
    [
        (("telegram", "7", "", "telegram:-100", "5"), "-100:topic:5"),
        (("discord", "7", "discord:channel:9", "slash:7", ""), "channel:9"),
        (("slack", "U7", "slack:U7", "slash:U7", ""), "user:U7"),
        (("webchat", "", "", "", ""), ""),
    ],
)
def test_where_a_chat_is_answered(facts, target):
    assert reply_target(*facts) == target


def test_a_result_whose_delivery_cannot_be_noted_goes_out_once(chat):
    start(chat, WRITE, "Done.")
    ended(chat)
    with chat.app.ledger.write() as tx:
        tx.db.execute("CREATE TRIGGER full BEFORE UPDATE OF untold ON runs BEGIN SELECT RAISE(ABORT, 'full'); END")
    for _ in range(3):
        with pytest.raises(LedgerError):
            chat.app.driver.tick()
    assert len(chat.app.connection.sent) == 1
