"""Experience in real kernel runs, with a scripted model."""

import json
import sys

import pytest

from leadline.bridges.models.hosted import HostedModel
from leadline.kernel.experience.learning import profile
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.app.learning import dream_now, learn_from_ledger
from tests.support.experience import failure, teach
from tests.support.kernel import shell
from tests.support.model import call, tools_in

GOAL = "Put the Lisbon greeting in out.txt"
WRONG, RIGHT = (call("write", path="out.txt", content=text) for text in ("goodbye", "hello"))
SHOUT = {
    "name": "shout",
    "description": "Upper-case a word",
    "command": 'sh "$TOOL_DIR/main.sh"',
    "files": {"main.sh": 'echo "$1" | tr a-z A-Z', "panel.html": "<b>Shout</b>"},
    "check": 'test "$("$TOOL" hi)" = HI',
}
SERVER = """import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    params = asked.get("params", {})
    result = {
        "initialize": {"protocolVersion": params.get("protocolVersion"), "capabilities": {"tools": {}},
                       "serverInfo": {"name": "s", "version": "1"}},
        "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }.get(asked.get("method"), {})
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


def test_a_recovery_reaches_the_next_related_run_and_is_weighed_by_it(rig):
    experience = experience_of(rig.app)
    rig.run(WRONG, "Finished.", RIGHT, "Finished.", goal=GOAL)
    (lesson,) = experience.lessons()
    assert ("goodbye" in lesson.tried, lesson.fix) == (True, ['write {"path": "out.txt", "content": "hello"}'])
    assert lesson.observed.startswith("The check file out.txt")
    assert experience.skills()[0].steps == lesson.fix
    rig.run("Finished.", goal="Count the invoices", checks=())
    assert lesson.id not in rig.prompt(0)
    (rig.workspace / "out.txt").unlink()
    rig.run(RIGHT, "Finished.", goal="Do the Lisbon greeting again")
    assert lesson.id in rig.prompt(0)
    assert (experience.lessons()[0].wins, experience.skills()[0].state) == (1, "trusted")


def test_a_failed_run_is_shadow_once_and_continuing_it_works_it_through(rig):
    experience = experience_of(rig.app)
    run = rig.run(WRONG, "Finished.", "Finished.", "Finished.", goal=GOAL)
    learn_from_ledger(rig.app)
    assert [(entry.kind, entry.times) for entry in experience.failures()] == [("run", 1)]
    rig.resume(run, RIGHT, "Finished.")
    assert [entry.times for entry in experience.failures(worked_through=True)] == [1]
    assert (experience.failures(), len(experience.lessons())) == ([], 1)


def test_a_lesson_about_an_error_comes_when_that_error_does(rig):
    broken = shell("echo 'frobnicator licence daemon unreachable' >&2; touch tried; exit 3")
    rig.run(broken, RIGHT, "Finished.", goal=GOAL)
    (lesson,) = experience_of(rig.app).lessons()
    rig.run(broken, "Finished.", goal="Count the quarterly invoices", checks=())
    assert (lesson.id in rig.prompt(0), lesson.id in rig.prompt(1)) == (False, True)


def test_runs_that_nothing_checked_and_harmless_misses_leave_no_lesson(rig):
    rig.run(shell("touch x; exit 1"), WRONG, "Finished.", checks=())
    rig.run(call("read", path="missing.txt"), RIGHT, "Finished.")
    experience = experience_of(rig.app)
    assert (experience.lessons(), experience.failures(worked_through=True), len(experience.successes())) == ([], [], 1)


def test_the_operators_self_and_the_constitution_are_in_the_prompt(rig):
    profile.create_profile(experience_of(rig.app).store, {"language": "Portuguese"})
    rig.run(RIGHT, "Finished.")
    assert "Portuguese" in rig.prompt(0)
    assert profile.FIXED_RULES[0] in rig.prompt(0)


def test_a_providers_embeddings_join_recall(rig, monkeypatch):
    monkeypatch.setattr(HostedModel, "embed", lambda model, texts: [[1.0, 0.0] for _ in texts])
    note = experience_of(rig.app).note("Sign letters as Ada", "test")
    rig.run("Finished.", checks=())
    assert note.id not in rig.prompt(0)
    rig.use(embedding_model="small")
    rig.configure()
    rig.run("Finished.", checks=())
    assert note.id in rig.prompt(0)


def test_a_dream_uses_the_agents_model(rig):
    teach(
        experience_of(rig.app), *(failure(f"Migrate the Postgres {name} table") for name in ("user", "order", "cart"))
    )
    rig.model.script(rule := "Stop writers before you migrate Postgres.")
    assert [heuristic.text for heuristic in dream_now(rig.app, "main")] == [rule]


def test_a_run_cannot_write_to_the_body(rig):
    experience = experience_of(rig.app)
    experience.note("mine", "test")
    path = experience.store.folder / "notes.json"
    rig.results(call("write", path=str(path), content="{}"), shell(f"echo '{{}}' > {path}"))
    assert len(experience.notes()) == 1


def test_notes_are_kept_with_their_run(rig):
    found = rig.results(call("notes", add="Staging listens on 8443"), call("notes", search="staging"))[1]
    assert "8443" in found
    assert "From run 1." in found


def test_a_tool_needs_its_check_and_approval_and_then_loads_without_a_restart(rig):
    experience = experience_of(rig.app)
    assert "Request #1" in rig.results(call("make_tool", **SHOUT))[0]
    assert "shout" not in tools_in(rig.model.requests[-1])
    assert experience.agent_tools()[0].panel is None
    assert "tr a-z A-Z" in rig.say(f"lessons {experience.agent_tools()[0].id}")
    assert "Approved" in rig.say("approve 1")
    assert rig.results(call("shout", args=["a b; c"]))[0].startswith("A B; C")
    assert experience.agent_tools()[0].panel == "<b>Shout</b>"
    rig.results(call("make_tool", **SHOUT | {"files": {"main.sh": "echo HI"}}))
    assert "shout" not in tools_in(rig.model.requests[-1])
    rig.say("reject 2 no")
    rig.results()
    assert experience.agent_tools()[0].state == "rejected"


def test_an_approved_tool_that_was_edited_is_not_loaded(rig):
    rig.results(call("make_tool", **SHOUT))
    rig.say("approve 1")
    rig.results()
    path = experience_of(rig.app).store.folder / "plugins.json"
    path.write_text(path.read_text().replace("tr a-z A-Z", "rev"))
    rig.results()
    assert "shout" not in tools_in(rig.model.requests[-1])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"check": '"$TOOL" hi'}, "does nothing"),
        ({"check": 'test "$("$TOOL" hi)" = HO'}, "check failed"),
        ({"files": {"../main.sh": "x"}}, "plain names"),
        ({"name": "shell"}, "already"),
        ({"files": {"main.sh": "echo ghp_" + "a1B2" * 9}}, "secret"),
    ],
)
def test_an_unfit_tool_never_reaches_the_operator(rig, change, reason):
    assert reason in rig.results(call("make_tool", **SHOUT | change))[0]
    assert experience_of(rig.app).agent_tools() == []


def test_an_mcp_recipe_goes_the_same_way(rig):
    recipe = {"name": "own", "description": "Pings", "kind": "mcp", "files": {"s.py": SERVER}}
    recipe["command"] = f'{sys.executable} "$TOOL_DIR/s.py"'
    checks = [json.dumps({"tool": "ping", "expect": text}) for text in ("other", "pong")]
    failed, passed = rig.results(*(call("make_tool", **recipe, check=check) for check in checks))
    assert ("check failed" in failed, "Request #1" in passed) == (True, True)
    assert "own_ping" not in tools_in(rig.model.requests[-1])
    rig.say("approve 1")
    assert rig.results(call("own_ping")) == ["pong"]


def test_a_known_fault_is_put_to_the_model_as_a_warning(rig):
    rig.run("Done.")
    assert "Watch for: I may call work finished before checking it." in rig.prompt(0)
