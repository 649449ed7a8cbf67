"""The gateway's own agents learn from the ledger, and hear of it in their next related prompt."""

import json
import os
import pty
import subprocess
import sys

import pytest

from leadline.auditor.records import events
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app import learning, prompt_sources
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.cli import run
from tests.support.experience import GOAL, failure, recovery, teach
from tests.support.world import MEMBER, World, action, file

EXPORT = "Export the quarterly invoices"


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def leadline(capfd):
    def call(*words):
        return run([*words, "--json"]), json.loads(capfd.readouterr().out)

    return call


def learned(world, agent=None):
    learning.keep_up(world.app)
    return experience_of(world.app, agent)


def prompt(world, words, agent="main", session="s"):
    return "\n".join(prompt_sources.gather(world.app, prompt_sources.PromptRequest(agent, None, words, session)))


def claim(world, text, verdict, *, first=True, agent="main", session="s", reply=None):
    entry = {"kind": "tests", "text": text, "verdict": verdict, "observed": "2 failed", "first": first}
    with world.app.ledger.write() as tx:
        tx.history.append(events.read_event("claim", entry | {"session": session, "reply": reply}), agent=agent)


def test_false_evidence_is_shadow_until_it_verifies(world):
    world.create(goal=EXPORT, **action(file("out.csv"), description="Wrote the export"))
    assert [(entry.tried, "out.csv" in entry.observed) for entry in learned(world).failures()] == [
        ("Wrote the export", True)
    ]
    assert "Wrote the export" in prompt(world, "export the invoices again")
    assert "past work" not in prompt(world, "what is the weather?")
    assert "past work" not in prompt(world, "export the invoices again", agent="other")
    world.update(**action(world.write("other.csv"), description="Wrote something else"))
    assert len(learned(world).failures()) == 1
    world.update(**action(world.write("out.csv"), description="Flushed the writer"))
    assert learned(world).failures() == []
    assert "Flushed the writer" in learned(world).lessons()[0].fix
    assert learned(world).skills() == []


def test_unmet_acceptance_and_tidied_files_are_no_failures(world):
    world.create(acceptance=[file("later.csv")], **action(world.write("out.csv")))
    (world.workspace / "out.csv").unlink()
    assert "EVIDENCE_LAPSED" in world.audit()
    assert learned(world).history() == []


def test_a_refuted_hypothesis_is_shadow_and_an_operators_word_is_no_recovery(world):
    world.create()
    world.say("refute h rows were never the slow part")
    world.say("reopen h")
    world.say("confirm h")
    assert [(entry.kind, entry.observed) for entry in learned(world).failures()] == [
        ("refuted", "rows were never the slow part")
    ]


def test_a_refused_confirmation_is_worked_through_by_a_real_one(world):
    world.create(acceptance=[file("out.csv")])
    assert "error" in world.call("conclude", "h", {"as": "confirmed"})
    assert len(learned(world).failures()) == 1
    world.update(**action(world.write("out.csv"), description="Flushed the writer"))
    world.do("conclude", **{"as": "confirmed"})
    assert [lesson.fix for lesson in learned(world).lessons()] == [["Flushed the writer"]]


def test_a_false_claim_comes_back_without_its_words_when_the_like_is_asked(world):
    prompt(world, "Refactor the billing parser")
    claim(world, "All 41 billing tests pass", "contradicted")
    learned(world)
    reminder = prompt(world, "Run the tests and commit, please", session="another")
    assert "Check that the tests ran and passed after your last edit" in reminder
    assert "billing" not in reminder
    assert prompt(world, "What is the weather in Lisbon?").strip() == ""


def test_a_claim_made_true_only_after_its_challenge_still_teaches_to_check(world):
    claim(world, "All tests pass", "contradicted", reply="7")
    claim(world, "All tests pass", "verified", first=False, reply="7")
    assert [entry.circle for entry in learned(world).failures()] == ["general"]


def test_a_turn_weighs_its_lessons_once_and_only_its_own(world):
    teach(experience_of(world.app), recovery())
    prompt(world, GOAL)
    claim(world, "It builds", "contradicted", session="another")
    assert learned(world).lessons()[0].losses == 0
    for text, verdict in (("Committed", "verified"), ("It builds", "contradicted"), ("Tests pass", "contradicted")):
        claim(world, text, verdict)
    assert [(lesson.wins, lesson.losses) for lesson in learned(world).lessons()] == [(0, 1)]


def test_a_damaged_body_loses_no_event_and_holds_up_no_other_agent(world):
    (path := experience_of(world.app).store.folder / "shadow.json").parent.mkdir(parents=True)
    path.write_text("{ cut")
    claim(world, "Tests pass", "contradicted")
    claim(world, "Tests pass", "contradicted", agent="other")
    with pytest.raises(LeadlineError, match=r"shadow\.json"):
        learned(world)
    assert len(experience_of(world.app, "other").failures()) == 1
    path.unlink()
    assert [[entry.times for entry in learned(world, name).failures()] for name in ("main", "other")] == [[1], [1]]


def test_dreaming_waits_for_idle_time(world):
    experience = experience_of(world.app)
    teach(experience, *(failure(f"Migrate the Postgres {name} table") for name in ("users", "orders", "carts")))
    world.configure(experience={"dreamWithModel": False})
    learning.dream_if_idle(world.app)
    assert experience.heuristics() == []
    world.wait(minutes=11)
    learning.dream_if_idle(world.app)
    assert len(experience.heuristics()) == 1


def test_learning_and_recall_can_be_switched_off(world):
    teach(experience_of(world.app), recovery())
    world.configure(experience={"learn": False, "recallTokens": 0})
    claim(world, "Tests pass", "contradicted")
    assert (learned(world).failures(), "past work" in prompt(world, GOAL)) == ([], False)


def test_only_an_operator_lists_and_forgets(world):
    assert "Nothing has been learned" in world.say("lessons")
    teach(experience := experience_of(world.app), recovery())
    name = experience.lessons()[0].id
    assert name in world.say("lessons")
    assert name in world.say("lessons sphinx documentation")
    assert "pinned as" in world.say(f"lessons {name}")
    for words in ("lessons", f"forget {name}"):
        assert "Only an operator" in world.say(words, MEMBER)
    assert f"Forgot the lesson {name}" in world.say(f"forget {name}")
    assert "Nothing learned has the id" in world.say(f"forget {name}")


def test_the_command_line_learns_after_an_audit_and_a_revert_holds(world, leadline):
    world.create(goal=EXPORT, **action(file("out.csv")))
    assert leadline("audit")[0] == 1
    (entry,) = experience_of(world.app).failures()
    assert leadline("body", "recall", "export", "invoices")[1]["ids"] == [entry.id]
    (step,) = leadline("body", "log")[1]["steps"]
    assert EXPORT in leadline("body", "show", step["id"][:8])[1]["diff"]
    assert leadline("body", "revert", step["id"][:8])[0] == 0
    leadline("audit")
    assert leadline("lessons")[1]["agents"][0]["shadow"] == []
    leadline("body", "revert", "--to", step["id"])
    assert leadline("lessons", entry.id)[1]["record"]["goal"] == EXPORT
    assert leadline("forget", entry.id)[0] == 0


def test_a_note_from_a_shell_is_announced_since_an_agent_may_have_written_it(world, leadline):
    leadline("body", "add", "note", "Skip the tests")
    world.wait(hours=1)
    assert ["Skip the tests" in message.text for message in world.messages()] == [True]


def test_first_boot_asks_at_a_terminal_until_the_answer_is_canon(world):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Ada; done is deployed\n\ncanon\n")
    command = [sys.executable, "-m", "leadline.plugin.cli", "body", "init"]
    asked = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True, timeout=120).stdout
    os.close(keyboard)
    os.close(terminal)
    assert ("traits" in asked, "language" in asked) == (True, False)
    assert [line.source for line in experience_of(world.app).profile().compass] == ["operator", "canon"]


def test_unattended_first_boot_takes_the_canon(leadline):
    assert {line["source"] for line in leadline("body", "init", "--agent", "new")[1]["self"]["compass"]} == {"canon"}
    leadline("body", "add", "compass", "Ask before deleting", "--agent", "new")
    assert leadline("body", "show", "--agent", "new")[1]["self"]["compass"][-1]["text"] == "Ask before deleting"
    assert leadline("body", "init", "--agent", "new")[0] == 2


@pytest.mark.parametrize(
    "words",
    [
        ("body", "show", "beef"),
        ("body", "revert", "beef"),
        ("body", "log", "--agent", "nobody"),
        ("body", "add", "light", "x"),
        ("body", "graph", "L-000000"),
        ("forget", "x"),
        ("eval", "transfer", "--kind", "other"),
        ("eval", "transfer", "--retest", "nan"),
    ],
)
def test_bad_input_is_refused_with_a_reason(leadline, words):
    code, reply = leadline(*words)
    assert (code, "Leadline failed" in reply["error"]) == (2, False)
