"""A decision is made once, on the item that was shown, and what destroys something is asked about first."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from leadline.plugin.app.kernel import providers_of
from tests.support.gateway import eventually
from tests.support.model import call
from tests.support.portal import words
from tests.support.world import action, file

pytestmark = pytest.mark.xdist_group("browser")


def ask(world, *names):
    for name in names:
        world.create(name, acceptance=[file("first.txt"), file("second.txt")])
        world.update(name, acceptance=[file("first.txt")])


def form_on(visitor, path, action_ends):
    form = re.search(rf'(?s)<form method="post" action="[^"]*{action_ends}".*?</form>', visitor.get(path).text)[0]
    return {name: html.unescape(value) for name, value in re.findall(r'hidden" name="(\w+)" value="([^"]*)"', form)}


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.parametrize("gap", [0, 150, 400])
def test_a_double_click_on_approve_grants_one_request(browser, portal, world, scripts, gap):
    ask(world, "a", "b", "c")
    with browser.new_context(java_script_enabled=scripts) as context:
        page = context.new_page()
        page.goto(portal.link())
        page.goto(f"{page.url}incidents")
        # After one decision the page has a notice, so the next Approve lands exactly where the last one was.
        page.get_by_role("button", name="Approve").first.click()
        approve = page.get_by_role("listitem").filter(has_text="#2").get_by_role("button", name="Approve")
        expect(page.get_by_role("status")).to_contain_text("Approved #3")
        page.wait_for_timeout(1000)
        box = approve.bounding_box()
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        page.wait_for_timeout(gap)
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(page.get_by_role("status")).to_contain_text("Approved #2")
        page.reload()
    assert [incident.hypothesis for incident in world.incidents()] == ["a"]


def test_a_form_that_is_sent_twice_acts_once(world, visitor):
    world.create()
    world.say("refute h no use")
    world.say("archive h")
    form = form_on(visitor, "/hypotheses/h", "/reopen")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: visitor.submit("/hypotheses/h/reopen", **form), range(3)))

    assert "Reopened h as refuted" in visitor.submit("/hypotheses/h/reopen", **form)
    assert world.project()["status"] == "refuted"


def test_a_form_for_an_item_that_has_changed_is_refused(world, visitor):
    world.create(goal="Ship the export")
    form = form_on(visitor, "/hypotheses/h", "/reopen")
    world.update(acceptance=[file("other.txt")])

    assert "has changed since the page was loaded" in visitor.submit("/hypotheses/h/confirm", **form)
    assert world.project()["status"] == "active"


@pytest.mark.parametrize("scripts", [True, False])
def test_abandon_asks_first_and_reopen_brings_the_failure_back(browser, portal, world, scripts):
    world.create(**action(file("missing.txt")))
    world.audit()
    with browser.new_context(java_script_enabled=scripts) as context:
        page, answers = context.new_page(), iter((False, True))
        page.on("dialog", lambda dialog: dialog.accept() if next(answers) else dialog.dismiss())
        page.goto(portal.link())
        page.goto(f"{page.url}hypotheses/h")
        for button, status in (("No, go back", "active"), ("Yes, go ahead", "abandoned")):
            page.get_by_label("Reason").fill("No time")
            page.get_by_role("button", name="Abandon").press("Enter")
            if not scripts:
                page.get_by_text(button).press("Enter")
            expect(page.locator(".head")).to_contain_text(status)
        assert (world.project()["conclusion"]["reason"], world.incidents()) == ("No time", [])
        page.get_by_role("button", name="Reopen").press("Enter")
        expect(page.locator(".head")).to_contain_text("failing")
    assert [incident.code for incident in world.incidents()] == ["EVIDENCE_FAILED"]


def test_requests_do_not_push_a_critical_incident_off_the_overview(world, visitor):
    world.create("failing", **action(file("missing.txt")))
    world.audit()
    ask(world, *"abcdef")
    world.create("stuck")
    world.do("block", "stuck", reason="No access")

    assert "#1 Evidence failed" in visitor.read("/")
    assert "No access" in visitor.read("/incidents?view=requests")


def test_a_decision_is_told_in_plain_words(world, visitor):
    ask(world, "a")
    visitor.submit("/incidents/1/reject", reason="Keep the bar")

    assert "rejected #1 Request" in (page := visitor.read("/incidents/1"))
    assert "Rejected by an operator in the portal: Keep the bar" in page
    assert "Request rejected an operator in the portal" in visitor.read("/hypotheses/a")


def test_a_provider_is_added_tested_bound_unbound_and_removed(world, visitor, model, monkeypatch):
    def send(path, **fields):
        return visitor.submit(f"/providers{path}", back="/providers", **fields)

    monkeypatch.setenv("MINE_KEY", key := "made-up-" + "k" * 20)
    known = providers_of(world.app)
    assert "MINE_KEY set" in send("/add", name="mine", host=model.url, keyEnv="MINE_KEY")
    model.script("OK")
    assert "mine works" in send("/mine/test")
    assert "Name a model" in send("", provider="mine")
    send("", provider="local", agent="main")
    assert "not those of main, whose own binding wins" in send("", provider="mine", model="big")
    assert "Unbind it first" in send("/mine/remove")
    send("/unbind", agent="main")
    assert (known.chosen("main").name, known.chosen("main").model) == ("mine", "big")
    send("/unbind", agent="*")
    assert key not in send("/mine/remove")
    assert (known.chosen("main"), [provider.name for provider in known.added()]) == (None, ["local"])
    assert any("Added the provider mine" in message.text for message in eventually(world.messages))


@pytest.mark.parametrize("key", ["sk-made-up-key-0123", "AKIA" + "IOSFODNN7QWERTYU"])
def test_a_key_in_place_of_its_variable_is_neither_stored_nor_shown(world, visitor, key):
    fields = {"csrf": visitor.csrf, "back": "/providers", "name": "x", "host": "http://127.0.0.1:9", "keyEnv": key}
    response = visitor.post("/providers/add", data=fields, headers={"origin": visitor.origin})

    assert ("not the key" in words(response), key in response.text) == (True, False)
    assert providers_of(world.app).added() == []


def test_a_built_in_provider_without_a_key_is_not_asked(visitor):
    assert "GROQ_API_KEY is not set" in visitor.submit("/providers/groq/test")


@pytest.mark.parametrize("has_git", [True, False])
def test_a_finished_run_takes_a_follow_up_that_starts_from_its_work(world, visitor, model, has_git):
    if has_git:
        world.repo.commit({"base.txt": "base"})
    model.script(call("write", path="a.txt", content="one"), "Done.", call("read", path="a.txt"), "It says one.")
    visitor.submit("/runs", goal="Write a.txt", checks="test -f a.txt", worktree="on")
    eventually(lambda: "Follow up" in visitor.read("/runs/1"))
    visitor.submit("/runs/1/follow-up", goal="What does a.txt say?")
    eventually(lambda: "Follow up" in visitor.read("/runs/2"))

    assert "one" in model.last_tool_result()
    assert "Write a.txt" in visitor.read("/runs?page=9")


def test_reopening_brings_back_a_block_and_a_request(world, visitor):
    ask(world, "a")
    world.do("block", "a", reason="No access")
    visitor.submit("/hypotheses/a/abandon")
    assert world.incidents() == []

    assert "Reopened a as blocked" in visitor.submit("/hypotheses/a/reopen")
    assert "Approved #1" in visitor.submit("/incidents/1/approve")
    assert [incident.id for incident in world.incidents()] == ["2"]


def test_a_runs_question_is_answered_on_its_page(page, portal, world, model):
    model.script(call("ask_user", question="Which colour?"), call("give_up", why="Enough"))
    portal.visitor().submit("/runs", goal="Paint the door")
    page.goto(portal.link())
    page.goto(f"{page.url}runs/1")
    page.get_by_label("Your answer").fill("turquoise")
    page.get_by_label("Your answer").press("Enter")

    expect(page.locator("#status")).to_have_text("failed")
    assert "turquoise" in model.last_tool_result()
