import threading

import pytest

from leadline.bridges.channels.channel import Button, Message, PressReply
from leadline.bridges.channels.telegram.bot import CommandBot
from leadline.bridges.channels.telegram.channel import TelegramChannel
from tests.support.telegram import BOT, OPERATOR

pytestmark = pytest.mark.filterwarnings("ignore:.*attribute `retry_after`")


def echo(sender, chat, words):
    return Message(f"{sender} in {chat}: [{words}]")


def acknowledge(sender, name, data):
    if sender != str(OPERATOR):
        return PressReply("Only an operator can do that.")
    return PressReply(f"{data} by <{name}>", decided=True, buttons=((Button("Re-check", "check:1"),),))


@pytest.fixture
def start(api, monkeypatch):
    monkeypatch.setattr("leadline.bridges.channels.telegram.poller.FIRST_PAUSE_SECONDS", 0.005)
    monkeypatch.setattr("leadline.bridges.channels.telegram.poller.POLL_SECONDS", 1)
    monkeypatch.setattr("leadline.bridges.channels.telegram.bot.RETRY_SECONDS", (0.01, 0.01))
    bots = []

    def start(token=None, **callbacks):
        callbacks = {"on_command": echo, "on_press": acknowledge} | callbacks
        bots.append(CommandBot(token or api.token, api_root=api.url, **callbacks))
        bots[-1].start()
        return bots[-1]

    yield start
    for bot in bots:
        bot.stop()


def alert(api, text="H-1 failed\na < b"):
    TelegramChannel(api.token, OPERATOR, api_root=api.url).send(Message(text, ((Button("Acknowledge", "ack:1"),),)))
    return api.messages[-1]


@pytest.mark.parametrize(
    ("said", "words"),
    [("/planner", ""), ("/Planner  show H-1 ", "show H-1"), (f"/planner@{BOT['username'].upper()}\naudit", "audit")],
)
def test_planner_is_answered_in_the_topic_where_it_was_asked(api, start, said, words):
    start()
    api.say(said, chat=-100, thread=7)
    reply = api.wait_for()
    assert (reply.chat, reply.thread, reply.text) == (-100, 7, f"1001 in -100: [{words}]")


def test_other_messages_and_unwanted_senders_get_no_answer(api, start):
    heard = []

    def operators_only(sender, chat, words):
        heard.append(words)
        return Message(words) if sender == str(OPERATOR) else None

    start(on_command=operators_only)
    for text in ("hello", "/planners a", "/planner@another_bot b", "see /planner c"):
        api.say(text)
    api.say("/planner stranger", user=666)
    api.wait_for(lambda: heard)
    api.say("/planner last")
    api.wait_for("last")
    assert (heard, len(api.messages)) == (["stranger", "last"], 1)


@pytest.mark.parametrize(("shared_id", "as_chat"), [(1087968824, -100), (136817688, -200)])
def test_one_who_writes_in_a_chats_name_has_no_user_id_and_is_told_why(api, start, shared_id, as_chat):
    start()
    api.say("/planner ack 1", user=shared_id, chat=-100, as_chat=as_chat)
    answer, note = api.wait_for().text.split("\n\n")
    assert answer == "anonymous in -100: [ack 1]"
    assert "write under your own name" in note


def test_a_decision_is_answered_and_written_on_the_message(api, start):
    api.allowed_updates = ["message"]
    start()
    api.wait_for(lambda: "callback_query" in api.allowed_updates)
    api.press(alert(api), "Acknowledge")
    (edited,) = api.wait_for(lambda: api.edits)
    assert edited.text == "H-1 failed\na < b\n\nack:1 by <User 1001>"
    assert edited.entities == [{"type": "bold", "offset": 0, "length": 10}]
    assert (edited.buttons, api.answers) == ({"Re-check": "check:1"}, ["ack:1 by <User 1001>"])


def test_a_refused_press_changes_nothing(api, start):
    start()
    api.press(message := alert(api), "Acknowledge", user=666)
    assert api.wait_for(lambda: api.answers) == ["Only an operator can do that."]
    assert (api.edits, list(message.buttons)) == ([], ["Acknowledge"])


def test_a_long_notice_on_a_full_message_still_fits(api, start):
    notice = "Done " + "😀" * 150
    start(on_press=lambda *_: PressReply(notice, decided=True))
    api.press(alert(api, "😀" * 2048), "Acknowledge")
    (edited,) = api.wait_for(lambda: api.edits)
    assert edited.text.endswith(f"😀…\n\n{notice}")
    assert (edited.buttons, api.answers) == ({}, ["Done " + "😀" * 97 + "…"])


def test_the_result_of_a_press_is_shown_even_when_its_answer_comes_too_late(api, start):
    api.fail(400, "Bad Request: query is too old", method="answerCallbackQuery", times=None)
    start(on_press=lambda sender, name, data: PressReply(f"Result of {data}", decided=data == "ack:1"))
    api.press(message := alert(api), "Acknowledge")
    api.wait_for("Result of ack:1")
    api.press(message, "check:1")
    assert api.wait_for("Result of check:1") is not message


def test_replies_and_edits_are_retried(api, start):
    api.press(alert(api), "Acknowledge")
    api.fail(500, times=2)
    api.fail(502, method="editMessageText")
    start()
    api.say("/planner again")
    assert api.wait_for("[again]")
    assert api.wait_for(lambda: api.edits)


def test_a_slow_callback_holds_up_neither_others_nor_stopping(api, start):
    release = threading.Event()
    bot = start(on_command=lambda *_: release.wait(30) and None)
    api.say("/planner audit")
    api.press(alert(api), "Acknowledge")
    assert api.wait_for(lambda: api.edits)
    bot.stop()
    assert "telegram-poll" not in [thread.name for thread in threading.enumerate()]
    release.set()


def test_callbacks_that_raise_stop_nothing_and_leak_nothing(api, start, caplog):
    caplog.set_level(1)

    def broken(*_):
        raise RuntimeError(f"broke with {api.token}")

    api.fail(409, method="getUpdates")
    bot = start(on_command=broken, on_press=broken, on_problem=broken)
    for _ in range(6):
        api.say("/planner")
    api.wait_for(lambda: len(api.messages) == 6)
    api.press(alert(api), "Acknowledge")
    assert api.wait_for(lambda: api.answers) == [api.messages[0].text]
    assert "broke with" in caplog.text
    assert api.token.split(":")[1] not in caplog.text + repr(bot)


def test_outages_at_the_start_and_later_are_reported_and_survived(api, start):
    problems, api.outage = [], True
    start(on_problem=problems.append)
    for turn in (1, 2):
        api.outage = True
        api.wait_for(lambda: problems and problems[-1])
        api.say(f"/planner {turn}")
        api.recover()
        api.wait_for(f"[{turn}]")
        api.wait_for(lambda: problems[-1] is None)
    assert (problems.count(None), len(api.messages)) == (2, 2)


def test_one_failed_poll_is_not_worth_a_report(api, start):
    problems = []
    api.fail(502, method="getUpdates")
    start(on_problem=problems.append)
    api.say("/planner")
    api.wait_for()
    assert problems == []


def test_a_conflict_is_reported_once_and_so_is_its_end(api, start):
    problems = []
    api.fail(409, method="getUpdates", times=3)
    start(on_problem=problems.append)
    api.wait_for(lambda: None in problems)
    assert len(problems) == 2
    assert "a bot of its own" in problems[0]
    assert "deleteWebhook" not in dict(api.calls)


def test_a_wrong_token_is_reported(api, start):
    problems = []
    start(token=api.token + "x", on_problem=problems.append)
    assert api.wait_for(lambda: problems) == ["Telegram rejected the bot token; check telegram.botToken."]


def test_a_restart_answers_what_came_meanwhile_and_repeats_nothing(api, start):
    bot = start()
    api.say("/planner one")
    api.wait_for("[one]")
    bot.stop()
    api.say("/planner two")
    bot.start()
    api.wait_for("[two]")
    assert len(api.messages) == 2
