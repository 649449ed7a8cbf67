"""Follows every link and submits every kind of form of the demo, in Chromium at a phone's width."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from fastapi.routing import iter_route_contexts

from leadline.kernel.runs import operations
from leadline.plugin.demo.sample.history import sample_site
from leadline.plugin.web.api import create_portal
from leadline.plugin.web.auth import Tokens
from tests.support.gateway import eventually
from tests.support.portal import Portal

pytestmark = pytest.mark.xdist_group("whole demo")
WIDTH = 360
LOOK = """() => ({
  links: [...document.links].map((a) => [a.href, a.matches(":is(.switch, .tabs, .tools) a, .tile.plain")])
    .concat([...document.querySelectorAll("svg a")].map((a) => [new URL(a.href.baseVal, location).href, false])),
  ids: [...document.querySelectorAll("[id]")].map((it) => it.id),
  forms: [...document.forms].flatMap((form) => {
    const buttons = [...form.querySelectorAll("button:not([hidden])")];
    const action = form.getAttribute("action") ?? location.pathname;
    return (buttons.length ? buttons : [null]).map((button) => [
      form.method, button?.getAttribute("formaction") ?? action, button?.textContent ?? ""]);
  }),
  isEmpty: document.body.matches(":has(.empty):not(:has(.rows > li, tbody tr, article, .timeline > li))"),
  refusal: document.querySelector(".notice.bad, .lone")?.textContent ?? "",
  width: document.documentElement.scrollWidth,
  text: document.body.textContent,
})"""
TYPED = {
    "reason": "Seen by the operator",
    "goal": "What is in this folder?",
    "text": "Exports go out before six.",
    "tool": "./scripts/backup.sh",
    "name": "local",
    "host": "http://127.0.0.1:9/v1",
    "model": "small",
    "keyEnv": "LOCAL_KEY",
}


class Tour:
    def __init__(self, page, portal):
        self.page, self.demo, self.faults, self.looks, self.forms = page, str(portal.site.demo), [], {}, {}
        page.on("console", lambda message: self.faults.extend([(page.url, message.text)] * ("/s/" in page.url)))
        page.set_viewport_size({"width": WIDTH, "height": 740})
        page.goto(portal.link())
        self.base = page.url.removesuffix("/")

    def look(self, status=200):
        """Checks the page that is open, and notes its forms."""
        look, path = self.page.evaluate(LOOK), self.page.url.removeprefix(self.base).partition("#")[0]
        addresses = [path, *(href for href, _ in look["links"]), *(action for _, action, _ in look["forms"])]
        wrong = {
            f"status {status}": status != 200,
            f"refused: {look['refusal']}": look["refusal"],
            "a masked address": any("[secret]" in unquote(address) for address in addresses),
            "the scratch folder's path": self.demo in look["text"],
            "not marked as a demo": "Sample history" not in look["text"] and not path.startswith("/scans/"),
            f"{look['width']} px wide": look["width"] > WIDTH,
        }
        self.faults += [(path, fault) for fault, is_wrong in wrong.items() if is_wrong]
        for method, action, button in look["forms"]:
            self.forms.setdefault((method, kind_of(action), button), []).append((path, action))
        return look

    def follow_every_link(self):
        """A filter or a tab may show nothing. Any other link promises something, and so must not."""
        waiting = [("/", "", False, "")]
        while waiting:
            path, anchor, may_be_empty, source = waiting.pop()
            if path not in self.looks:
                response = self.page.goto(self.base + path) or self.page.reload()
                self.looks[path] = self.look(response.status)
                for href, is_filter in self.looks[path]["links"]:
                    assert href.startswith(self.base), (path, href)
                    waiting.append((*href.removeprefix(self.base).partition("#")[::2], is_filter, path))
            look = self.looks[path]
            if look["isEmpty"] and not may_be_empty and path != source:
                self.faults.append((source, f"leads to nothing at {path}"))
            if anchor not in ("", "cited", *look["ids"]):
                self.faults.append((source, f"leads to no #{anchor} at {path}"))

    def submit_every_form(self):
        """One form of each kind is sent. Sending one can bring others, such as Undo, which are then sent too."""
        sent = {}
        while kind := min((kind for kind in self.forms if kind not in sent), key=order_of, default=None):
            sent[kind] = next(
                (action for path, action in self.forms[kind][::-1] if self.submit(kind, path, action)), None
            )
        return sent

    def submit(self, kind, path, action):
        method, _, button = kind
        self.page.goto(self.base + path)
        if [method, action, button] not in self.page.evaluate(LOOK)["forms"]:
            return False
        if not button:
            self.page.set_viewport_size({"width": 1200, "height": 740})
        place = (
            f'[action="{action}"], :has([formaction="{action}"])'
            if method == "post" or not button
            else ":not([action])"
        )
        form = self.page.locator(f"form:is({place})").first
        form.evaluate("form => form.closest('details')?.setAttribute('open', '')")
        for field in form.locator("input:not([type=hidden], [type=checkbox]), textarea").all():
            name = field.get_attribute("name")
            field.fill(self.word_on_the_page() if name == "q" else TYPED.get(name, ""))
        for choice in form.locator("select[required]").all():
            choice.select_option(index=choice.evaluate("list => list.selectedIndex || 1"))
        with self.page.expect_navigation() as loading:
            form.get_by_text(button, exact=True).last.press("Enter") if button else form.locator("input").press("Enter")
        self.page.set_viewport_size({"width": WIDTH, "height": 740})
        if button != "Sign out" and self.look(loading.value.status)["isEmpty"] and method == "get":
            self.faults.append((path, f"{button} found nothing at {self.page.url}"))
        for listing in {"Declare": ["/effects"], "False alarm": ["/claims?view=contradicted"]}.get(button, ()):
            self.look(self.page.goto(self.base + listing).status)
        return True

    def word_on_the_page(self):
        row = self.page.locator("main :is(blockquote, .rows a.grow, td.wide a, .incident dd)")
        return max(re.findall(r"[A-Za-z]+", row.first.text_content()), key=len) if row.count() else "cents"


def kind_of(action):
    path = re.sub(r"^/s/\w+", "", urlsplit(action).path)
    return re.sub(
        r"^(/experience/(?:records|history)|/(?:hypotheses|incidents|claims|runs|providers|context/packs))/[^/]+(?=/)",
        r"\1/_",
        path,
    )


def order_of(kind):
    """Looking comes first, then stopping the run that waits, and last what takes other forms away."""
    last = ("Retry", "Acknowledge", "Close", "Go back to just after it", "Sign out")
    return kind[0] != "get", kind[2] != "Stop", last.index(kind[2]) if kind[2] in last else -1


@pytest.mark.timeout(900)
def test_every_link_leads_somewhere_and_every_form_works(page):
    with sample_site() as site, Portal(site) as portal:
        tour = Tour(page, portal)
        tour.follow_every_link()
        assert tour.faults == []
        assert "changed since" in tour.looks["/context/packs/checkout"]["text"]
        assert "measured, on target" in tour.looks["/hypotheses/faster-checkout"]["text"]
        assert {path.split("/")[1] for path in tour.looks if path.count("/") == 2} >= {"conversations", "jobs", "scans"}
        sent = tour.submit_every_form()
        eventually(lambda: not operations.find(site.app.driver.kernel, status="running"))
        routes = iter_route_contexts(create_portal(site, Tokens((), ())).routes)
        posts = [
            route.path_regex for route in routes if "POST" in (route.methods or ()) and not route.path.startswith("/v1")
        ]
    assert (tour.faults, [kind for kind, action in sent.items() if not action], site.demo.exists()) == ([], [], False)
    assert [post.pattern for post in posts if not any(post.match(path) for _, path, _ in sent)] == []
