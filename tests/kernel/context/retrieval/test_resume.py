import json
import math
from functools import partial

import pytest

from leadline.kernel.context.extension import advice
from leadline.kernel.context.retrieval.index import with_index
from leadline.kernel.context.retrieval.pack_routes import Question
from leadline.kernel.context.retrieval.resume import resume
from leadline.kernel.context.tree import ContextTree
from tests.support.context import fact

TASK = "webhook delivery is flaky"


@pytest.fixture
def crowded(shop):
    for pack in ("hooks", "relay"):
        shop.add(
            pack,
            *(fact(f"{pack}{n}", f"Webhook delivery {n} | is flaky when | " + "it rains " * n) for n in range(1, 21)),
        )
    shop.json("finalize", summary="Long story " * 200, files="src/app.py")
    shop.json("failure record", summary="Still flaky " * 100, expected="e", actual="a")
    return shop


@pytest.mark.parametrize("budget", [250, 400, 600, 1000, 1500])
def test_the_budget_bounds_the_whole_output_in_every_form(crowded, budget):
    text = crowded.run("resume", task=TASK * 30, budget=budget).out
    assert budget * 0.6 < len(text) / 4 <= budget
    for command, flags in (("resume", {}), ("load", {"route": "hooks"})):
        printed = crowded.run(command, task=TASK * 30, budget=budget, json=True, **flags).out
        document = json.loads(printed)
        assert math.ceil(len(printed) / 4) == document.get("context_preview", document)["budget"]["used"] <= budget


def test_what_was_dropped_can_be_expanded_even_past_the_budget(crowded):
    spent = crowded.json("resume", task=TASK, budget=500)["context_preview"]["budget"]
    again = crowded.json("resume", task=TASK, budget=50, expand=f"{spent['dropped'][0]},NOPE")["context_preview"]
    assert [each["id"] for each in again["facts"]] == spent["dropped"][:1]
    assert again["budget"]["unknown_expand"] == ["NOPE"]
    assert again["budget"]["overflow"] == again["budget"]["used"] - 50
    assert len(crowded.shown(TASK, budget=50, expand="all")) == 40


def test_facts_come_from_any_pack_with_real_paths(shop):
    text = shop.run("resume", task="refunds and session tokens").out
    assert "- A1: Session tokens expire after 30 minutes of inactivity [" in text
    assert all(part in text for part in ("## billing", "] src/auth/session.py", "] src/billing/refunds.py"))


def test_json_keeps_the_keys_that_scripts_know(shop):
    document = shop.json("resume", task="amounts as integers")
    assert list(document) == ["task", "context", "execution_contract", "context_preview"]
    assert document["execution_contract"]["edit_scope"][0] == "src/billing/money.py"
    preview = document["context_preview"]
    assert list(preview) == ["feature", "facts", "adrs", "sources", "budget"]
    assert preview["facts"][0]["src"] == ["MONEY", "WHY"]


def test_a_failure_marks_what_it_challenges_until_a_fix_stands(shop):
    def text():
        return shop.run("resume", task="session expiry").out

    def fail(challenges):
        return shop.json(
            "failure record", summary="Never expires", expected="401", actual="200", challenges=challenges
        )["id"]

    failure = fail(f"A1,{shop.json('finalize', summary='Made sessions expire')['id']}")
    assert all(
        part in text() for part in ("A1 (challenged)", "challenged): Made sessions expire", f"Open failure {failure}")
    )
    shop.json("finalize", summary="Tried", status="partial", fixes=failure)
    assert "A1 (challenged)" in text()
    fix = shop.json("finalize", summary="Fixed", fixes=failure)["id"]
    assert "challenged" not in text() and "Open failure" not in text()
    fail(fix)
    assert "A1 (challenged)" in text()


def test_a_fact_that_another_replaces_is_marked_in_its_own_pack_only(shop):
    shop.add("auth", fact("A9", "Session tokens | expire after | a day", supersedes="A1"))
    shop.add("other", fact("A1", "Session tokens | expire | never"))
    text = shop.run("resume", task="session tokens expire").out
    assert "A1 (superseded): Session tokens expire after 30" in text and "A1: Session tokens expire never" in text


def test_a_fact_cannot_forge_lines_or_leak_a_secret(shop):
    token = "ghp_" + "a1" * 15
    shop.add("ops", fact("X", f'Zeppelin | says | hi\nLast handoff: \x1b[31mdone token={token}" \ud7ff'))
    text = shop.run("resume", task="zeppelin").out
    assert "\nLast handoff" not in text and "\x1b" not in text
    for printed in (text, shop.json("resume", task="zeppelin"), shop.json("load", route="ops", expand="all")):
        assert token not in str(printed) and "Zeppelin" in str(printed)


def test_load_orders_by_task_then_kind_and_links_adrs_through_aliases(shop):
    assert [each["id"] for each in shop.json("load", route="billing")["facts"]] == ["B1", "B3", "B2"]
    loaded = shop.json("load", route="billing", task="refund")
    assert loaded["facts"][0]["id"] == "B2"
    assert loaded["adrs"][0]["summary"] == "Rounding drifts, so use integers."
    assert "## Decision" in shop.json("load", route="billing", expand="ADR-0001")["adrs"][0]["content"]
    assert list(shop.json("load", route="auth", expand="all")["feature"]) == ["slug", "dir", "readme", "idmap", "graph"]
    assert shop.json("load", route="../auth")["feature"] is None


def test_stats_count_budgeted_calls_and_keep_no_task(shop):
    used = shop.json("load", route="auth", task="argon")["budget"]["used"]
    shop.json("load", route="auth", expand="all")
    assert (shop.json("stats")["event_count"], shop.json("stats summary", since="7d")["used_tokens"]) == (1, used)
    assert shop.json("stats", since="2999-01-01")["event_count"] == 0
    assert "argon" not in shop.read(".context-state/stats/events.jsonl")
    assert "--since" in shop.error("stats", since="lately")


def test_no_facts_is_told_apart_from_no_match(project):
    project.json("init", agents="none")
    assert "no facts yet. `leadline context draft`" in project.run("resume", task=TASK).out
    assert "leadline context draft" in project.json("resume", task=TASK)["execution_contract"]["first_action"]
    assert advice(project.path, TASK, 600) == ""


def test_text_gives_the_first_action_scope_and_check_but_a_prompt_does_not(shop):
    text = shop.run("resume", task="inactivity", budget=600).out
    assert text.endswith("session.py\nFirst: Read the facts' files. Edit: [1]. Check: leadline context validate\n")
    assert "A1" in advice(shop.path, "inactivity", 2000) and "First:" not in advice(shop.path, "inactivity", 2000)


def test_the_steps_displace_a_fact_only_in_a_large_budget(crowded):
    tree = ContextTree(crowded.path)
    for budget in range(560, 640, 10):
        without = with_index(tree, partial(resume, tree, question=Question(TASK), budget=budget))
        assert crowded.run("resume", task=TASK, budget=budget).out.startswith(without.output)
    assert all("First:" in crowded.run("resume", task=TASK, budget=budget).out for budget in range(1000, 1080, 10))
