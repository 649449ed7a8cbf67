import json
import re

from leadline.bridges.models.base import tokens_in
from tests.support.kernel import shell
from tests.support.model import call


def test_long_output_goes_to_a_file_that_both_tools_can_read(rig):
    run = rig.run(shell("seq 20000"), budget={"steps": 1})
    [step] = rig.calls(run)
    assert (len(step.result) < 12_000, step.result.endswith("20000\n[exit code 0]")) == (True, True)
    path = re.search(r"All of it is in (.*)\]", step.result)[1]
    rig.resume(run, call("read", path=path, line=9000))
    rig.resume(run, shell(f"grep -c . {path}"))
    assert [step.result.split()[0] for step in rig.calls(run)[1:]] == ["9000", "20001"]


def test_a_long_conversation_is_compacted_and_keeps_its_task(rig):
    rig.use(context_tokens=4000)
    (rig.workspace / "long.txt").write_text("a line of text\n" * 4000)
    rig.results(call("plan", steps=["Read all of it"]), *[call("read", path="long.txt", line=n) for n in range(1, 26)])
    last = rig.model.requests[-1]
    assert tokens_in(rig.prompt() + json.dumps(last["tools"])) <= 4000
    assert all(words in rig.prompt() for words in ("Put hello in out.txt", "Read all of it", "in short"))
    assert [message["role"] for message in last["messages"]][:4] == ["system", "user", "assistant", "tool"]
