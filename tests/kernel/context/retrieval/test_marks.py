from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup

from tests.plugin.cli.test_web import serving
from tests.support.context import fact
from tests.support.portal import Visitor

MARKS = {"Z0": [], "Z1": ["challenged"], "Z2": ["superseded"], "Z3": ["drifted"], "Z4": ["contradicted"]}


@pytest.fixture
def doubted(shop):
    shop.add(
        "ops",
        fact("Z0", "Zeppelins | dock at | the mast", supersedes="Z2"),
        fact("Z1", "Zeppelins | carry | mail"),
        fact("Z2", "Zeppelins | dock at | the shed"),
        fact("Z3", "Zeppelins | burn | diesel", "src/auth/login.py"),
        fact("Z4", "Zeppelins | hold | helium", evidence={"kind": "file", "value": "src/app.py", "expect": "helium"}),
    )
    shop.commit({}, at=datetime(2026, 2, 1, tzinfo=UTC))
    shop.write({"src/auth/login.py": "FUEL = 'petrol'\n"})
    shop.json("failure record", summary="No post", expected="e", actual="a", challenges="Z1")
    shop.json("validate", code=1)
    return shop


def test_search_marks_the_facts_to_doubt(doubted):
    results = doubted.json("search", query="zeppelins")["results"]
    assert {result["id"]: result["marks"] for result in results} == MARKS


def test_the_search_page_shows_the_same_marks(doubted):
    with serving("context", "review", "--port", "0", cwd=doubted.path) as link, Visitor(link) as visitor:
        page = BeautifulSoup(visitor.get("/context/search?q=zeppelins").text, "html.parser")
    rows = page.select("ul.rows li")
    assert {row.select_one(".end").text: [pill.text for pill in row.select(".pill")[1:]] for row in rows} == MARKS
