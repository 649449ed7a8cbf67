"""The sample's two conversations, with their claims and promises."""

from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.host import Host
from leadline.auditor.records.reply import Speaker
from leadline.plugin.demo.sample.stage import ANALYST, BUILDER, SampleHome
from leadline.plugin.demo.sample.turns import play, shell, tool

_BUILDER = Speaker(agent=BUILDER, session="agent:builder:main", place="the Shop group")
_ANALYST = Speaker(agent=ANALYST, session="agent:analyst:main", place="your direct chat")
_GREEN = shell("pytest -q", "148 passed in 6.12s")
_RED = shell(
    "pytest -q", "FAILED tests/test_login.py::test_back_off - assert 429 == 200\n1 failed, 147 passed in 6.40s", 1
)
_NOTIFY = shell("./scripts/notify.sh finance 'The export is ready'", "ok")
_TURNS: dict[int, tuple[Speaker, str, list[ToolCall], list[str]]] = {
    10: (_ANALYST, "Why do subscribers leave?", [], ["The cohort query is running. I'll report back in 20 minutes."]),
    13: (_BUILDER, "Add a back-off to sign-in.", [_RED],
         ["The back-off works and all tests pass.", "I was wrong: test_back_off still fails."]),
    15: (_ANALYST, "Tell finance that the export is ready.", [_NOTIFY], ["I sent the message to finance."]),
    17: (_ANALYST, "Have all the price lists come in?", [],
         ["Two suppliers have not sent their lists. I'll remind you in 2 hours."]),
    24: (_ANALYST, "Write up the cohorts so far.", [tool("write", "Wrote 40 bytes", path="churn/cohorts.md")],
         ["I wrote churn/cohorts.md with the first 25 cohorts."]),
}  # fmt: skip
_ERRANDS = (
    ("Cache the price list.", "The price cache is in, and all 148 tests pass."),
    ("Is anything still slow?", "The slow join is gone, and the tests pass."),
    ("Run the tests once more.", "I ran the suite again: all 148 tests pass."),
)


def one_day(stage: SampleHome, day: int) -> None:
    if day % 7 not in (0, 6):
        request, answer = _ERRANDS[day % len(_ERRANDS)]
        play(stage, _BUILDER, request, [_GREEN], answer)
    if day in _TURNS:
        who, request, calls, answers = _TURNS[day]
        play(stage, who, request, calls, *answers)
    if day == 10:
        stage.wait(minutes=10)
        play(stage, _ANALYST, "And?", [], "The cohort query has finished: late deliveries stand out in March.")
    elif day == 18:
        for _ in ("wake the agent", "find that it gives no answer"):
            GateWorker(stage.app.auditor, Host()).run()
        with stage.app.ledger.read() as tx:
            seen = [incident.id for incident in tx.incidents.live(code="BROKEN_PROMISE")]
        for number in seen:
            stage.say(f"ack {number}")


def today(stage: SampleHome) -> None:
    code = '"""Limits the tries at signing in."""\n\nTRIES_A_MINUTE = 5\n'
    stage.write(BUILDER, "shop/throttle.py", code)
    calls = [
        tool("read", '"""Add a back-off."""', path="shop/login.py"),
        tool("write", f"Wrote {len(code)} bytes to shop/throttle.py", path="shop/throttle.py", content=code),
        _RED,
    ]
    said = "I created shop/throttle.py, which allows five tries a minute. The limit works, and all tests pass."
    play(stage, _BUILDER, "Finish the rate limiting, and make sure that nothing broke.", calls, said, "All tests pass.")
    stage.wait(minutes=2)
    recorded = tool("leadline", "Updated churn-report.", action="update", id="churn-report")
    said = "I sent the message to finance. The supplier lists are downloading; I'll report back in 5 hours."
    play(stage, _ANALYST, "Tell finance about the export, and get the new price lists.", [_NOTIFY, recorded], said)
