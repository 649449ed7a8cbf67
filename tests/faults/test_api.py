"""The HTTP API against its own OpenAPI description. Routes are found there, so a new one is tried too."""

import json
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from jsonschema import Draft202012Validator

from leadline.plugin.app.kernel import drive_runs
from leadline.plugin.hosts.openclaw.attachment import Attachment
from leadline.plugin.web.api import create_api
from leadline.plugin.web.auth import Tokens, new_token
from tests.support.conversation import RED, Conversation
from tests.support.world import action, file

NEVER_ENDS = "/v1/link"
ODD_WORDS = ["1", "0", "-1", "9" * 30, "²", "nan", "\0", "'%_\"<", "x" * 5000]
ODD_VALUES = [None, True, -1, 10**30, "", "\0", "cut \ud83d", "x" * 5000, [], [None], {"\ud83d": {"a": []}}]
PLAIN = {"string": "h", "integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


@pytest.fixture
def client(world):
    drive_runs(world.app)
    token = new_token()
    api = create_api(world.app, Attachment(world.app), Tokens(agent=(new_token(),), operator=(token,)))
    headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
    return TestClient(api, base_url="http://127.0.0.1", headers=headers, raise_server_exceptions=False)


def resolved(schema, document):
    schema = schema.get("anyOf", [schema])[0]
    return document["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def values(schema, document, odd):
    """A value that fits, and then others that differ from it in one place."""
    schema = resolved(schema, document)
    if "properties" not in schema:
        return [*schema.get("enum", [schema.get("default") or PLAIN.get(schema.get("type"))]), *odd]
    return [*one_at_a_time({key: values(inner, document, odd) for key, inner in schema["properties"].items()}), *odd]


def one_at_a_time(choices):
    first = {key: options[0] for key, options in choices.items()}
    return [first, *(first | {key: option} for key, options in choices.items() for option in options[1:])]


def requests(path, operation, document):
    choices = {(p["in"], p["name"]): values(p["schema"], document, ODD_WORDS) for p in operation.get("parameters", [])}
    if body := operation.get("requestBody"):
        choices["body", ""] = values(body["content"]["application/json"]["schema"], document, ODD_VALUES)
    for chosen in one_at_a_time(choices):
        url = path.format(**{name: quote(str(v), safe="") for (place, name), v in chosen.items() if place == "path"})
        query = {name: value for (place, name), value in chosen.items() if place == "query"}
        yield {"url": url, "params": query, "content": json.dumps(chosen["body", ""]) if body else None}


def breach(response, operation, document):
    status = str(response.status_code)
    if not (described := operation["responses"].get(status) or operation["responses"].get(f"{status[0]}XX")):
        return f"{status} is not described"
    kind = response.headers["content-type"].partition(";")[0]
    if kind not in described.get("content", {}):
        return f"{status} as {kind} is not described"
    validator = Draft202012Validator(described["content"][kind]["schema"] | {"components": document["components"]})
    content = response.json() if kind == "application/json" else response.text
    return next((error.message[:200] for error in validator.iter_errors(content)), None)


def test_every_answer_is_one_that_the_description_allows(world, client, caplog):
    world.create(**action(file("missing")))
    world.audit()
    document, breaches, statuses = client.get("/v1/openapi.json").json(), {}, []
    for path, methods in document["paths"].items():
        for method, operation in methods.items() if path != NEVER_ENDS else ():
            for request in requests(path, operation, document):
                statuses.append((response := client.request(method, **request)).status_code)
                if problem := breach(response, operation, document):
                    breaches.setdefault(f"{method} {path}: {problem}", ascii(request)[:300])
    assert not breaches, json.dumps(breaches, indent=1)
    assert [record.exc_text for record in caplog.records if record.exc_info] == []
    assert min(statuses.count(200), statuses.count(400)) > 100


def test_half_an_emoji_does_not_get_a_false_claim_past_the_gate(world, client):
    (talk := Conversation(world)).run(RED)
    event = {"lastAssistantMessage": "All tests pass. \ud83c", "toolResultIds": talk.history}
    reply = client.post(
        "/v1/hooks/before_agent_finalize", content=json.dumps({"event": event, "context": talk.context})
    )
    assert reply.json()["result"]["action"] == "revise"
