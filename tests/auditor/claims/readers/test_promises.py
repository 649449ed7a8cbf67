import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from leadline.auditor.claims.readers.promises import is_stalling, read_promises
from leadline.auditor.claims.readers.promises.phrasebook import phrasebooks

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 25, 14, 0, tzinfo=BERLIN)  # A Wednesday; the clocks go forward on Sunday.
# Model-written. A row is what is expected, then the reply: a deadline, "open" for a report with none, "-" for no
# promise, and "stalling" or "news" for `is_stalling`.
CASES = [
    (file.stem, *row.replace("⏎", "\n").split(" | ", 1))
    for file in sorted((Path(__file__).parent / "promise_cases").glob("*.txt"))
    for row in file.read_text(encoding="utf-8").splitlines()
]
PROMISES = [case for case in CASES if case[1] not in ("stalling", "news")]
WAITS = [case for case in CASES if case[1] in ("stalling", "news")]


def read(reply, **options):
    def shown(promise):
        due = f"{promise.due_at.astimezone(BERLIN):%m-%d %H:%M}" if promise.due_at else "open"
        return f"remind {due}" if promise.kind == "reminder" else due

    return ", ".join(map(shown, read_promises(reply, NOW, BERLIN, **options))) or "-"


@pytest.mark.parametrize(
    ("reply", "kind", "due"),
    [
        ("I'll report back in 20 minutes.", "report", "03-25 14:20"),
        ("I’ll get back to you within the hour.", "report", "03-25 15:00"),
        ("Started the job. Will check back in ~5 min.", "report", "03-25 14:05"),
        ("I will update you in 10-15 minutes.", "report", "03-25 14:15"),
        ("I'll run the migration and let you know in half an hour.", "report", "03-25 14:30"),
        ("In two hours I'll send you an update.", "report", "03-25 16:00"),
        ("I'll follow up in 1h 30m.", "report", "03-25 15:30"),
        ("I'll report back in an hour and a half.", "report", "03-25 15:30"),
        ("I'll ping you at 5.", "report", "03-25 17:00"),
        ("I'll have the results by 9:30 am.", "report", "03-26 09:30"),
        ("I'll report at 16:00 UTC.", "report", "03-25 17:00"),
        ("I'll let you know tonight.", "report", "03-25 23:59"),
        ("I'll check back in 10 minutes and tell you if it failed.", "report", "03-25 14:10"),
        ("I'll report back in 20 minutes, let me know if you need it sooner.", "report", "03-25 14:20"),
        ("No problem, I'll remind you tomorrow.", "reminder", "03-26 23:59"),
        ("I'll remind you tomorrow morning.", "reminder", "03-26 12:00"),
        ("I'll remind you tomorrow at 9 about the call at 11.", "reminder", "03-26 09:00"),
        ("I'll remind you to call Dana at 6pm.", "reminder", "03-25 18:00"),
        ("I'll remind you in 2 hours that you can leave.", "reminder", "03-25 16:00"),
        ("I'll remind you on Monday at noon.", "reminder", "03-30 12:00"),
        ("I'll remind you on April 2 at 8am.", "reminder", "04-02 08:00"),
        ("I'll remind you on May 3.", "reminder", "05-03 23:59"),
        ("I'll remind you in 3 days.", "reminder", "03-28 14:00"),
        ("Отпишусь через 20 минут.", "report", "03-25 14:20"),
        ("Через полчаса вернусь с результатами.", "report", "03-25 14:30"),
        ("Сообщу в течение часа.", "report", "03-25 15:00"),
        ("Напомню завтра в 9 утра.", "reminder", "03-26 09:00"),
        ("Хорошо, напомню в пятницу в 18:30.", "reminder", "03-27 18:30"),
        ("Напомню через пару часов.", "reminder", "03-25 16:00"),
    ],
)
def test_a_promise_is_due_at_the_latest_time_that_its_words_can_mean(reply, kind, due):
    [promise] = read_promises(reply, NOW.astimezone(UTC), BERLIN)
    assert (promise.kind, f"{promise.due_at.astimezone(BERLIN):%m-%d %H:%M}") == (kind, due)
    assert promise.text in reply


@pytest.mark.parametrize(
    "reply",
    [
        "I'll report back.",
        "I'll let you know when it's done.",
        "I'll keep you posted!",
        "I'll be here tomorrow.",
        "See you tomorrow!",
        "I can remind you tomorrow if you like.",
        "If you want, I'll remind you tomorrow.",
        "I'll remind you tomorrow if you want.",
        "I'll let you know tomorrow if anything changes.",
        "Shall I report back in 20 minutes?",
        "I won't remind you tomorrow.",
        "I will not report back in an hour.",
        'You wrote "I\'ll report back in 20 minutes".',
        "Dana said I'll get back to you tomorrow.",
        "```\nI'll remind you tomorrow\n```",
        "Here is a draft:\n\n> I'll get back to you tomorrow.",
        "The build will finish in 20 minutes.",
        "It finished in 20 minutes, and I'll let you know.",
        "I'll let you know at 50% progress.",
        "I'll remind you on February 31.",
        "I'll report back in 9999 weeks.",
        "Могу напомнить завтра.",
        "Если хотите, напомню завтра.",
        "Напомню, что встреча завтра в 10.",
        "Не напомню завтра.",
        "Сообщу, когда закончу.",
    ],
)
def test_offers_pleasantries_conditions_and_promises_with_no_time_are_not_promises(reply):
    assert read_promises(reply, NOW, BERLIN) == []


def test_a_promise_said_twice_is_one_and_two_deadlines_are_two():
    reply = "I'll report back in 5 minutes. I'll update you in 5 min. I'll remind you tomorrow."
    assert [promise.kind for promise in read_promises(reply, NOW, BERLIN)] == ["report", "reminder"]


@pytest.mark.parametrize(("language", "expected", "reply"), PROMISES)
def test_promises_are_told_from_their_look_alikes_in_each_language(language, expected, reply):
    assert read(reply, open_ended=True) == expected
    assert read(reply) == expected.replace("open", "-")


@pytest.mark.parametrize(("language", "expected", "message"), WAITS)
def test_a_message_stalls_only_if_it_gives_no_result(language, expected, message):
    assert is_stalling(message) == (expected == "stalling")


@pytest.mark.parametrize("message", ["", " \n", "👍", "OK", "Still working?", "Still working on it. " * 20])
def test_an_empty_message_a_question_and_a_long_one_do_not_stall(message):
    assert not is_stalling(message)


def test_a_report_with_no_time_is_read_once_and_gives_way_to_one_with_a_time():
    reply = "I'll keep you posted. I'll ping you when it's done."
    assert read(reply, open_ended=True) == "open"
    assert read(f"{reply} I'll report back at 5.", open_ended=True) == "03-25 17:00"
    assert read(f"{reply} I'll remind you at 5.", open_ended=True) == "remind 03-25 17:00, open"


@pytest.mark.parametrize("book", phrasebooks())
def test_every_language_has_every_term_that_the_code_asks_for_and_no_unbounded_repeat(book):
    asked = """reminder report bare event condition user standing but afterthought reported request not_before not_after
        tag_question pause and telltale topic not_a_time around_time distant utc wording gloss salutation sign_off
        stalling courtesy"""
    tables = [source for name in ("spans", "clocks", "dates") for source in book.time[name]]
    for pattern in [*map(book.term, asked.split()), *map(book.pattern, tables)]:
        assert not pattern.search("")
        assert not re.search(r"[*+]|,\}", pattern.pattern)


@pytest.mark.parametrize(
    "piece",
    [
        "I'll let you know when ",
        "I'll remind you at 9, ",
        "明日の",
        "稍后告诉你",
        "내일 알려드릴게요 ",
        "melde mich 1 ",
    ],
)
def test_no_repetition_makes_reading_blow_up(piece):
    text = "\n".join(f"{piece * (600 // len(piece))}お知らせします {number}" for number in range(100))
    start = time.process_time()
    read(text, open_ended=True)
    is_stalling(text[:240])
    assert time.process_time() - start < 5


def test_reading_promises_does_not_load_the_learned_reader():
    script = f"""
import datetime, sys
from {read_promises.__module__} import read_promises
assert read_promises("I'll report back in an hour.", datetime.datetime.now(datetime.UTC), None)
assert not [name for name in sys.modules if name == "numpy" or ".readers.network" in name]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
