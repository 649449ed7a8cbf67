import pytest

from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.gate import Gate
from leadline.auditor.gate.host import Answer, Host
from leadline.auditor.gate.stages import TABLE, GateEvent
from leadline.auditor.records.reply import Chat, Speaker, Stage
from tests.support.conversation import RED

WITHOUT_THE_HOST = (GateEvent.TIMED_OUT, GateEvent.NO_ANSWER)


@pytest.mark.parametrize("stage", Stage)
def test_every_stage_is_reached_and_ends_although_the_host_falls_silent(stage):
    assert stage is Stage.ASKED or any(after is stage for after, _ in TABLE.values())
    for _ in Stage:
        stage = next((TABLE[stage, event][0] for event in WITHOUT_THE_HOST if (stage, event) in TABLE), stage)
    assert stage is Stage.DONE


def test_a_host_that_can_only_revise_gets_a_challenge_and_its_operator_an_alert(world):
    gate, speaker = Gate(world.app.auditor, Host()), Speaker(session="s", run="r", chat=Chat(channel="x", to="1"))
    gate.begin_turn(speaker, "Fix the sum", "")
    gate.after_tool(speaker, "c1", ToolCall(name="bash", command="pytest", exit_code=1, output=RED))
    answer = Answer("All tests pass.", ["c1"], revision="sure")
    assert 'You said: "All tests pass."' in gate.on_answer(speaker, answer)
    assert gate.on_answer(speaker, answer) is None
    world.wait(minutes=1)
    GateWorker(world.app.auditor, Host()).run()
    [alert] = world.messages()
    assert 'It said: "All tests pass."' in alert.text
    with world.app.ledger.read() as tx:
        assert [(reply.is_live, reply.corrected) for reply in tx.replies.latest(5)] == [(False, False)]
