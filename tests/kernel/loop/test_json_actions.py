import json

import pytest

from leadline.bridges.models.base import ModelReply
from leadline.kernel.loop.json_actions import MalformedError, read
from tests.support.kernel import shell
from tests.support.model import tools_in

WRITE = json.dumps({"tool": "write", "path": "out.txt", "content": "hello"})


@pytest.mark.parametrize(
    "text",
    [
        '{"tool": "shell", "command": "ls"}',
        '```json\n{"action": "shell", "args": {"command": "ls"}}\n```',
        '<tool_call>[{"name": "shell", "arguments": {"command": "ls"}}]</tool_call>',
        '<think>{"tool": "write"}</think> I will look. {"tool": "shell", "command": "ls"} And then more.',
        "{'command': 'ls', tool: 'shell',}",
    ],
)
def test_an_action_is_read_however_it_is_wrapped(text):
    [call] = read(ModelReply(text), ["shell"], expected=True).calls
    assert (call.tool, call.arguments) == ("shell", {"command": "ls"})


def test_a_broken_action_is_not_taken_for_an_answer():
    with pytest.raises(MalformedError):
        read(ModelReply('{"tool": "shell", "command": "l'), ["shell"], expected=True)


@pytest.mark.parametrize("expected", [True, False])
def test_json_that_an_answer_only_quotes_is_not_run(expected):
    assert not read(
        ModelReply('The file now holds {"name": "my-app", "version": 1}.'), ["shell"], expected=expected
    ).calls


@pytest.mark.parametrize("mode", ["json", "small"])
def test_a_text_only_model_does_a_task(rig, mode):
    rig.use(mode=mode)
    run = rig.run('{"tool": ', WRITE, '{"tool": "finish", "message": "I wrote out.txt."}')
    assert (run.status, run.reply) == ("done", "I wrote out.txt.")
    assert not tools_in(rig.model.requests[-1])
    assert [message["role"] for message in rig.model.requests[-1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]


def test_a_small_model_gets_a_short_prompt_and_a_schema(rig):
    rig.use(mode="small")
    assert rig.run(WRITE, WRITE).status == "done"
    assert len(rig.prompt(0)) < 500
    assert len(rig.model.requests[0]["response_format"]["json_schema"]["schema"]["anyOf"]) == 4


def test_either_kind_of_call_is_honoured_in_either_mode(rig):
    assert rig.run(WRITE, "Done.").status == "done"
    rig.use(mode="json")
    assert not rig.calls(rig.run(shell("true"), "Done."))[0].failed
