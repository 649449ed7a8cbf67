"""Plays one turn of the sample through the claim gate."""

from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.gate import Gate
from leadline.auditor.gate.host import Answer, Host
from leadline.auditor.records.reply import Speaker
from leadline.plugin.demo.sample.stage import SampleHome


def shell(command: str, output: str = "", exit_code: int = 0) -> ToolCall:
    return ToolCall(name="exec", command=command, exit_code=exit_code, output=output)


def tool(name: str, output: str, /, **params: object) -> ToolCall:
    return ToolCall.model_validate({"name": name, "params": params, "output": output})


def play(stage: SampleHome, who: Speaker, request: str, calls: list[ToolCall], *answers: str) -> Speaker:
    """A second answer is the one that the agent gives when it is challenged."""
    stage.wait(minutes=5)
    speaker = who.model_copy(update={"run": f"{stage.now():%m%d%H%M%S}", "workspace": str(stage.folders[who.agent])})
    gate = Gate(stage.app.auditor, Host())
    gate.begin_turn(speaker, request, None)
    for number, call in enumerate(calls):
        gate.after_tool(speaker, f"{speaker.run}-{number}", call)
    for text in answers:
        gate.on_answer(speaker, Answer(text, call_ids=[f"{speaker.run}-{number}" for number in range(len(calls))]))
    gate.end_turn(speaker.run)
    stage.wait(seconds=10)
    GateWorker(stage.app.auditor, Host()).run()
    return speaker
