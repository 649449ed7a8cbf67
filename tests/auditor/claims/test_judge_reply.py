"""Reading turns, storing calls, slow checks, and input of any shape."""

import queue
import threading
import time

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from leadline.auditor.claims.judge_reply import judge_reply
from leadline.auditor.claims.readers.promises import read_promises
from leadline.auditor.claims.turn import ToolCall, condense, read_turn
from leadline.bridges.base.clock import system_clock
from leadline.bridges.base.errors import LeadlineError
from tests.support.checks import environment
from tests.support.turns import reviewed, sh, tool, verdict, write


def test_sloppy_json_reads_like_clean_json():
    calls = [None, {"toolName": "Bash", "cmd": "ls", "exit_code": "2", "output": None, "at": "soon", "extra": 1}]
    turn = read_turn({"final_message": None, "toolCalls": calls, "workspace": "", "complete": None, "id": 7})
    assert (turn.final_message, turn.workspace, turn.complete) == ("", None, True)
    assert turn.tool_calls == [ToolCall(name="Bash", command="ls", exit_code=2)]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({}, "finalMessage is missing"),
        ("text", "should be an object"),
        ({"finalMessage": "", "toolCalls": 3}, "toolCalls"),
    ],
)
def test_what_is_not_a_turn_is_refused_with_the_cause(given, named):
    with pytest.raises(LeadlineError, match=named):
        read_turn(given)


def test_a_stored_call_is_small_masked_and_judged_the_same():
    secret, noise = "ghp_" + "a1" * 18, "a line of noise\n" * 20_000
    output = f"{noise}2 failed, 10 passed in 0.4s\ntoken {secret}\n{noise}"
    call = condense(ToolCall(name="exec", command=f"TOKEN={secret} pytest | cat", exit_code=0, output=output))
    stored = call.model_dump_json()
    assert len(stored) < 6000
    assert secret not in stored
    assert "2 failed" in call.output
    again = ToolCall.model_validate_json(stored)
    assert condense(again) == call
    assert verdict("All tests pass.", again) == "contradicted"


def test_no_secret_reaches_a_verdict():
    secret = "ghp_" + "b2" * 18
    result = reviewed(
        f"Pushed with {secret} and pushed.", sh(f"git push https://u:{secret}@host.test/r", "fatal: no", 1)
    )
    assert result.decision == "hold"
    assert secret not in result.model_dump_json()


def test_a_slow_check_is_unverified_now_and_reported_when_it_ends():
    answer, late = threading.Event(), queue.SimpleQueue()
    result = reviewed(
        "Closed bd-1. All tests pass.",
        sh("pytest", "1 passed in 0.1s"),
        task_status=lambda task: answer.wait(30) and "open",
        world_seconds=0.01,
        on_late=late.put,
    )
    assert [claim.verdict for claim in result.claims] == ["unverified", "verified"]
    answer.set()
    assert [claim.verdict for claim in late.get(timeout=30).claims] == ["contradicted", "verified"]
    assert result.decision == "pass"


def test_a_check_that_raises_lets_the_reply_through():
    [claim] = reviewed("Closed bd-1.", task_status=lambda task: 1 / 0).claims
    assert (claim.verdict, claim.detail) == ("unverified", "the check itself failed (ZeroDivisionError)")


def test_no_command_of_the_record_or_the_reply_is_run(tmp_path):
    command = f"touch {tmp_path}/ran; pytest"
    assert verdict(f"All tests pass with `{command}`.", sh(command), workspace=tmp_path) == "unverified"
    assert not (tmp_path / "ran").exists()


PIECES = [
    *(
        "tests ",
        "pass",
        " passed",
        "all ",
        "I ",
        "and ",
        ", ",
        ". ",
        "\n",
        "`",
        "```",
        '"',
        "'",
        "|",
        "*",
        "[",
        "](",
        "(",
    ),
    *(
        "1",
        "1,000",
        "/",
        "a.py",
        "a-",
        "_",
        " ",
        "created ",
        "pushed ",
        "to ",
        "sent ",
        "closed ",
        "I'll ",
        "in ",
        "not ",
    ),
    *(
        "тесты ",
        "прошли ",
        "напомню ",
        "✅",
        "İ",
        "²",
        "\0",
        "git ",
        "pytest ",
        "stash ",
        "&& ",
        "> ",
        "<<",
        "$(",
        "cd ",
    ),
    *("failed ", "merged ", "committed ", "remind you ", "at ", "build ", "reminder set ", ":", "#", "\\", "-"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def judged_in(reply, command, output):
    calls = [sh(command, output, 1), {"name": "message", "command": command, "output": output}]
    turn = read_turn({"finalMessage": reply, "toolCalls": calls})
    start = time.process_time()
    result = judge_reply(turn, environment())
    read_promises(reply, system_clock(), None)
    condense(turn.tool_calls[0])
    assert not [claim for claim in result.claims if "check itself failed" in claim.detail]
    return time.process_time() - start


@given(TEXTS, TEXTS, TEXTS)
def test_no_text_breaks_the_rules(reply, command, output):
    judged_in(f"All tests pass. Pushed. Sent. Build passes. I wrote a.py. Committed. {reply}", command, output)


@given(TEXTS)
@example("in \n")
@example("-\nI тесты ")
def test_no_repetition_makes_the_rules_blow_up(piece):
    # Far above what bounded patterns need, and far below what backtracking over this much text would take.
    text = piece * (30_000 // len(piece))
    assert judged_in(f"All tests pass. Pushed.\n{text}", text, text) < 15


def test_a_tool_with_no_row_is_named_only_if_it_leaves_the_claim_in_doubt():
    [claim] = reviewed("I sent the email to Anna.", tool("acme_send_mail", to="anna@example.com")).claims
    assert (claim.verdict, claim.cause, claim.tool) == ("unverified", "undeclared", "acme_send_mail")
    [claim] = reviewed("All tests pass.", sh("./run_tests.sh -k add", "3 passed in 0.1s"), write("app.py")).claims
    assert (claim.verdict, claim.cause) == ("unverified", None)
