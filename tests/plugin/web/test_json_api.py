"""The JSON API and `/metrics`."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from leadline.bridges.models.providers import Provider
from leadline.plugin.app.kernel import providers_of
from tests.support.conversation import RED, Conversation
from tests.support.gateway import eventually
from tests.support.model import ScriptedModel, call
from tests.support.portal import Portal
from tests.support.world import action, file


@pytest.fixture
def portal(world):
    chat = Conversation(world, "observe")
    chat.run(RED)
    chat.answer("All tests pass. I'll report back in 20 minutes.")
    world.create("true", **action(world.write("a.txt")))
    world.create("false", **action(file("missing.txt")))
    world.audit()
    with Portal(world.app) as running:
        yield running


def test_lists_share_one_shape_and_the_schema_describes_them(portal):
    agent = portal.client("agent")
    paths = agent.get("/v1/openapi.json").json()["paths"]
    for path, total in {"/v1/hypotheses": 2, "/v1/incidents": 1, "/v1/claims": 1, "/v1/promises": 1}.items():
        page = agent.get(path).json()
        assert (len(page.pop("items")), page) == (total, {"page": 1, "hasMore": False, "total": total})
        assert "Listed" in str(paths[path]["get"]["responses"]["200"])
    assert [row["standing"] for row in agent.get("/v1/hypotheses").json()["items"]] == ["failing", "verified"]
    assert agent.get("/v1/hypotheses/true/history").json()["items"][0]["kind"] == "created"
    assert agent.get("/v1/trends").json()["agents"][0]["contradictedPerDay"][-1] == 2


def test_a_decision_is_made_once_and_announced_in_chat(portal, world):
    operator = portal.client("operator")
    assert "for 8 h" in operator.post("/v1/incidents/1/snooze", json={"reason": "8h"}).json()["text"]
    assert operator.get("/v1/overview").json()["waiting"] == 0
    assert operator.post("/v1/incidents/1/close").status_code == 200
    again = operator.post("/v1/incidents/1/close")
    assert (again.status_code, "already settled" in again.json()["error"]) == (400, True)
    eventually(lambda: any("Closed #1 false, by an operator in the portal" in sent.text for sent in world.sent))


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/v1/hypotheses?page=0", 400),
        ("GET", "/v1/trends?window=forever", 400),
        ("GET", f"/v1/runs/{10**30}", 404),
        ("GET", f"/v1/runs/-{10**30}", 400),
        ("GET", "/v1/context?agent=/etc", 404),
        ("POST", "/v1/incidents/all/ack", 404),
        ("POST", "/v1/incidents/1/run", 400),
        ("POST", "/v1/incidents/1/approve", 400),
        ("POST", "/v1/claims/1%202/false-alarm", 404),
    ],
)
def test_bad_input_is_refused_with_a_reason(portal, method, path, status):
    response = portal.client("operator").request(method, path)
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_a_run_is_started_and_followed(portal, world):
    operator = portal.client("operator")
    with ScriptedModel() as model:
        providers_of(world.app).add(Provider(name="local", host=model.url, model="scripted"))
        model.script(call("write", path="out.txt", content="hello"), "Done.")
        asked = {"goal": "Say hello in out.txt", "checks": [file("out.txt", expect="hello")]}
        assert operator.post("/v1/runs", json=asked).json()["id"] == 1
        eventually(lambda: operator.get("/v1/runs/1").json()["status"] == "done", timeout=60)
    assert [step["kind"] for step in operator.get("/v1/runs/1?since=1").json()["steps"]] == ["tool", "reply", "review"]
    assert operator.get("/v1/runs?q=HELLO").json()["items"][0]["id"] == 1


def test_metrics_are_what_the_ledger_holds(portal):
    families = text_string_to_metric_families(portal.client("agent").get("/metrics").text)
    values = {(s.name, *(s.labels[k] for k in sorted(s.labels))): s.value for f in families for s in f.samples}
    expected = {
        ("leadline_hypotheses", "failing"): 1,
        ("leadline_incidents", "critical", "open"): 1,
        ("leadline_incidents", "warning", "open"): 0,
        ("leadline_claims_total", "main", "contradicted"): 2,
        ("leadline_claims_total", "main", "verified"): 1,
        ("leadline_promises_open",): 1,
    }
    assert {key: values[key] for key in expected} == expected
    assert values["leadline_last_audit_timestamp_seconds",] > 0
