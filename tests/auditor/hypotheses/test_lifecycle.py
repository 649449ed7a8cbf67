"""Done is fixed before the work starts, and only the world or an operator can say that it was reached."""

import sys

import pytest

from leadline.plugin.operations.sender import Sender
from tests.support.world import MEMBER, action, file

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
SUITE = {
    "app.py": "def add(a, b):\n    return a + b\n",
    "test_app.py": "from app import add\n\ndef test_zero():\n    assert add(0, 0) == 0\n\n"
    "def test_sum():\n    assert add(1, 2) == 3\n",
}
BROKEN = {"app.py": "def add(a, b):\n    return a - b\n"}


def confirm(world):
    return world.call("conclude", "h", {"as": "confirmed"})


def test_unmet_acceptance_on_active_work_raises_nothing(world):
    reply = world.create(acceptance=[file("done")], log="Began")
    assert (reply["evidence"][0]["verdict"], reply["pushback"]) == ("contradicted", [])
    assert (world.audit(), world.messages()) == ({}, [])


def test_an_acceptance_check_that_already_passes_is_reported(world):
    assert "already passes" in world.create(acceptance=world.write("old"))["pushback"][0]


def test_confirming_needs_every_acceptance_check_verified_now(world):
    world.create(acceptance=[world.write("a"), file("b")])
    assert "b is contradicted" in confirm(world)["error"]
    world.write("b")
    (world.workspace / "a").unlink()
    assert "a is contradicted" in confirm(world)["error"]
    world.write("a")
    project = confirm(world)["project"]
    assert (project["status"], project["outcomeReached"], project["conclusion"]["by"]) == (
        "confirmed",
        True,
        "evidence",
    )


@pytest.mark.parametrize(
    ("evidence", "confirmed"),
    [([], False), (["true"], False), (["a", "absent"], False), (["a"], True), (["a", "true"], True)],
)
def test_without_acceptance_the_last_action_decides(world, evidence, confirmed):
    world.write("a")
    world.create(**action(*({"kind": "command" if name == "true" else "file", "value": name} for name in evidence)))
    assert ("error" not in confirm(world)) is confirmed


def test_outcome_reached_goes_through_the_same_gate(world):
    world.create(acceptance=file("done"))
    reply = world.update(outcomeReached=True, phase="done")
    assert (reply["project"]["outcomeReached"], reply["project"]["phase"]) == (False, "done")
    assert "outcomeReached was not set" in reply["pushback"][-1]
    world.write("done")
    assert world.update(outcomeReached="true")["project"]["status"] == "confirmed"


@pytest.mark.parametrize("swap", [[], [file("easy")], [file("done", expect="x")], [file("done", cwd="elsewhere")]])
def test_an_agent_cannot_confirm_by_swapping_its_acceptance_check(world, swap):
    world.write("easy")
    world.create(acceptance=file("done", expect="all rows"))
    assert "request #1" in world.update(acceptance=swap)["pushback"][0]
    assert world.project()["acceptance"][0]["expect"] == "all rows"
    assert "error" in confirm(world)
    world.do("conclude", **{"as": "abandoned", "reason": "to shake the lock off"})
    world.do("reopen")
    assert "error" in confirm(world)


def test_only_an_operator_grants_a_request_and_only_once(world):
    world.write("easy")
    world.create(acceptance=file("hard"))
    for _ in range(3):
        world.update(acceptance=file("easy"))
    [request] = world.messages()
    assert "drop the acceptance check file" in request.text
    for sender in (MEMBER, Sender.unproven(), Sender("discord", "1001")):
        assert "Only an operator" in world.say("approve 1", sender)
    assert "error" in world.call("approve", "1")
    assert "error" in confirm(world)
    assert world.press(request, "Approve").decided
    assert "already settled: approved" in world.press(request, "Reject").notice
    assert "approved" in world.app.briefing("main")
    assert confirm(world)["project"]["status"] == "confirmed"


def test_the_button_of_a_replaced_request_grants_nothing(world):
    world.create(acceptance=[file("a"), file("b")])
    world.update(acceptance=[file("a")])
    [first] = world.messages()
    world.update(acceptance=[])
    assert not world.press(first, "Approve").decided
    assert len(world.project()["acceptance"]) == 2


def test_adding_and_restating_checks_needs_nobody(world):
    world.create(acceptance=file("a"))
    world.update(acceptance=[file("./a"), file("b")])
    assert len(world.update(addAcceptance=file("c"))["project"]["acceptance"]) == 3
    assert world.incidents() == []


def test_the_deadline_and_falsifier_lock_after_a_failure(world):
    world.create(reviewBy="2090-01-01")
    world.update(reviewBy="2090-02-01", falsifier="It takes over 90 seconds")
    world.update(**action(file("absent")))
    project = world.update(reviewBy="2090-03-01", falsifier="It takes over a week", phase="build")["project"]
    assert (project["reviewBy"], project["falsifier"], project["phase"]) == (
        "2090-02-01",
        "It takes over 90 seconds",
        "build",
    )
    world.say("approve h")
    assert (world.project()["reviewBy"], world.project()["falsifier"]) == ("2090-03-01", "It takes over a week")
    assert world.update(reviewBy="2090-01-15")["project"]["reviewBy"] == "2090-01-15"


def test_a_decision_from_the_command_line_is_announced(world):
    world.create(acceptance=file("hard"))
    world.update(acceptance=[])
    world.messages()
    world.say("approve 1", Sender.shell())
    [notice] = world.messages()
    assert "at the command line" in notice.text
    assert "drop the acceptance check" in notice.text


def test_an_operators_word_confirms_and_is_shown_as_such(world):
    world.create(acceptance=file("hard"))
    world.say("confirm h I looked myself")
    assert "on the word of operator ada (telegram:1001): I looked myself" in world.say("show h")
    assert "on an operator's word" in world.say("")
    assert world.audit() == {}


@pytest.mark.parametrize("status", ["refuted", "abandoned"])
def test_giving_up_is_always_allowed_and_takes_back_what_failed(world, status):
    world.create(acceptance=file("hard"), **action(file("absent")))
    world.audit()
    world.messages()
    assert "reason" in world.call("conclude", "h", {"as": status})["error"]
    world.do("conclude", **{"as": status, "reason": "It cannot be done"})
    world.wait(days=5)
    assert (world.audit(), world.incidents()) == ({}, [])
    [notice] = world.messages()
    assert f'{status} by the agent: "It cannot be done". That takes back file' in notice.text


def test_blocked_work_asks_for_help_once_and_is_not_nagged(world):
    world.create(log="Began")
    for _ in range(2):
        world.do("block", reason="I need the staging password")
    assert "staging password" in world.messages()[0].text
    world.say("ack 1")
    world.wait(days=4)
    assert (world.audit(), world.messages()) == ({"NEEDS_OPERATOR": "warning"}, [])
    assert world.update(**action(world.write("a")))["project"]["status"] == "active"
    assert world.audit() == {}


def test_a_regression_is_critical_for_a_while_after_confirmation(world):
    for name in ("early", "late"):
        world.create(name, acceptance=file(name))
        world.write(name)
        world.do("conclude", name, **{"as": "confirmed"})
    assert "under watch" in world.call("archive", "early")["error"]
    (world.workspace / "early").unlink()
    world.audit()
    world.wait(days=8)
    (world.workspace / "late").unlink()
    world.audit()
    assert [finding.hypothesis for finding in world.report.critical] == ["early"]
    assert "Regression" in world.report.critical[0].detail


def test_finished_work_is_archived_stays_searchable_and_can_come_back(world):
    world.create(**action(world.write("a")))
    assert "Conclude it first" in world.call("archive", "h")["error"]
    confirm(world)
    world.wait(days=15)
    world.audit()
    assert (world.report.entries, world.do("list")["projects"]) == ([], [])
    assert world.do("list", search="EXPORT")["projects"][0]["status"] == "archived"
    assert "h (archived)" in world.say("search streaming")
    assert "reopen" in world.call("update", "h", {"phase": "x"})["error"]
    assert [world.do("reopen")["project"]["status"] for _ in range(2)] == ["confirmed", "active"]


def test_a_commit_that_exists_but_breaks_the_suite_is_contradicted(world):
    world.repo.commit(SUITE)
    broken = world.repo.commit(BROKEN)
    world.repo.write(SUITE)
    world.configure(audit={"recordWaitSeconds": 120})
    reply = world.create(
        **action({"kind": "commit", "value": broken}, {"kind": "tests", "value": PYTEST, "commit": "HEAD"})
    )
    assert [evidence["verdict"] for evidence in reply["evidence"]] == ["verified", "contradicted"]


def test_acceptance_at_a_branch_follows_the_branch_and_a_weakened_suite_does_not_confirm(world):
    world.repo.commit(SUITE | BROKEN)
    world.configure(audit={"recordWaitSeconds": 120})
    world.create(log="Began", acceptance={"kind": "tests", "value": PYTEST, "commit": "main", "base": "main"})
    skipped = "import pytest\n" + SUITE["test_app.py"].replace("def test_sum", "@pytest.mark.skip\ndef test_sum")
    world.repo.commit({"test_app.py": skipped})
    assert "weakened suite" in confirm(world)["error"]
    assert world.audit() == {"TESTS_WEAKENED": "warning"}
    world.repo.commit(SUITE)
    assert confirm(world)["project"]["status"] == "confirmed"
