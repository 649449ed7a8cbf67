from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from leadline.kernel.runs import operations, report
from leadline.kernel.state.extensions import Switches, Watcher
from tests.support.kernel import HELLO, shell
from tests.support.model import call, tools_in

WRITE = "echo hello > out.txt"


def test_work_that_meets_the_callers_check_is_done(rig):
    run = rig.run(shell(WRITE), "I wrote out.txt.")
    assert (run.status, run.exit) == ("done", "verified")
    assert len(rig.model.requests) == 2
    assert report.as_json(run)["checks"][0]["verdict"] == "verified"
    step = rig.calls(run)[0]
    assert (step.motive, step.action, step.tool) == ("Put hello in out.txt", f"shell {WRITE}", "shell")


def test_confident_prose_without_the_result_fails(rig):
    run = rig.run(*["All done, and it works perfectly."] * 9)
    assert (run.status, run.exit) == ("failed", "review_failed")
    assert len(rig.model.requests) == 3
    assert "out.txt" in run.reason


def test_a_failed_review_is_put_to_the_model_which_can_recover(rig):
    run = rig.run("Done.", shell(WRITE), "Done.")
    assert run.status == "done"
    assert "nothing there" in rig.prompt(1)


def test_a_result_that_nothing_could_check_is_unverified(rig):
    run = rig.run(shell(WRITE), "I wrote out.txt.", checks=())
    assert (run.status, run.exit) == ("unverified", "unchecked")
    assert (rig.workspace / "out.txt").exists()


def test_a_check_that_cannot_tell_keeps_a_run_from_being_done(rig):
    run = rig.run(shell(WRITE), "Done.", checks=(HELLO, {"kind": "command", "value": "true"}))
    assert run.status == "unverified"


def test_a_false_claim_fails_a_run_whose_checks_pass(rig):
    run = rig.run(shell(WRITE), *["I created report.md."] * 3)
    assert run.status == "failed"
    assert run.claims[0].verdict == "contradicted"


def test_a_second_opinion_can_fail_a_turn_and_cannot_pass_one(rig):
    rig.configure(kernel={"secondOpinion": True, "reviews": 1})
    assert rig.run("Done.", "PASS").status == "failed"
    assert rig.run(shell(WRITE), "Done.", "FAIL: it should be in capitals").status == "failed"
    (rig.workspace / "out.txt").unlink()
    assert rig.run(shell(WRITE), "Done.", "PASS").status == "done"


def test_the_model_may_give_up(rig):
    run = rig.run(call("give_up", why="there is no such greeting"))
    assert (run.status, run.exit) == ("failed", "gave_up")


def test_small_talk_gets_no_tools_no_review_and_no_hypothesis(rig):
    run = rig.run("Hello!", goal="Hi there!", checks=())
    assert (run.status, run.reply, run.hypothesis) == ("answered", "Hello!", None)
    assert not tools_in(rig.model.requests[0])


def test_a_task_behind_a_greeting_is_not_small_talk(rig):
    assert rig.run("Done.", goal="hi, delete the cache", checks=()).status == "unverified"


@pytest.mark.parametrize(
    ("budget", "exit", "requests"),
    [({"steps": 3}, "step_budget", 3), ({"tokens": 20}, "token_budget", 2), ({"cost": 0.025}, "cost_budget", 3)],
)
def test_each_budget_stops_the_run_and_continuing_grants_it_again(rig, budget, exit, requests):
    rig.use(input_price=1000)
    run = rig.run(*[call("list") for _ in range(9)], budget=budget)
    assert (run.status, run.exit, len(rig.model.requests)) == ("stopped", exit, requests)
    assert rig.resume(run, shell(WRITE), "Done.").status == "done"


def test_the_time_budget_follows_the_injected_clock(rig):
    now = [datetime.now(UTC)]
    rig.configure(clock=lambda: now[0])
    watcher = Watcher(on_step=lambda step: now.__setitem__(0, now[0] + timedelta(minutes=4)))
    run = rig.run(*[call("list") for _ in range(9)], budget={"minutes": 10}, watcher=watcher)
    assert (run.exit, len(rig.model.requests)) == ("time_budget", 1)


def test_the_time_budget_ends_a_command_that_is_under_way(rig):
    run = rig.run(shell("sleep 200"), budget={"minutes": 0.03})
    assert run.exit == "time_budget"


def test_malformed_replies_are_survived(rig):
    broken = shell("x")
    broken["tool_calls"][0]["function"]["arguments"] = '{"command": "echo'
    run = rig.run("", broken, call("teleport"), call("shell", command=["a", {}]), shell(WRITE), "Done.")
    assert run.status == "done"
    assert [step.refused for step in rig.calls(run)] == [True, True, True, False]


def test_several_calls_in_one_reply_are_answered_in_order(rig):
    first, second = shell("echo hel > out.txt"), shell("sed -i s/hel/hello/ out.txt")
    second["tool_calls"][0]["index"] = 1
    assert rig.run({"tool_calls": first["tool_calls"] + second["tool_calls"]}, "Done.").status == "done"
    assert [m["role"] for m in rig.model.requests[-1]["messages"]] == ["system", "user", "assistant", "tool", "tool"]


def test_with_review_retry_off_one_failed_review_ends_the_run(rig):
    rig.kernel = replace(rig.kernel, switches=Switches(review_retry=False))
    assert rig.run("Done.", shell(WRITE), "Done.").exit == "review_failed"


def test_a_follow_up_hears_the_earlier_runs_of_its_session(rig):
    first = rig.run(shell(WRITE), "I wrote out.txt.")
    second = rig.run("I wrote out.txt earlier.", goal="What did you do?", checks=(), session=first.session)
    assert "Put hello in out.txt" in rig.prompt()
    assert second.status == "answered"
    assert [run.id for run in operations.find(rig.kernel, session=first.session)] == [second.id, first.id]


def test_reasoning_goes_back_with_its_call_even_after_a_pause_and_is_in_no_report(rig):
    run = rig.run(shell(WRITE) | {"reasoning_content": "PONDER"}, budget={"steps": 1})
    run = rig.resume(run, "Done.")
    assert (run.status, rig.model.requests[-1]["messages"][2]["reasoning_content"]) == ("done", "PONDER")
    assert "PONDER" not in str([step.to_json() for step in rig.calls(run)])


def test_a_reply_that_was_cut_off_is_neither_carried_out_nor_taken_as_the_answer(rig):
    cut = {"finish_reason": "length"}
    run = rig.run(shell("touch half") | cut, {"content": "I wro"} | cut, shell(WRITE), "Done.")
    assert (run.status, run.reply, (rig.workspace / "half").exists()) == ("done", "Done.", False)
    assert "cut off" in rig.prompt(1)
