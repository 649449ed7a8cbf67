"""The API of one real service, with the test in the shim's place."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from leadline.plugin.web.auth import MAX_BODY_BYTES
from tests.support.gateway import eventually
from tests.support.service import Service

pytestmark = pytest.mark.xdist_group("service")
OPERATOR = {"channel": "telegram", "id": 1001}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    config = {"operators": ["telegram:1001"], "reportChannel": "telegram", "reportTarget": "1001"}
    with Service(tmp_path_factory.mktemp("service"), **config) as service:
        yield service.start()


@pytest.fixture
def agent(service):
    return service.client("agent")


@pytest.fixture
def operator(service):
    return service.client("operator")


@contextlib.contextmanager
def linked(client):
    """Gives the calls that the service makes."""
    with client.stream("POST", "/v1/link") as response:
        assert response.status_code == 200
        yield (line["call"] for line in map(json.loads, response.iter_lines()) if "call" in line)
    eventually(lambda: client.get("/v1/service").json()["shim"] is None)


def record(agent, service, name, evidence, **context):
    action = {"description": "Did it", "result": "done", "evidence": [evidence]}
    params = {"action": "create", "id": name, "data": {"goal": "g", "lastAction": action}}
    return agent.post(
        "/v1/tool", json={"params": params, "context": {"workspaceDir": str(service.folder / "w"), **context}}
    )


def test_every_route_but_healthz_refuses_a_missing_or_wrong_token(service, agent):
    paths = agent.get("/v1/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if path != "/healthz"]
    assert len(routes) >= 10
    nobody = service.client()
    for method, path in routes:
        for headers in ({}, {"authorization": "Bearer"}, {"authorization": "Bearer wröng".encode()}):
            assert nobody.request(method, path, headers=headers).status_code == 401


def test_a_shim_of_another_protocol_is_told_both_versions(agent):
    response = agent.get("/v1/status", headers={"leadline-protocol": "99", "leadline-shim": "9.9.9"})
    assert response.status_code == 409
    assert all(words in response.json()["error"] for words in ("9.9.9", "protocol 1", "leadline setup openclaw"))


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 400), (b'{"params": 3}', 400), (b"[" * 100_000, 400), (b" " * (MAX_BODY_BYTES + 1), 413)],
    ids=["broken", "wrong type", "deep", "large"],
)
def test_a_bad_body_gets_an_error(agent, body, status):
    response = agent.post("/v1/tool", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_a_hook_that_the_service_does_not_know_changes_nothing(agent):
    assert agent.post("/v1/hooks/from_the_future", json={}).json() == {"result": None}


def test_the_command_policy_follows_the_gateways_config_without_a_restart(service, agent):
    (service.folder / "openclaw.json").write_text("{tools: {deny: ['exec']}}")
    assert "tools.deny" in record(agent, service, "denied", {"kind": "command", "value": "test -d ."}).text
    (service.folder / "openclaw.json").write_text("{half written")
    assert "tools.deny" in record(agent, service, "still", {"kind": "command", "value": "test -d ."}).text
    (service.folder / "openclaw.json").unlink()


def test_an_alert_waits_for_the_gateway_and_only_the_operator_token_decides_it(service, agent, operator):
    (service.folder / "w").mkdir()
    record(agent, service, "report", {"kind": "file", "value": "missing.txt"})
    assert agent.post("/v1/audit").json() == {"ok": True}
    with linked(operator) as calls:
        call = next(calls)
        operator.post(f"/v1/link/{call['id']}", json={"result": {}})
    assert (call["params"]["to"], "missing.txt" in call["params"]["payload"]["text"]) == ("1001", True)
    button = call["params"]["payload"]["presentation"]["blocks"][0]["buttons"][0]
    press = {"data": button["action"]["value"].removeprefix("ll:"), "messageText": "Alert", "sender": OPERATOR}
    assert "edit" not in agent.post("/v1/press", json=press).json()
    assert operator.post("/v1/press", json=press).json()["edit"]["text"].startswith("Alert\n\n")


def test_the_agent_token_can_neither_carry_alerts_nor_displace_the_gateway(agent, operator):
    assert agent.post("/v1/send-test").status_code == 403
    with agent.stream("POST", "/v1/link") as untrusted:
        assert "not connected" in operator.post("/v1/send-test").json()["channels"]["telegram"]
        with linked(operator):
            assert all("call" not in json.loads(line) for line in untrusted.iter_lines())
            assert "Another gateway" in agent.post("/v1/link").json()["error"]


def test_a_send_that_the_gateway_fails_or_never_answers_is_not_counted_as_sent(operator):
    with ThreadPoolExecutor() as pool:
        with linked(operator) as calls:
            refused = pool.submit(operator.post, "/v1/send-test")
            operator.post(f"/v1/link/{next(calls)['id']}", json={"error": "400: chat not found"})
            assert "chat not found" in refused.result().text
            dropped = pool.submit(operator.post, "/v1/send-test")
            next(calls)
        assert "went away" in dropped.result().text
