import pytest

from tests.support.beads import Beads, record
from tests.support.conversation import Conversation
from tests.support.world import action, file


def objection(talk, tool, **params):
    return (talk.hook("before_tool_call", toolName=tool, params=params) or {}).get("blockReason")


def test_a_goal_cannot_be_completed_while_this_conversations_checks_are_contradicted(world):
    talk = Conversation(world)
    world.create("elsewhere", acceptance=file("never"))
    talk.tool("leadline", {}, {"details": world.create(acceptance=file("done"), **action(file("notes")))})
    assert "nothing there" in objection(talk, "update_goal", status="complete")
    assert objection(talk, "update_goal", status="blocked") is None
    world.write("done")
    assert "notes" in objection(talk, "update_goal", status="complete")
    world.do("retract", reason="There were none")
    assert objection(talk, "update_goal", status="complete") is None


@pytest.mark.parametrize(("mode", "blocks"), [("off", False), ("observe", False), ("hold", True)])
def test_the_mode_decides_whether_anything_is_blocked(world, mode, blocks):
    talk = Conversation(world, mode)
    world.create(acceptance=file("done"))
    assert bool(objection(talk, "update_goal", status="complete")) is blocks


def test_bd_close_is_blocked_only_for_the_last_task_and_only_while_its_checks_fail(world):
    beads, talk = Beads(world.workspace), Conversation(world)
    first, last = beads.create_many(2)
    world.create(tasks=[first, last], acceptance=file("done"))
    assert objection(talk, "exec", command=f"bd close {first}") is None
    assert last in objection(talk, "exec", command=f"bd close {first} {last} -r 'all done'")
    beads.bd("close", first)
    assert objection(talk, "exec", command=f"cd . && bd update {last} --status=closed")
    assert objection(talk, "exec", command=f"make done && bd close {last}") is None
    assert objection(talk, "exec", command=f"echo bd close {last}") is None
    world.write("done")
    assert objection(talk, "exec", command=f"bd close {last}") is None


def test_a_close_is_blocked_however_it_names_the_tracker_the_task_and_the_status(world):
    beads, talk = Beads(world.workspace / "shop"), Conversation(world)
    beads.bd("config", "set", "status.custom", "shipped:done,review:wip")
    beads.load([record("demo-abc1", metadata={"checks": [file("absent")]}), record("demo-abd2")])
    beads.show("demo-abc1")
    blocked = {
        "bd -C shop close demo-abc1": True,
        "cd shop && bd close": True,
        "bd -C shop close abd2 && bd -C shop close abc": True,
        "bd -C shop update abc1 -s shipped": True,
        "bd -C shop update abc1 -s review": False,
        "bd -C shop close ab": False,
        "bd -C shop close abc1 --resolution duplicate": False,
        "bd -C shop close abd2 --comment demo-abc1": False,
    }
    assert {command: bool(objection(talk, "exec", command=command)) for command in blocked} == blocked
