"""`leadline web` and `leadline context review`, as real processes."""

import contextlib
import json
import re
import signal
import subprocess
import sys

import httpx

from leadline.kernel.context.authoring import entries
from leadline.kernel.context.tree import ContextTree
from leadline.plugin.web.address import Address
from tests.support.gateway import eventually
from tests.support.portal import Visitor
from tests.support.service import Service

LEADLINE = [sys.executable, "-m", "leadline.plugin.cli"]


@contextlib.contextmanager
def serving(*arguments, **options):
    """Gives the printed link. Ctrl+C must then end it cleanly."""
    with subprocess.Popen([*LEADLINE, *arguments], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://[\w.:/-]+", line)))
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_web_uses_the_running_service_and_opens_a_browser_with_a_link_of_its_own(tmp_path):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho noise; echo "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    with Service(tmp_path) as service:
        service.start()
        printed = subprocess.check_output([*LEADLINE, "web", "--json"], env=service.env | {"BROWSER": str(browser)})
        opened = eventually(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip())
        for link in (json.loads(printed)["url"], opened):
            with Visitor(link) as visitor:
                assert (visitor.origin, "Gateway not connected" in visitor.read("/")) == (service.address.url, True)


def test_without_a_service_it_serves_by_itself_and_leaves_room_for_one(tmp_path, site):
    with Service(tmp_path) as service:
        Address(url=site.url, agent_token="stale").write(service.home)
        with serving("web", "--no-open", "--port", "0", env=service.env) as link, Visitor(link) as visitor:
            assert "schedules no audits" in visitor.read("/")
            assert service.start().client("agent").get("/v1/status").status_code == 200


def test_context_review_needs_no_gateway_and_makes_no_home(tmp_path, private_state):
    entries.new_feature(ContextTree(tmp_path), "billing", "Billing", "Invoices and refunds.")
    with serving("context", "review", "--port", "0", cwd=tmp_path) as link, Visitor(link) as visitor:
        assert "Invoices and refunds." in visitor.first.text
        assert {response.status_code for response in visitor.crawl().values()} == {200}
        assert "Billing" in visitor.read("/context/search?q=refund")
        assert visitor.get("/api/model").json()["summary"]["features"] == 1
        assert httpx.get(f"{visitor.origin}/api/model", trust_env=False).status_code == 401
    assert not (private_state / "leadline").exists()


def test_a_port_that_is_taken_is_refused_by_name(site):
    port = site.url.rstrip("/").rpartition(":")[2]
    done = subprocess.run([*LEADLINE, "web", "--no-open", "--json", "--port", port], capture_output=True, timeout=60)
    assert (done.returncode, f"Cannot listen on port {port}" in json.loads(done.stdout)["error"]) == (2, True)


def test_the_service_loads_no_templates_until_a_page_is_asked_for():
    code = "import sys, leadline.plugin.web.server; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "jinja2",
        "prometheus_client",
        "leadline.kernel.context.export.contents",
        "leadline.kernel.loop.turn",
    }


def test_context_review_shows_what_drifted_and_what_superseded_a_decision(tmp_path, private_state):
    tree = ContextTree(tmp_path)
    tree.write("src/a.py", "TTL = 30\n")
    entries.new_feature(tree, "auth", "Auth", "Sessions.")
    said = {"id": "A1", "subject": "Sessions", "predicate": "last", "object": "a while", "src": ["src/a.py#TTL"]}
    entries.draft_fact(tree, "auth", said, write=True)
    tree.write("src/a.py", "TTL = '<b>'\n")
    older = entries.new_adr(tree, "Old")
    entries.new_adr(tree, "New", supersedes=[older.id])
    with serving("context", "review", "--port", "0", cwd=tmp_path) as link, Visitor(link) as visitor:
        facts = visitor.get("/context/facts").text
        assert "src/a.py#TTL" in facts and "-TTL = 30" in facts and "+TTL = &#39;&lt;b&gt;&#39;" in facts
        for page in ("/context/adrs", "/context/adrs/ADR-0001-old.md"):
            assert 'ADR-0002-new.md">superseded by ADR-0002' in visitor.get(page).text
