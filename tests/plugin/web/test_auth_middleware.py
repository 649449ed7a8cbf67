"""Who gets in. The routes are read off the application, so a new one is tested without being listed."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.routing import iter_route_contexts

from leadline.plugin.hosts.installed import open_app
from leadline.plugin.hosts.openclaw.attachment import Attachment
from leadline.plugin.web.api import create_api, create_portal
from leadline.plugin.web.auth import Tokens
from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.sessions import COOKIE, Sessions
from tests.support.portal import Portal, Visitor
from tests.support.service import Service

pytestmark = pytest.mark.xdist_group("gate")
OPEN = {"/healthz", "/sign-in/{code}"}
# The shim's routes take the agent token, and then believe no sender. Whatever else changes something is an operator's.
SHIM = {"/v1/tool", "/v1/hooks/{name}", "/v1/audit", "/v1/planner", "/v1/press", "/v1/link", "/v1/link/{call_id}"}
# So is every page.
PRIVATE = re.compile(r"/v1/(runs|providers|experience|context)|/(?!v1/|metrics|healthz|sign-in/)")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")) as service:
        yield service.start()


@pytest.fixture
def routes():
    app = open_app()
    return routes_of(create_api(app, Attachment(app), Tokens((), ())))


@pytest.fixture
def visitor(service):
    with Visitor(link_of(service)) as signed_in:
        yield signed_in


def routes_of(api):
    return [(method, route.path) for route in iter_route_contexts(api.routes) for method in route.methods or ()]


def filled(path):
    return re.sub(r"\{\w+\}", "1", path)


def link_of(service):
    return service.address.url + service.client("operator").post("/v1/sign-in-links").json()["path"]


def test_every_route_refuses_a_missing_token_and_half_of_a_session(service, routes, visitor):
    assert {("GET", "/"), ("GET", "/metrics"), ("POST", "/v1/tool"), ("POST", "/runs")} < set(routes)
    nobody, cookie = service.client(), {"cookie": f"{COOKIE}={visitor.cookies[COOKIE]}"}
    for method, path in routes:
        for prefix, headers in (("", {}), ("", cookie), (visitor.base, {}), ("/s/0", cookie), ("/p/0", cookie)):
            if prefix or path not in OPEN:
                assert nobody.request(method, prefix + filled(path), headers=headers).status_code == 401, path


def test_every_operator_route_refuses_the_agent_token(service, routes):
    agent, operator = service.client("agent"), service.client("operator")
    guarded = [(m, p) for m, p in routes if (m not in ("GET", "HEAD") and p not in SHIM) or PRIVATE.match(p)]
    assert {("POST", "/v1/sign-in-links"), ("POST", "/incidents/{number}/{action}")} < set(guarded)
    for method, path in guarded:
        assert agent.request(method, filled(path)).status_code == 403, path
        assert operator.request(method, filled(path)).status_code not in (401, 403, 500), path


def test_the_agent_token_reads_the_rest(service, routes):
    agent = service.client("agent")
    for method, path in routes:
        if method == "GET" and not PRIVATE.match(path) and path not in OPEN:
            assert agent.get(filled(path)).status_code == (404 if "{" in path else 200), path


def test_the_context_pages_on_their_own_are_as_closed(tmp_path):
    site = Site(None, repository=tmp_path)
    with Portal(site) as portal:
        nobody = portal.client()
        closed = [(m, p) for m, p in routes_of(create_portal(site, Tokens((), ()))) if p not in OPEN]
        assert {nobody.request(method, filled(path)).status_code for method, path in closed} == {401}


def test_static_files_are_open_and_lead_nowhere_else(service):
    nobody = service.client()
    assert nobody.get("/static/portal.css").status_code == 200
    for path in ("/static/%2e%2e/site.py", "/static/%2e%2e/v1/status", "/sign-in/%2e%2e/v1/status"):
        assert nobody.get(path).status_code == 404


def test_a_link_works_once_and_its_cookie_stays_under_the_sessions_path(service):
    link, browser = link_of(service), service.client()
    first, second = browser.get(link), browser.get(link, headers={"accept": "text/html"})
    cookie = first.headers["set-cookie"].lower()
    assert all(part in cookie for part in ("httponly", "samesite", f"path={first.headers['location'][:-1]};"))
    assert (second.status_code, "leadline web" in second.text) == (401, True)


def test_links_and_sessions_expire():
    now = [datetime.now(UTC)]
    sessions = Sessions(lambda: now[0])
    early, late = (sessions.link().rpartition("/")[2] for _ in range(2))
    session, _ = sessions.sign_in(early)
    now[0] += timedelta(minutes=10)
    assert (sessions.sign_in(late), sessions.find(session.name, session.cookie)) == (None, session)
    now[0] += timedelta(hours=12)
    assert sessions.find(session.name, session.cookie) is None


def test_signing_out_ends_the_session_on_the_server(service, visitor):
    cookie = {"cookie": f"{COOKIE}=planted; {COOKIE}={visitor.cookies[COOKIE]}"}
    assert service.client().get(visitor.base + "/", headers=cookie).status_code == 200
    assert "not signed in" in visitor.submit("/sign-out")
    assert service.client().get(visitor.base + "/", headers=cookie).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_only_a_loopback_host_and_its_own_origin_are_served(service, headers, status):
    assert service.client("operator").get("/v1/overview", headers=headers).status_code == status


def test_every_form_needs_the_origin_and_the_sessions_own_token(routes, visitor):
    for path in (filled(path) for method, path in routes if method == "POST"):
        assert visitor.post(path, data={"csrf": visitor.csrf}).status_code == 403, path
        for offered in ({}, {"csrf": "wröng"}):
            assert visitor.post(path, data=offered, headers={"origin": visitor.origin}).status_code == 403, path
    assert "The audit has finished" in visitor.submit("/audit")


def test_a_form_cannot_lead_off_the_portal(service):
    for back in ("//elsewhere.example", "/\\elsewhere.example", "https://elsewhere.example", "/\r\nx: y"):
        assert service.client("operator").post("/audit", data={"back": back}).headers["location"] == "/"


def test_pages_and_refusals_carry_the_strict_policy(service, visitor):
    for response in (visitor.get("/"), visitor.get("/nowhere"), service.client().get("/")):
        policy = response.headers["content-security-policy"]
        assert ("default-src 'none'" in policy, "frame-ancestors 'none'" in policy, "unsafe" in policy) == (1, 1, 0)
