from dataclasses import replace

from leadline.kernel.runs import operations, upkeep
from leadline.kernel.state.extensions import Switches
from tests.support.kernel import shell
from tests.support.model import call

FAILS = "sh ./build"


def refusals(rig, *script):
    return [step.refused for step in rig.calls(rig.run(*script, "That is all.", checks=()))]


def test_a_failed_call_is_refused_until_the_workspace_changes(rig):
    assert refusals(rig, shell(FAILS), shell(FAILS), shell("touch build"), shell(FAILS)) == [False, True, False, False]


def test_a_failing_call_that_leaves_traces_is_still_run_only_once(rig):
    assert refusals(rig, *[shell("echo x >> log; exit 1")] * 3) == [False, True, True]
    assert (rig.workspace / "log").read_text() == "x\n"


def test_writing_the_same_content_again_is_no_change(rig):
    same = [call("write", path="build", content="exit 1") for _ in range(2)]
    assert refusals(rig, same[0], shell(FAILS), same[1], shell(FAILS))[-1]


def test_starting_a_process_makes_a_failed_call_worth_repeating(rig):
    assert not refusals(rig, shell(FAILS), shell("sleep 30", background=True), shell(FAILS))[-1]


def test_three_failures_close_a_tool_group_and_leave_the_others_open(rig):
    script = [shell(f"sh ./step{n}") for n in range(4)]
    assert refusals(rig, *script, shell("uname")) == [False, False, False, True, False]


def test_searches_that_find_nothing_close_nothing(rig):
    assert not any(refusals(rig, *[shell(f"grep -r word{n} .") for n in range(5)]))


def test_the_blocks_can_be_switched_off(rig):
    rig.kernel = replace(rig.kernel, switches=Switches(repeat_block=False, group_closing=False))
    assert not any(refusals(rig, *[shell(FAILS)] * 5))


def stuck(rig, **options):
    return rig.run(*[shell(FAILS)] * 20, **options)


def test_a_stuck_run_names_what_is_stuck_and_goes_on_with_the_operators_approach(rig):
    run = stuck(rig)
    assert (run.status, run.exit, len(rig.model.requests)) == ("waiting", "frustrated", 6)
    assert "./build" in rig.say(f"show {run.incident}")
    rig.say(f"approve {run.incident} write it by hand")
    assert rig.resume(run, shell("echo hello > out.txt"), "Done.").status == "done"
    assert "The operator says: write it by hand" in rig.prompt()


def test_persistence_never_lowers_the_bar(rig):
    run = rig.resume(stuck(rig), *["Done."] * 3, guidance="just say that it is done")
    assert (run.status, run.retries.share_passing) == ("failed", 0)
    assert "./build" not in rig.say("incidents")


def test_rejecting_a_stuck_run_ends_it(rig):
    run = stuck(rig, unattended=True)
    rig.say(f"reject {run.incident}")
    assert upkeep.ready_to_resume(rig.kernel) == []
    assert operations.get(rig.kernel, run.id).status == "stopped"
