from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from leadline.auditor.claims.readers.promises import read_promises

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 25, 14, 0, tzinfo=BERLIN)  # A Wednesday; the clocks go forward on Sunday.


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
