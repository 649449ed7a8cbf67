"""Renders a run as text for people and as JSON for scripts."""

from leadline.auditor.reports.hypothesis_json import verdict_json
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted, plain, safe_line
from leadline.kernel.acceptance.criteria import describe_check
from leadline.kernel.loop.tool_calls import headline
from leadline.kernel.state.records import Run, RunCheck, Step

MARKS = {
    **{"done": "✅", "unverified": "❔", "failed": "❌", "waiting": "🙋", "stopped": "⏸", "running": "⏳"},
    **{"answered": "💬", "verified": "✅", "contradicted": "❌"},
}
_PLAIN_FIELDS = {
    *("id", "session", "goal", "agent", "model", "hypothesis", "workspace", "commit", "exit", "reason", "reply"),
    *("claims", "plan", "spent", "budget", "incident", "created_at", "updated_at"),
}


def as_json(run: Run) -> Json:
    checks = [
        check.evidence.to_json(compact=True)
        | _verdict(check, run)
        | {"by": check.by, "passedBefore": check.passed_before}
        for check in run.checks
    ]
    further = {"checks": checks, "branch": run.worktree.branch if run.worktree else None}
    return {"status": run.status} | run.model_dump(mode="json", include=_PLAIN_FIELDS) | further


def line(run: Run) -> str:
    return f"{MARKS[run.status]} {run.id} {run.status}: {safe_line(run.goal, 70)}"


def step_line(step: Step) -> str:
    what = headline(step) if step.kind == "tool" else step.action
    outcome = "refused" if step.refused else "failed" if step.failed else "" if step.state == "finished" else step.state
    return f"{step.number}. {what}" + (f" ({outcome})" if outcome else "")


def result(run: Run, *, reply_width: int = 4000) -> str:
    """Returns the verdict and the evidence, and then the model's words, quoted so that they cannot pass for either."""
    lines = [f"{MARKS[run.status]} Run {run.id} {run.status}: {safe_line(run.goal, 120)}", *filter(None, [run.reason])]
    lines += [_check_line(check, run) for check in run.checks[:10]]
    lines += [f"…and {len(run.checks) - 10} more checks"] if len(run.checks) > 10 else []
    doubted = [claim for claim in run.claims if claim.verdict != "verified"]
    lines += [f'{MARKS[c.verdict]} Claim {c.verdict}: "{safe_line(c.text, 120)}"' for c in doubted[:5]]
    if run.worktree and run.commit:
        lines.append(f"Branch {run.worktree.branch} at {run.commit[:7]}, in {run.worktree.repository}")
    if run.reply:
        reply = plain(run.reply[:reply_width]) + "…" * (len(run.reply) > reply_width)
        lines += ["", *(f"> {text}" for text in reply.splitlines()), ""]
    cost = f", ${run.spent.cost:.2f}" if run.spent.cost >= 0.005 else ""
    spent = f"{counted(run.spent.steps, 'step')}, {counted(run.spent.tokens, 'token')}{cost}, {run.spent.seconds:.0f} s"
    return "\n".join([*lines, spent])


def _check_line(check: RunCheck, run: Run) -> str:
    view = _verdict(check, run)
    notes = ["proposed by the model"] * (check.by == "model") + ["passed before the run"] * check.passed_before
    notes += [f"weakened: {line}" for line in view.get("weakened", [])[:2]]
    mark = "❌" if view.get("weakened") else MARKS[view["verdict"]]
    detail = view["detail"].replace(f"{run.workspace}/", "")
    return f"{mark} {describe_check(check, run)}: {detail}" + (f" ({'; '.join(notes)})" if notes else "")


def _verdict(check: RunCheck, run: Run) -> Json:
    if run.acted_since_checks or not check.outcome:
        return {"verdict": "unverified", "detail": "not checked since the last change"}
    return verdict_json(check.outcome)
