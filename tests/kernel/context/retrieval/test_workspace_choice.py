import json

import pytest

FILE = "docs/context/workspaces.json"
WORKSPACES = [
    {"slug": "web", "title": "Storefront", "paths": ["./src/auth/**"], "routes": ["auth"], "aliases": ["portal"]},
    {"slug": "pay", "title": "Ledger", "paths": ["src/billing/**", "src/*/login.py"], "routes": ["billing"]},
]


def register(shop, mode="require-when-ambiguous"):
    workspaces = [WORKSPACES[0] | {"depends_on": ["pay"]}, WORKSPACES[1]]
    shop.write({FILE: json.dumps({"version": 1, "selection": {"mode": mode}, "workspaces": workspaces})})


@pytest.mark.parametrize(
    ("mode", "flags", "expected"),
    [
        ("off", {"workspace": "web"}, ("disabled", "none", None)),
        ("hint", {"workspace": "pay", "paths": "src/auth/a.py"}, ("selected", "explicit", "pay")),
        ("hint", {"paths": "src/auth", "task": "ledger"}, ("selected", "path", "web")),
        ("hint", {"paths": "src/auth/login.py"}, ("ambiguous", "path", None)),
        ("hint", {"paths": "src/a/b/login.py"}, ("none", "none", None)),
        ("hint", {"task": "portal and ledger"}, ("selected", "task", "pay")),
        ("require-when-ambiguous", {"task": "portal and ledger"}, ("ambiguous", "task", None)),
        ("require-when-ambiguous", {"task": "the webapp"}, ("selected", "task", "web")),
        ("require-when-ambiguous", {"task": "tidy src"}, ("none", "none", None)),
    ],
)
def test_the_decision_follows_flag_then_paths_then_task(shop, mode, flags, expected):
    register(shop, mode)
    decision = shop.json("workspace infer", **flags)["decision"]
    assert (decision["status"], decision["source"], decision.get("workspace")) == expected


def test_an_ambiguous_resume_shows_no_facts_and_says_what_to_do(shop):
    register(shop)
    document = shop.json("resume", task="passwords", paths="src/auth/login.py")
    assert document["workspace_decision"]["candidates"] == ["pay", "web"]
    assert "context_preview" not in document and document["execution_contract"]["edit_scope"] == []
    assert "--workspace" in shop.run("resume", task="passwords", paths="src/auth/login.py").out


def test_a_required_workspace_is_asked_for_but_resume_carries_on(shop):
    register(shop, "require")
    assert "required_action" in shop.json("resume", task="inactivity")["workspace_decision"]
    assert shop.shown("inactivity") == ["A1"]


def test_a_workspace_and_its_dependencies_are_boosted(shop):
    register(shop)
    routes = shop.json("route", task="refunds", workspace="web")["routes"]
    assert [(route["slug"], route["score"] // 50) for route in routes] == [("auth", 2), ("billing", 1)]
    assert shop.json("route", task="x", workspace="nope", code=1)["options"] == ["web", "pay"]
    assert [each["slug"] for each in shop.json("workspace list")["workspaces"]] == ["web", "pay"]


def test_a_broken_registry_does_not_stop_retrieval(shop):
    shop.write({FILE: "{"})
    assert shop.shown("inactivity") == ["A1"]
