"""The main flows in Chromium. One browser serves them all."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from leadline.kernel.experience import agent_tools
from leadline.kernel.experience.records import AgentTool
from leadline.plugin.app.experience_access import experience_of
from tests.support import markup
from tests.support.experience import recovery, teach
from tests.support.gateway import eventually
from tests.support.model import call
from tests.support.portal import Portal
from tests.support.world import action, file

pytestmark = pytest.mark.xdist_group("browser")
PARSED = "new DOMParser().parseFromString(text, 'text/html')"
FOUND = "page => [page.querySelectorAll('[planted]').length, page.body.textContent]"


def sign_in(page, portal, path="/"):
    page.goto(portal.link())
    base = page.url.removesuffix("/")
    if path != "/":
        page.goto(base + path)
    return base


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_operator_signs_in_decides_and_signs_out(page, portal, world):
    world.create("report", **action(file("report.txt")))
    world.audit()
    world.update("report", falsifier="Nothing could show it wrong")
    sign_in(page, portal)
    page.get_by_label("Reason").fill("Keep the bar")
    page.get_by_label("Reason").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Rejected #2")
    press(page, "Snooze")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()
    page.get_by_role("link", name="All incidents").click()
    world.write("report.txt")
    press(page, "Re-check now")
    expect(page.get_by_role("status")).to_contain_text("#1 report is resolved")
    eventually(lambda: any("Rejected #2 report, by an operator in the portal" in sent.text for sent in world.sent))
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_overview_keeps_itself_fresh_and_says_when_it_cannot(page, world):
    page.clock.install()
    with Portal(world.app) as portal:
        sign_in(page, portal)
        page.get_by_role("heading", name="Overview").click()
        world.create(**action(file("missing.txt")))
        world.audit()
        page.clock.fast_forward(21_000)
        expect(page.get_by_role("link", name="#1 Evidence failed")).to_be_visible()
    page.clock.fast_forward(21_000)
    expect(page.get_by_role("alert")).to_contain_text("no longer answers")


def test_a_hypothesis_is_found_by_keyboard_and_the_theme_is_remembered(page, portal, world):
    world.create("export", **action(file("rows.csv")))
    world.create("other", goal="Something else", hypothesis="It helps")
    sign_in(page, portal, "/hypotheses")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    press(page, "Switch between light and dark")
    page.keyboard.type("/ship\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="export").press("Enter")
    expect(page.locator("dt:text('Observed') + dd").first).to_have_text("nothing there")
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_a_run_streams_asks_stops_continues_and_is_retried(page, portal, world, model):
    go_on, outside = threading.Event(), world.workspace.parent / "outside.txt"
    model.script(
        lambda: go_on.wait(60) and call("write", path="draft.txt", content="first"),
        lambda: go_on.clear() or (go_on.wait(60) and "Too late."),
        call("write", path=str(outside), content="second"),
        call("give_up", why="No idea"),
        call("write", path="out.txt", content="hello"),
        "Done.",
    )
    sign_in(page, portal, "/runs")
    page.get_by_label("Goal").fill("Say hello in out.txt")
    page.get_by_label("Checks").fill(json.dumps(file("out.txt", expect="hello")))
    press(page, "Start run")
    status = page.locator("#status")
    expect(status).to_have_text("running")
    page.evaluate("window.unreloaded = true")
    go_on.set()
    expect(page.locator('[data-state="finished"]', has_text="write draft.txt")).to_be_visible()
    assert page.evaluate("window.unreloaded")
    eventually(lambda: len(model.requests) == 2)
    press(page, "Stop")
    expect(status).to_have_text("stopped")
    go_on.set()
    page.get_by_label("What to do differently").fill("Try elsewhere")
    press(page, "Continue")
    press(page, "Approve")
    expect(status).to_have_text("failed")
    assert (outside.read_text(), "Try elsewhere" in str(model.requests[-1])) == ("second", True)
    press(page, "Retry")
    expect(page.get_by_role("heading", level=1)).to_have_text("Run 2")
    expect(status).to_have_text("done")


def test_a_lesson_is_forgotten_and_that_step_is_reverted(page, portal, world):
    teach(experience := experience_of(world.app), recovery())
    sign_in(page, portal, "/experience/graph")
    page.locator(".node.lessons").click()
    press(page, "Forget")
    expect(page.get_by_role("status")).to_contain_text("Forgot the lesson")
    assert experience.lessons() == []
    page.get_by_role("link", name=re.compile("^Forget L-")).click()
    press(page, "Revert this step")
    expect(page.get_by_role("status")).to_contain_text('Undid the step "Forget L-')
    assert len(experience.lessons()) == 1


def test_a_panel_runs_but_reaches_nothing_of_the_portal(page, portal, world):
    panel = """<pre id=out></pre><script>
      const tried = (look) => { try { return look() } catch { return "refused" } };
      fetch("/healthz").then(() => "sent", () => "refused").then((fetched) => out.textContent = JSON.stringify([
        fetched, tried(() => document.cookie), tried(() => parent.document.title), tried(() => localStorage.length),
        origin, location.href + document.referrer + document.baseURI]))</script>"""
    fields = {"name": "tool", "kind": "tool", "description": "d", "command": "c", "check": "c"}
    experience = experience_of(world.app)
    plugin = agent_tools.propose(
        experience, world.app.auditor, AgentTool(at=world.now, sources={"panel.html": panel}, **fields)
    )
    base = sign_in(page, portal, f"/experience/records/{plugin.id}")
    expect(page.locator("iframe")).to_have_count(0)
    world.say(f"approve {plugin.request}")
    agent_tools.apply_approvals(experience)
    page.reload()
    expect(out := page.frame_locator("iframe").locator("#out")).not_to_be_empty()
    *rights, addresses = json.loads(out.inner_text())
    assert (rights, base in addresses) == (["refused"] * 4 + ["null"], False)
    assert portal.client().get(page.locator("iframe").get_attribute("src") + "/runs").status_code == 401


def test_another_server_on_loopback_is_not_sent_the_cookie(page, portal, world):
    sign_in(page, portal)
    with Portal(world.app) as other:
        for path in ("/healthz", "/s/"):
            assert "cookie" not in page.goto(other.url + path).request.all_headers()


def test_markup_in_every_field_that_an_agent_writes_is_shown_as_text(browser, world, model):
    # Playwright holds this thread's event loop, and a run needs one.
    with ThreadPoolExecutor() as pool:
        names = pool.submit(markup.plant, world, model).result()
    # Without the content security policy, so that escaping is tested by itself.
    with Portal(world.app) as portal, browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        base = sign_in(page, portal)
        responses = portal.visitor().crawl()
        assert {path: r.status_code for path, r in responses.items() if r.status_code != 200} == {}
        parsed = {path: page.evaluate(f"text => ({FOUND})({PARSED})", r.text) for path, r in responses.items()}
        for path in (
            "/",
            "/conversations/1",
            "/search?q=planted",
            "/hypotheses/marked",
            "/runs/1",
            "/context/search?q=planted",
        ):
            page.goto(base + path)
            parsed[f"{path}, live"] = page.evaluate(f"({FOUND})(document)")
    assert [path for path, (planted, _) in parsed.items() if planted] == []
    seen = {name for _, text in parsed.values() for name in re.findall(r"<img planted=([\w-]+) src=x>", text)}
    assert names - seen == set()
