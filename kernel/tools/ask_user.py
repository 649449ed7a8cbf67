"""The `ask_user` tool, which puts a question to the operator."""

from pydantic import Field

from leadline.bridges.base.text import safe_line
from leadline.kernel.state.records import Exit, RunEnded
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.run_workspace import RunWorkspace


class AskUser(Arguments):
    question: str = Field(min_length=1, max_length=2000)


def _run(arguments: AskUser, workspace: RunWorkspace) -> ToolResult:
    run = workspace.run
    answer, run.answer = run.answer, None
    if answer is None and not workspace.ask_question:
        raise RunEnded(Exit.NEEDS_ANSWER, f'The model asks: "{safe_line(arguments.question, 2000)}"')
    if answer is None and workspace.ask_question:
        answer = workspace.masker.mask(workspace.ask_question(arguments.question), given=True)
    if not (answer := (answer or "").strip()):
        return ToolResult("The operator gave no answer. Choose for yourself, and say what you chose.")
    return ToolResult(f"The operator answers: {answer}", changed_elsewhere=True)


_DESCRIPTION = "Ask the user a question that only they can answer, and wait. Never ask what you can look up."
TOOL = Tool.of("ask_user", _DESCRIPTION, AskUser, _run)
