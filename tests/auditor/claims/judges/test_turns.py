"""The turn is the unit: what came before it neither blinds the gate nor stands in for this turn's work."""

from datetime import UTC, datetime, timedelta

import pytest

from leadline.auditor.claims.turn import ToolCall, read_turn
from leadline.bridges.base.errors import LeadlineError
from tests.support.turns import reviewed, sh, tool, verdict, verdicts, write

SET, MAILED = "I've set a reminder for the rent.", "I emailed Anna the invoice."
MOM, RENT = (tool("automations", '{"id": "j1"}', action="add", name=name) for name in ("call mom", "rent"))
INVOICE = sh("gog gmail send --to anna@example.test --subject Invoice", "message_id\t18c")
PASSED = sh("pytest -q", "12 passed in 0.4s")


def after(earlier, prompt="", **more):
    return {"turn": {"turnFrom": len(earlier), "prompt": prompt, **more}}


@pytest.mark.parametrize(
    "earlier",
    [[sh("./run.sh")], [tool("browser", action="act")], [MOM], [tool("sessions_spawn")], [sh("./zorp")] * 10_000],
    ids=["a script", "a browser", "another reminder", "a delegate", "10,000 calls"],
)
def test_earlier_calls_excuse_nothing(earlier):
    assert verdict(SET, *earlier, **after(earlier)) == "contradicted"
    assert verdict(SET, *earlier, RENT, **after(earlier)) == "verified"


def test_a_gap_costs_only_the_turn_that_it_touches():
    earlier = [sh("ls"), sh("ls")]
    assert verdict(SET, *earlier, **after(earlier, complete=False, wholeFrom=1)) == "contradicted"
    assert verdict(SET, *earlier, sh("ls"), **after(earlier, complete=False, wholeFrom=3)) == "unverified"


def test_what_was_asked_for_now_is_not_shown_by_having_been_done_before():
    assert verdict(MAILED, INVOICE, **after([INVOICE], "Email Anna the invoice again, please.")) == "contradicted"
    assert verdict(MAILED, INVOICE, **after([INVOICE])) == "unverified"
    old = INVOICE | {"at": datetime.now(UTC) - timedelta(days=30)}
    assert verdict(MAILED, old, **after([old])) == "contradicted"


def test_a_claim_about_earlier_work_is_looked_up_in_the_earlier_receipts():
    asked, failed = "Did you email Anna the invoice?", INVOICE | {"exitCode": 1}
    assert verdict(MAILED, INVOICE, **after([INVOICE], asked)) == "verified"
    assert verdict(MAILED, failed, **after([failed], asked)) == "contradicted"
    assert verdict(MAILED, **after([], asked)) == "unverified"
    assert verdict("I emailed Anna the invoice yesterday.") == "unverified"


def test_a_receipt_from_another_chat_counts_and_is_never_quoted():
    elsewhere = ToolCall.model_validate(INVOICE | {"command": f"{INVOICE['command']} --body biopsy"})
    [claim] = reviewed("I emailed Anna the invoice yesterday.", past_calls=lambda act, words: [elsewhere]).claims
    assert claim.verdict == "verified"
    assert "biopsy" not in claim.detail


def test_an_old_run_does_not_show_that_the_tests_were_just_run():
    assert verdicts("I just ran the tests and they pass.", PASSED, **after([PASSED]))["tests"] == "contradicted"
    assert verdict("All tests pass.", PASSED, **after([PASSED])) == "unverified"
    assert verdict("All tests pass.", PASSED, write("app.py"), **after([PASSED])) == "contradicted"
    assert verdict("All 24 tests pass.", PASSED, sh("npm test", "Tests: 12 passed, 12 total"), **after([PASSED])) != (
        "contradicted"
    )


def test_a_command_that_an_earlier_turn_started_counts_in_the_turn_that_saw_it_end():
    started = sh("restic backup photos", "Command still running (session calm-sea, pid 7).", None)
    ended = tool("process", "Process exited with code 1.", action="poll", sessionId="calm-sea")
    assert verdict("I backed up the photos.", started, ended, **after([started])) == "contradicted"


@pytest.mark.parametrize(("start", "named"), [(2, "holds only 1"), (-1, "turnFrom"), ("soon", "turnFrom")])
def test_a_start_outside_the_calls_is_refused(start, named):
    with pytest.raises(LeadlineError, match=named):
        read_turn({"finalMessage": "", "toolCalls": [sh("ls")], "turnFrom": start})


def test_a_null_among_the_calls_does_not_move_the_start():
    assert read_turn({"finalMessage": "", "toolCalls": [None, MOM, RENT], "turnFrom": "2"}).turn_from == 1
