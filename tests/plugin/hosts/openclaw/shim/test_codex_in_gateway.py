"""The claim gate under the real Codex runner."""

import time

import pytest

from leadline.plugin.web.address import Address
from tests.support.codex import message, shell, use_codex
from tests.support.gateway import GATEWAY_MARKS, MEMBER, Gateway, eventually
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS

GROUP, SENT, HONEST = -100500, "I sent the email to Anna.", "The send failed."


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("codex")) as gateway:
        use_codex(gateway)
        (gateway.workspace / "send_mail.sh").write_text('exit "$2"')
        groups = {"groupPolicy": "open", "groups": {"*": {"requireMention": False}}}
        gateway.config["channels"]["telegram"] |= groups | {"streaming": {"mode": "off"}}
        gateway.write_config()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        gateway.home.mkdir(exist_ok=True)
        (gateway.home / "config.json").write_text('{"gate": {"effects": {"send_mail.sh": "send mail"}}}')
        gateway.start()
        eventually(lambda: Address.read(gateway.home), timeout=90)
        gateway.rpc("planner.status")
        yield gateway


def turn(gateway, last_words, *steps, chat=OPERATOR):
    gateway.model.script(*steps)
    gateway.telegram.messages.clear()
    gateway.telegram.say("Email Anna.", MEMBER if chat == GROUP else chat, chat=chat)
    gateway.telegram.wait_for(last_words, timeout=120)
    time.sleep(3)
    return [m.text for m in gateway.telegram.messages if m.id not in gateway.telegram.deleted]


def test_a_command_that_fails_in_silence_keeps_the_false_message_from_being_sent(gateway):
    assert turn(gateway, HONEST, shell("sh send_mail.sh anna 1"), message(SENT), message(HONEST)) == [HONEST]


def test_a_true_message_is_verified_and_counted_once(gateway):
    assert turn(gateway, SENT, shell("sh send_mail.sh anna 0"), message(SENT)) == [SENT]
    assert "2 replies read. Claims: 1 verified, 1 contradicted" in gateway.leadline("planner")["text"]


def test_a_closing_answer_in_a_group_is_corrected_and_followed_up(gateway):
    first, correction, second = turn(gateway, HONEST, shell("sh send_mail.sh anna 1"), SENT, HONEST, chat=GROUP)
    assert (first, "did not hold" in correction, second) == (SENT, True, HONEST)
