"""The one search, and the lists' own."""

import html
import re

import pytest

from leadline.kernel.context.authoring import entries
from leadline.kernel.context.tree import ContextTree
from leadline.plugin.app.experience_access import experience_of
from tests.support.conversation import RED, Conversation
from tests.support.experience import recovery, teach
from tests.support.portal import Portal
from tests.support.world import action, file


def hits(visitor, words):
    page = visitor.get("/search", params={"q": words}).raise_for_status().text
    return [html.unescape(path) for path in re.findall(f'class="strong grow"[^>]* href="{visitor.base}([^"]*)"', page)]


def add_fact(world, **more):
    tree = ContextTree(world.workspace)
    entries.new_feature(tree, "pay", "Payments", "How money is kept.")
    fact = {"id": "PAY-1", "subject": "Money", "predicate": "is kept as", "object": "cents", "kind": "decision"}
    entries.draft_fact(tree, "pay", fact | more, write=True)
    return tree


def test_each_kind_is_found_and_its_link_opens_it(world):
    talk = Conversation(world)
    talk.begin("Wie groß ist die Straße?")
    talk.run(RED)
    talk.answer("The parser works. All tests pass.", revised="All tests pass.")
    world.create("export", falsifier="The walrus stays", kpis=[{"name": "Latency", "current": "3"}])
    world.update("export", **action(description="Rewrote the tokenizer"))
    world.update("export", **action(description="Tidied up"))
    teach(experience_of(world.app), recovery("Build the handbook"))
    world.write("cart.py")
    add_fact(world, src=["cart.py"])
    wanted = {
        "#1": ("/incidents/1", "Incident #1"),
        "r1": ("/conversations/1", "parser"),
        "PARSER works": ("/conversations/1", "parser"),
        "strasse": ("/conversations/1", "Straße"),
        "handbook": ("/experience/records/L-", "handbook"),
        "money cents": ("/context/facts?key=pay%2FPAY-1", "1 fact"),
        "pay-1": ("/context/facts?key=pay%2FPAY-1", "1 fact"),
    } | dict.fromkeys(("walrus", "latency", "tokenizer"), ("/hypotheses/export", "walrus"))
    with Portal(world.app) as portal:
        visitor = portal.visitor()
        for words, (path, shown) in wanted.items():
            first = next(iter(hits(visitor, words)), "/")
            assert (first.startswith(path), shown in visitor.read(first)) == (True, True), words
        for words in ("%", "' OR 1 --", "(?", "9" * 30, "#0", "\0"):
            assert hits(visitor, words) == [], words


@pytest.mark.parametrize(("words", "found"), [("#3 to #5", "543"), ("5-3", "543"), ("#4", "4"), ("W2", "3")])
def test_incidents_are_found_by_number_range_and_word_even_when_closed(world, visitor, words, found):
    for number in range(6):
        world.create(f"w{number}", **action(file("missing.txt")))
        world.audit()
    world.say("close 4")

    assert "".join(re.findall(r'id="incident-(\d+)"', visitor.get("/incidents", params={"q": words}).text)) == found


def test_work_that_was_archived_is_found_by_its_outcome(world, visitor):
    world.create("old")
    world.say("refute old no use")
    world.say("archive old")

    assert "refuted archived old" in visitor.read("/hypotheses?status=refuted")
    assert "All work is archived" in visitor.read("/hypotheses")
    assert "Nothing is recorded yet" not in visitor.read("/")


def test_a_facts_file_opens_at_its_symbol_and_no_other_file_does(world, visitor):
    secret = "ghp_" + "a1B2" * 9
    world.write("cart.py", f'TOKEN = "{secret}"\n\n\ndef total():\n    return 1 < 2\n')
    world.write("other.py", "private")
    add_fact(world, src=["cart.py#total", "https://example.com/a?b=1&c=2", "javascript://%0aalert(1)"])
    page = visitor.get("/context/facts").text
    source = visitor.get("/context/source?key=pay/PAY-1&n=0").text

    assert re.findall(r'href="([a-z]+:[^"]*)"', page) == ["https://example.com/a?b=1&amp;c=2"]
    assert re.findall(r'class="cited" data-line="(\d+)"', source) == ["4", "5"]
    assert ("1 &lt; 2" in source, secret in source) == (True, False)
    for query in ("key=pay/PAY-1&n=1", "key=pay/PAY-1&n=9", "key=other.py"):
        assert visitor.get(f"/context/source?{query}").status_code == 404


def test_a_decision_record_is_rendered_and_can_load_or_link_nothing(world, visitor):
    world.write("cart.py")
    adr = entries.new_adr(tree := add_fact(world, src=["cart.py"]), "Use cents")
    body = "- **bold** `code`\n\n| a |\n|--:|\n| 1 |\n\n![x](http://e.test/x.png) [y](http://e.test) <script>z</script>"
    tree.write(adr.path, f"{adr.content}\n{body}\n")
    page = visitor.get(f"/context/adrs/{adr.path.rpartition('/')[2]}").text.partition('class="prose')[2]

    assert all(tag in page for tag in ("<li><strong>bold</strong>", "<td>1</td>", "&lt;script&gt;"))
    assert not re.search("<img|<a |<script|style=", page)


def test_a_fact_that_another_supersedes_is_marked_wherever_it_shows(world, visitor):
    world.write("cart.py")
    newer = {"id": "PAY-2", "subject": "Sums", "predicate": "are", "object": "decimals", "supersedes": ["PAY-1"]}
    entries.draft_fact(add_fact(world, src=["cart.py"]), "pay", newer | {"src": ["cart.py"]}, write=True)

    for path in ("/search?q=money", "/context/facts?key=pay/PAY-1", "/context/packs/pay"):
        assert "superseded" in visitor.read(path), path
