import json

import pytest

from leadline.plugin.app.prompt_sources import PromptRequest, gather
from leadline.plugin.hosts.installed import open_app
from tests.support.context import SHOP
from tests.support.kernel import rig
from tests.support.model import call
from tests.support.repos import Repo

__all__ = ["rig"]
GOAL = "Put hello in out.txt when session tokens expire"
HANDOFFS = ".context-state/handoffs/handoffs.jsonl"


def prompt_context(workspace, prompt):
    return "".join(gather(open_app(), PromptRequest("main", workspace, prompt, "s")))


def test_a_gateway_agent_gets_the_slice_only_for_a_task_that_it_fits(tmp_path):
    assert prompt_context(tmp_path, GOAL) == prompt_context(None, GOAL) == "" and list(tmp_path.iterdir()) == []
    Repo(tmp_path).write(SHOP | {HANDOFFS: '{"summary": "Earlier work"}\n'})
    assert all(part in prompt_context(tmp_path, GOAL) for part in ("30 minutes", "src/auth/session.py", "Earlier work"))
    assert prompt_context(tmp_path, "good morning") == ""


@pytest.mark.parametrize("worktree", [False, True])
def test_the_kernel_hears_the_slice_and_a_verified_run_leaves_a_handoff(rig, worktree):
    Repo(rig.workspace).commit(SHOP)
    run = rig.run(call("write", path="out.txt", content="hello"), "Done.", goal=GOAL, worktree=worktree)
    assert run.status == "done" and "30 minutes of inactivity" in rig.prompt(0)
    handoff = json.loads((rig.workspace / HANDOFFS).read_text())
    assert (handoff["status"], handoff["files"], len(handoff["tests"])) == ("success", ["out.txt"], 1)


def test_a_run_that_was_not_verified_leaves_no_handoff(rig):
    Repo(rig.workspace).write(SHOP)
    assert (
        rig.run(call("write", path="out.txt", content="hello"), "Done.", "Done.", goal=GOAL, checks=()).status != "done"
    )
    assert not (rig.workspace / HANDOFFS).exists()


def test_both_can_be_turned_off(rig):
    Repo(rig.workspace).write(SHOP)
    rig.configure(context={"promptTokens": 0, "handoffs": False})
    assert rig.run(call("write", path="out.txt", content="hello"), "Done.", goal=GOAL).status == "done"
    assert "inactivity" not in rig.prompt(0) and not (rig.workspace / HANDOFFS).exists()
