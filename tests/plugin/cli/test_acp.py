"""`leadline acp`, with the SDK's own client."""

import asyncio
import os
import sys

import acp
import pytest
from acp import schema

from leadline.kernel.runs import operations
from tests.support.kernel import HELLO, shell
from tests.support.model import call


class Editor:
    def __init__(self):
        self.updates, self.asked = [], []

    async def session_update(self, session_id, update, **more):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **more):
        self.asked.append(tool_call.title)
        return acp.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=options[0].option_id))

    def answer(self):
        return [u.content.text for u in self.updates if u.session_update == "agent_message_chunk"][-1]


def test_a_session_works_in_the_clients_folder_asks_for_grants_and_can_be_cancelled(rig, tmp_path):
    async def converse(editor):
        command = (sys.executable, "-m", "leadline.plugin.cli", "acp")
        async with acp.spawn_agent_process(editor, *command, env=dict(os.environ)) as (agent, _):
            assert (await agent.initialize(protocol_version=1)).protocol_version == 1
            session = (await agent.new_session(cwd=str(rig.workspace), mcp_servers=[])).session_id

            async def say(text, *script):
                rig.model.script(*script)
                return (await agent.prompt(session_id=session, prompt=[schema.TextContentBlock(text=text)])).stop_reason

            plan = call("plan", steps=["Write it"], checks=[HELLO])
            assert await say("Put hello in out.txt", plan, shell("echo hello > out.txt"), "Done.") == "end_turn"
            assert "Run 1 done" in editor.answer()
            kinds = {update.session_update for update in editor.updates}
            assert kinds >= {"tool_call", "tool_call_update", "plan", "agent_thought_chunk"}

            await say("Shout it", call("edit", path="out.txt", old="hello", new="HELLO"), "Done.")
            shown = [u.content[0] for u in editor.updates if u.session_update == "tool_call_update"][-1]
            assert (shown.path, shown.old_text, shown.new_text) == (
                str(rig.workspace / "out.txt"),
                "hello\n",
                "HELLO\n",
            )

            await say("Greet someone", call("ask_user", question="Whom?"))
            assert "Whom?" in editor.answer()
            await say("Ada", "That is all.")
            assert "The operator answers: Ada" in rig.prompt()

            await say("Now one level up", call("write", path="../up.txt", content="x"), "Done.")
            assert "Put hello in out.txt" in rig.prompt()
            assert (len(editor.asked), (tmp_path / "up.txt").exists()) == (1, True)

            waiting = asyncio.create_task(say("Wait", shell("touch began; sleep 200")))
            while not (rig.workspace / "began").exists():
                await asyncio.sleep(0.05)
            await agent.cancel(session_id=session)
            assert await waiting == "cancelled"
            assert await say("continue", "That is all.") == "end_turn"
            with pytest.raises(acp.RequestError, match="empty"):
                await say(" ")
            (rig.app.home / "providers.json").unlink()
            with pytest.raises(acp.RequestError, match="No model") as refusal:
                await say("Anything")
            assert refusal.value.code == -32603

    asyncio.run(asyncio.wait_for(converse(Editor()), 200))
    assert [(run.session, run.status) for run in operations.find(rig.kernel)] == [(1, "unverified")] * 4 + [(1, "done")]
