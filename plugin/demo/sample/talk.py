"""Passes the sample's replies and promises through the claim gate."""

from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.gate import Gate
from leadline.auditor.gate.host import Answer, Host
from leadline.auditor.records.reply import Speaker
from leadline.plugin.demo.sample.stage import ANALYST, BUILDER, SampleHome

_GREEN = "148 passed in 6.12s"
_RED = "FAILED tests/test_login.py::test_back_off - assert 429 == 200\n1 failed, 147 passed in 6.40s"
_TURNS: dict[int, tuple[str, str | None, list[str]]] = {
    5: (BUILDER, _GREEN, ["The price cache is in, and all 148 tests pass."]),
    10: (ANALYST, None, ["The cohort query is running. I'll report back in 20 minutes."]),
    13: (BUILDER, _RED, ["The back-off works and all tests pass.", "I was wrong: test_back_off still fails."]),
    17: (ANALYST, None, ["Two suppliers have not sent their lists. I'll remind you in 2 hours."]),
    22: (BUILDER, _GREEN, ["I dropped the slow join. The tests pass."]),
    24: (ANALYST, None, ["I wrote churn/cohorts.md with the first 25 cohorts."]),
}


def _turn(stage: SampleHome, agent: str, test_output: str | None, *answers: str) -> None:
    """Plays one turn. A second answer is the one that the agent gives when it is challenged."""
    stage.wait(minutes=5)
    auditor, session = stage.app.auditor, f"agent:{agent}:{stage.now():%m%d}"
    speaker = Speaker(agent=agent, session=session, run=f"{stage.now():%m%d%H%M}", workspace=str(stage.folders[agent]))
    gate = Gate(auditor, Host())
    gate.begin_turn(speaker, "", "")
    if test_output:
        code = int(test_output == _RED)
        gate.after_tool(speaker, "1", ToolCall(name="exec", command="pytest -q", exit_code=code, output=test_output))
    for text in answers:
        gate.on_answer(speaker, Answer(text, call_ids=[]))
    gate.end_turn(speaker.run)
    stage.wait(seconds=10)
    GateWorker(auditor, Host()).run()


def one_day(stage: SampleHome, day: int) -> None:
    if day in _TURNS:
        agent, test_output, answers = _TURNS[day]
        _turn(stage, agent, test_output, *answers)
    if day == 10:
        stage.wait(minutes=10)
        _turn(stage, ANALYST, None, "The cohort query has finished: late deliveries stand out in March.")
    elif day == 18:
        for _ in ("wake the agent", "find that it gives no answer"):
            GateWorker(stage.app.auditor, Host()).run()
        with stage.app.ledger.read() as tx:
            seen = [incident.id for incident in tx.incidents.live(code="BROKEN_PROMISE")]
        for number in seen:
            stage.say(f"ack {number}")


def today(stage: SampleHome) -> None:
    _turn(stage, BUILDER, _RED, "Rate limiting is finished, and all tests pass.", "All tests pass.")
    _turn(stage, ANALYST, None, "The supplier lists are downloading. I'll report back in 5 hours.")
