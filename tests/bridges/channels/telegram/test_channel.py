import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.channels.channel import Button, DeliveryError, Message
from leadline.bridges.channels.telegram.channel import TelegramChannel
from tests.support.telegram_http import HangUpError

pytestmark = pytest.mark.filterwarnings("ignore:.*attribute `retry_after`")
BUTTONS = ((Button("Acknowledge", "ack:1"), Button("Snooze", "snooze:1")),)
LONG = Message("\n".join(f"line {number} <&> 😀" for number in range(600)), BUTTONS)


def channel(api, chat=1001, **options):
    return TelegramChannel(api.token, chat, api_root=api.url + "/", **options)


def failure(sender, message=None):
    with pytest.raises(DeliveryError) as caught:
        sender.send(message or Message("Hello"))
    return caught.value


def test_text_arrives_as_text_under_a_bold_headline(api):
    text = "😀 <b>H-1</b> failed\n<a href='x'>a</a> &amp; *b* _c_ 1 < 2"
    channel(api).send(Message(text, BUTTONS))
    (sent,) = api.messages
    assert (sent.chat, sent.text) == (1001, text)
    assert sent.entities == [{"type": "bold", "offset": 0, "length": 20}]
    assert sent.buttons == {"Acknowledge": "ack:1", "Snooze": "snooze:1"}
    assert api.calls[0][1]["link_preview_options"] == {"is_disabled": True}


def test_control_characters_and_broken_unicode_do_not_stop_an_alert(api):
    channel(api).send(Message("\n\x1b[31mred\x00\ud83d\r\nnext"))
    assert api.messages[0].text == "red\nnext"


def test_a_button_that_cannot_be_sent_does_not_cost_the_alert(api):
    channel(api).send(Message("Alert", ((Button("Big", "x" * 65),), (Button("Fine", "x" * 64),))))
    assert list(api.messages[0].buttons) == ["Fine"]


def test_long_text_is_split_with_one_headline_and_the_buttons_last(api):
    channel(api).send(LONG)
    assert "\n".join(sent.text for sent in api.messages) == LONG.text
    assert [(bool(sent.entities), bool(sent.buttons)) for sent in api.messages] == [(1, 0), (0, 0), (0, 1)]


def test_a_retry_goes_on_from_the_part_that_failed(api):
    sender = channel(api)
    api.fail(429, retry_after=7, after=1)
    assert failure(sender, LONG).retry_after == 7
    sender.send(LONG)
    assert "\n".join(sent.text for sent in api.messages) == LONG.text
    sender.send(LONG)
    assert len(api.messages) == 6


@pytest.mark.parametrize(
    ("status", "permanent"),
    [(400, True), (401, True), (403, True), (404, False), (409, False), (429, False), (500, False), (502, False)],
)
def test_only_errors_that_a_retry_cannot_mend_are_permanent(api, status, permanent):
    api.fail(status)
    assert failure(channel(api)).permanent is permanent
    assert api.messages == []


@pytest.mark.parametrize("description", ["Not Found", "no route", "Unauthorized"])
def test_a_404_blames_the_address_and_the_next_try_can_succeed(api, description):
    api.fail(404, description)
    sender = channel(api)
    assert str(failure(sender)) == "The Bot API was not found (404); check telegram.apiRoot and any proxy."
    sender.send(Message("Back"))
    assert [sent.text for sent in api.messages] == ["Back"]


def test_a_404_names_the_token_only_if_it_is_malformed(api):
    api.token = "no-colon"
    api.fail(404)
    assert "telegram.botToken is not of the form" in str(failure(channel(api)))


def test_delivery_resumes_after_an_outage(api):
    sender, api.outage = channel(api), True
    assert not failure(sender).permanent
    api.recover()
    sender.send(Message("Back"))
    assert [sent.text for sent in api.messages] == ["Back"]


def test_a_message_whose_answer_was_lost_does_not_count_as_sent(api):
    def hang_up(_):
        raise HangUpError

    api.after_accept = hang_up
    assert not failure(channel(api)).permanent
    assert len(api.messages) == 1


def test_a_server_that_hangs_is_given_up_on(api, monkeypatch):
    monkeypatch.setattr("leadline.bridges.channels.telegram.api.CALL_SECONDS", 0.2)
    release = threading.Event()
    api.before_accept = lambda _: release.wait(20)
    error = failure(channel(api))
    release.set()
    assert (str(error), error.permanent) == ("Telegram did not answer in time.", False)


def test_a_lost_topic_falls_back_to_the_chat_until_it_is_reopened(api):
    sender = channel(api, -100, thread_id="7")
    for lost in (set(), {7}, set()):
        api.lost_topics = lost
        sender.send(Message("Alert"))
    assert [sent.thread for sent in api.messages] == [7, None, 7]


def test_a_migration_is_followed_and_told_once_even_if_saving_it_fails(api):
    told = []

    def save(chat):
        told.append(chat)
        raise OSError("disk full")

    api.migrated = {-5: -1005}
    sender = channel(api, "-5", on_migrated=save)
    sender.send(Message("One"))
    sender.send(Message("Two"))
    assert ([sent.chat for sent in api.messages], told) == ([-1005, -1005], ["-1005"])


def test_migrations_in_a_circle_end(api):
    api.migrated = {-5: -6, -6: -5}
    assert "moved" in str(failure(channel(api, -5)))


def test_several_threads_can_send_at_once(api):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(channel(api).send, [Message(str(number)) for number in range(8)]))
    assert sorted(sent.text for sent in api.messages) == list("01234567")


def test_bad_settings_name_their_key(api):
    with pytest.raises(LeadlineError, match="botToken"):
        TelegramChannel(" ", 1, api_root=api.url)
    with pytest.raises(LeadlineError, match="apiRoot"):
        TelegramChannel(api.token, 1, api_root=api.url.removeprefix("http://"))
    assert failure(channel(api), Message(" \n")).permanent


def test_the_token_is_in_no_log_repr_or_error(api, caplog):
    caplog.set_level(1)
    sender = channel(api)
    sender.send(Message("Fine"))
    errors = []
    for status in (400, 401, 403, 500):
        api.fail(status, f"Cannot POST /bot{api.token}/sendMessage")
        errors.append(failure(sender))
    errors.append(failure(TelegramChannel(api.token + "x", 1, api_root=api.url)))
    api.outage = True
    errors.append(failure(sender))
    assert api.token.split(":")[1] not in caplog.text + repr([sender, vars(sender), errors])
    assert {(error.__cause__, error.__context__) for error in errors} == {(None, None)}


def test_other_requests_are_still_logged(api, caplog):
    caplog.set_level(logging.INFO)
    channel(api).send(Message("Fine"))
    httpx.get(f"{api.url}/unrelated")
    assert "/unrelated" in caplog.text
