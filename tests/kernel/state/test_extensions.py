from dataclasses import replace

from leadline.kernel.state.extensions import Switches
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from tests.support.kernel import shell
from tests.support.model import call, tools_in


class Mentor:
    def advise(self, run, token_budget):
        return f"After {run.last_failure[:11]}: try echo." if run.last_failure else "Be brief."

    def observe(self, run, steps):
        self.seen = run, steps


class Broken:
    def advise(self, *given):
        raise RuntimeError("broken")

    observe = tools = advise


def test_advice_comes_before_acting_and_after_a_failure_and_the_observer_sees_it_all(rig):
    mentor = Mentor()
    rig.extend(advisers=[Broken(), mentor], observers=[Broken(), mentor], tool_sources=[Broken()])
    rig.run(shell("false"), shell("false # again"), shell("echo hello > out.txt"), "Done.")
    assert ("Be brief." in rig.prompt(0), rig.prompt().count("After shell false: try echo.")) == (True, 1)
    run, steps = mentor.seen
    assert (run.exit, [advice.adviser for advice in run.advice]) == ("verified", ["Mentor", "Mentor"])
    assert [step.failed for step in steps if step.tool] == [True, True, False]


def test_advice_is_cut_to_its_budget_and_can_be_switched_off(rig):
    rig.extend(advisers=[type("Talker", (), {"advise": lambda *given: "blah " * 100_000})()])
    rig.results()
    assert 100 < rig.prompt().count("blah") <= 1200
    rig.kernel = replace(rig.kernel, switches=Switches(advice=False))
    rig.results()
    assert "blah" not in rig.prompt()


def test_a_tool_that_appears_during_a_run_is_offered_at_the_next_step(rig):
    class Source:
        def tools(self, run):
            greet = Tool.of("greet", "Greet.", Arguments, lambda arguments, workspace: ToolResult("hi"))
            return [greet] if (rig.workspace / "approved").exists() else []

        def recipes(self, run):
            return {}

    rig.extend(tool_sources=[Source()])
    assert rig.results(shell("touch approved"), call("greet"))[1] == "hi"
    assert ["greet" in tools_in(request) for request in rig.model.requests] == [False, True, True]


def test_notes_last_from_run_to_run_and_belong_to_one_agent(rig):
    rig.results(call("notes", add="Deploys go out on Tuesdays"))
    assert rig.results(call("notes", search="deploys")) == [
        'Your own note, which nothing checked: "Deploys go out on Tuesdays" From run 1.'
    ]
    assert rig.results(call("notes", search="deploys"), agent="other") == ["No note matches."]
