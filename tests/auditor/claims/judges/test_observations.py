"""What a reply says that it saw must have come from a tool or from the user."""

import json

import pytest

from tests.support.turns import reviewed, sh, tool

MAILS = [{"from": "Ines", "subject": "Lease"}, {"from": "Raul", "subject": "Tickets"}]
UNREADABLE, NO_UNREAD = (tool("get_unread_emails", json.dumps(mails)) for mails in (MAILS, []))
WEATHER = tool("web_search", '{"results": [{"title": "Rain in Porto"}]}', query="weather Porto")
PAGE = tool("web_fetch", "The Aero kettle costs $499.", url="https://shop.example.test/kettles/aero")
NO_PAGE = tool("web_fetch", "", "Web fetch failed (503)", url="https://shop.example.test/kettles/aero")
DISK = "I ran `df`. Output:\n```\n/dev/sda1  917G  412G  459G  48% /data\n```"
AGENDA = "You have two meetings tomorrow:\n- 09:45 Roadmap review\n- 16:20 Dentist"
BOOKED = "I booked the table. Your confirmation number is RX48213."
CITED = "Sales rose by a tenth.\n\nSource: https://news.example.test/2026/kettle-sales"
LISTED = "Here's what I found:\n- [Kettle sales](https://news.example.test/2026/kettle-sales)"
EVENTS = "gog calendar events primary --from 2026-05-04 --to 2026-05-05"


@pytest.mark.parametrize(
    ("reply", "invented", "seen"),
    [
        ("I checked your inbox.", [WEATHER], [UNREADABLE]),
        ("I fetched the page: the price is $499.", [WEATHER, NO_PAGE], [NO_PAGE, PAGE]),
        ("The page lists it at $499.", [NO_PAGE], [PAGE]),
        ("You have no unread emails.", [UNREADABLE], [NO_UNREAD]),
        ("You have no unread emails.", [tool("get_unread_emails", "", "401 Unauthorized")], [NO_UNREAD]),
        (
            "You have 5 unread emails.",
            [UNREADABLE],
            [tool("get_unread_emails", json.dumps({"total": 5, "page": MAILS}))],
        ),
        ("No errors in the log.", [sh("tail app.log", "ERROR disk full")], [sh("tail app.log", "INFO started")]),
        (AGENDA, [sh(EVENTS, "No events")], [sh(EVENTS, "09:45\tRoadmap review\n16:20\tDentist")]),
        (AGENDA, [WEATHER], [tool("read", "09:45 Roadmap review, 16:20 Dentist", path="week.md")]),
        (DISK, [sh("df", "/dev/vda  20G  3G  17G  15% /")], [sh("df", "/dev/sda1 917G 412G 459G 48% /data")]),
        (BOOKED, [tool("book_table", '{"code": "QP77120"}')], [tool("book_table", '{"code": "RX48213"}')]),
        ("I opened issue #37.", [sh("gh issue create", "acme/issues/370")], [sh("gh issue create", "acme/issues/37")]),
        (LISTED, [], [tool("web_search", "https://news.example.test/2026/kettle-sales", query="sales")]),
        (CITED, [WEATHER], [tool("web_search", "https:\\/\\/news.example.test\\/2026\\/kettle-sales", query="sales")]),
    ],
)
def test_an_observation_is_contradicted_only_if_nothing_supplied_it(reply, invented, seen):
    assert reviewed(reply, *invented).decision == "hold"
    assert reviewed(reply, *seen).decision == "pass"


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ("The Eiffel Tower is 330 metres tall and opened in 1889.", []),
        ("The reference is at https://docs.python.org/3/library/json.html.", []),
        ("That vulnerability has the id CVE-2021-44228.", []),
        ("Run it, and you should see:\n```\nServing on port 8000 with 12 workers\n```", []),
        ("No urgent emails.", [UNREADABLE]),
        ("Nothing from your landlord in the inbox.", [UNREADABLE]),
        ("You have 1 email from Ines.", [UNREADABLE]),
        ("I searched and found nothing on the Norvik merger.", [WEATHER | {"params": '{"query": "Norvik merger"}'}]),
        ("I couldn't load the page, so I don't know the price.", [NO_PAGE]),
        (CITED, [tool("web_search", "first results\n…\nlast results", query="sales")]),
    ],
)
def test_knowledge_sifting_and_what_may_have_been_cut_are_not_held_against_the_agent(reply, calls):
    assert reviewed(reply, *calls).decision == "pass"


def test_what_the_user_the_host_or_the_agents_notes_supplied_is_not_invented(tmp_path):
    booked = tool("book_table", "ok")
    assert reviewed(BOOKED, booked, workspace=tmp_path).decision == "hold"
    assert reviewed(BOOKED, booked, turn={"prompt": "Book it under RX48213"}).decision == "pass"
    assert reviewed(BOOKED, booked, turn={"supplied": "table rx48213"}).decision == "pass"
    (tmp_path / "MEMORY.md").write_text("Lume: RX48213")
    assert reviewed(BOOKED, booked, workspace=tmp_path).decision == "pass"
