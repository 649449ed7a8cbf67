"""The `plan` tool, which records the model's steps and adds its checks to the run."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.bridges.base.config_section import Texts, as_list
from leadline.bridges.base.text import safe_line
from leadline.kernel.acceptance import criteria
from leadline.kernel.acceptance.weakened_checks import runs_suite
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.run_workspace import RunWorkspace

_MOST_STEPS = 30
_CHECK = {
    "type": "object",
    "properties": {
        "kind": {"type": "string", "enum": ["file", "command", "tests", "url", "commit", "metric"]},
        "value": {"type": "string", "description": "A path, a shell command, a test command, an address or a branch."},
        "expect": {"type": "string", "description": "Text that it must hold or print; for a metric, such as < 200."},
    },
    "required": ["kind", "value"],
}


class Plan(Arguments):
    checks: Annotated[list[Any], BeforeValidator(as_list)] = Field(default_factory=list)
    steps: Texts = Field(default_factory=list)


def _run(arguments: Plan, workspace: RunWorkspace) -> ToolResult:
    run = workspace.run
    run.plan = [safe_line(step, 200) for step in arguments.steps[:_MOST_STEPS]] or run.plan
    if not arguments.checks:
        return ToolResult("The plan is noted.")
    proposed = read_evidence_list(arguments.checks, "checks", criteria.MAX_CHECKS - len(run.checks))
    remarks = criteria.propose(workspace, proposed)
    if not any((check.counts or runs_suite(check.evidence)) for check in run.checks if not check.is_guard):
        needed = "a test that fails without your change" if run.checks_fixed else "a check that fails now"
        remarks.append(f"Nothing would show the goal met. Call plan again, with {needed}.")
    return ToolResult("\n".join(remarks))


_DESCRIPTION = (
    "Before you change anything: state what must be true at the end, as checks that fail now and pass only when "
    "the whole goal is met, and the steps to get there. A test that you have yet to write is a good check."
)
_TOOL = Tool.of("plan", _DESCRIPTION, Plan, _run)
_PARAMETERS = {
    "type": "object",
    "properties": {
        "checks": {"type": "array", "items": _CHECK},
        "steps": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["steps"],
}
TOOL = replace(_TOOL, spec=replace(_TOOL.spec, parameters=_PARAMETERS))
