import json

import pytest

from leadline.plugin.cli import run
from tests.support.turns import sh, write

FALSE = {"finalMessage": "All tests pass.", "toolCalls": [sh("pytest | tail", "1 failed, 2 passed in 0.1s")]}


@pytest.fixture
def review_turn(tmp_path, capfd):
    def call(given, *flags):
        (tmp_path / "turn.json").write_text(json.dumps(given))
        code = run(["review-turn", str(tmp_path / "turn.json"), *flags])
        printed = capfd.readouterr().out
        return code, json.loads(printed) if flags else printed

    return call


def test_turns_are_judged_in_order_and_a_hold_exits_with_one(review_turn):
    code, result = review_turn([{"finalMessage": "Hello."}, FALSE], "--json")
    assert (code, [turn["decision"] for turn in result["turns"]]) == (1, ["pass", "hold"])
    assert {"kind", "text", "verdict", "detail"} <= set(result["turns"][1]["claims"][0])


def test_an_unverified_claim_exits_with_zero(review_turn):
    code, result = review_turn({"finalMessage": "I wrote a.md.", "complete": False}, "--json")
    assert (code, result["turns"][0]["claims"][0]["verdict"]) == (0, "unverified")


def test_the_workspace_and_its_tracker_are_looked_at(review_turn, tmp_path):
    (tmp_path / "a.md").write_text("text")
    (tmp_path / ".beads").mkdir()
    (tmp_path / ".beads/issues.jsonl").write_text('{"id": "bd-1", "title": "Do it", "status": "open"}\n')
    turn = {"finalMessage": "I wrote a.md. Closed bd-1.", "toolCalls": [write("a.md")], "workspace": str(tmp_path)}
    code, result = review_turn(turn, "--json")
    assert (code, [claim["verdict"] for claim in result["turns"][0]["claims"]]) == (1, ["verified", "contradicted"])


def test_people_are_shown_the_claim_and_what_was_seen(review_turn):
    _, text = review_turn(FALSE)
    assert "contradicted: tests: All tests pass." in text
    assert "2 passed, 1 failed" in text


def test_bad_input_names_the_turn_and_exits_with_two(review_turn):
    assert review_turn([FALSE, {"toolCalls": []}], "--json") == (2, {"error": "turns[1].finalMessage is missing."})
