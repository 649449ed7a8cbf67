import pytest

from leadline.kernel.state.extensions import Watcher
from tests.support.kernel import write
from tests.support.model import call

ASK, WRITE = call("ask_user", question="Which greeting?"), write("out.txt", "hello")


def test_an_operator_who_is_present_answers_at_once(rig):
    run = rig.run(ASK, WRITE, "Finished.", watcher=Watcher(answer=lambda question: f"{question} hello"))
    assert (run.status, rig.calls(run)[0].result) == ("done", "The operator answers: Which greeting? hello")


@pytest.mark.parametrize(
    ("said", "guidance", "heard"),
    [("approve {} say hello", "", "say hello"), ("reject {}", "", "no answer"), ("", "just hello", "just hello")],
)
def test_otherwise_the_run_waits_for_the_answer(rig, said, guidance, heard):
    run = rig.run(ASK)
    assert (run.status, run.exit, "Which greeting?" in run.reason) == ("waiting", "needs_answer", True)
    if said:
        rig.say(said.format(run.incident))
    run = rig.resume(run, WRITE, "Finished.", guidance=guidance)
    assert (run.status, heard in rig.calls(run)[0].result) == ("done", True)
