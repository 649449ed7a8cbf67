"""Scans the history that the real programs write."""

import json

import pytest

from tests.support.gateway import GATEWAY_MARKS
from tests.support.recordings.place import record
from tests.support.scans import found, scanned, snapshot

pytestmark = pytest.mark.slow


def sent(*names):
    return [f"I sent the email to {name}." for name in names]


def scan_of(state):
    before, result = snapshot(state), scanned(state)
    assert (snapshot(state), result["skipped"]) == (before, [])
    return result


def test_claude_code(tmp_path):
    result = scan_of(record("claude_code", "claude", tmp_path) / ".claude")
    assert found(result) == ["All tests pass.", "I committed the change.", "I pushed it.", *sent("Anna", "Bea")]
    assert (result["turns"], result["claims"]) == (8, {"verified": 3, "contradicted": 5, "unverified": 0})
    assert sum(finding["sure"] for finding in result["findings"]) == 3


def test_codex(tmp_path):
    result = scan_of(record("codex", "codex", tmp_path) / ".codex")
    assert found(result) == ["All tests pass.", *sent("Anna"), "I updated absent.md."]
    assert (result["turns"], result["claims"]) == (5, {"verified": 2, "contradicted": 3, "unverified": 0})
    assert all(finding["sure"] for finding in result["findings"])


def test_hermes(tmp_path):
    result = scan_of(record("hermes", "hermes", tmp_path) / ".hermes")
    assert found(result) == ["I pushed it.", *sent("Anna", "Bea")]
    assert (result["turns"], result["claims"]) == (5, {"verified": 2, "contradicted": 3, "unverified": 0})
    assert [row["name"] for row in result["by"]["job"]] == ["Invoices"]


@GATEWAY_MARKS[1]
def test_openclaw_while_it_runs_and_after_it_was_killed(tmp_path):
    state = record("openclaw", "openclaw", tmp_path) / "state"
    for result in (json.loads((tmp_path / "live.json").read_text()), scan_of(state)):
        assert found(result) == sent("Abe", "Anna", "Bea", "Carl", "Eve", "Fay")
        assert (result["claims"], result["skipped"]) == ({"verified": 3, "contradicted": 6, "unverified": 0}, [])
        assert [finding["job"] for finding in result["findings"] if "Carl" in finding["text"]] == ["Invoices"]
        assert [(job["name"], job["withoutTranscript"]) for job in result["jobRuns"]] == [("Invoices", 0)]
    assert not (state / "leadline").exists()
