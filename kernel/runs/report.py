"""Renders a run as text for people and as JSON for scripts."""

from leadline.auditor.records.acts import acts_named
from leadline.auditor.reports.hypothesis_json import verdict_json
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted, plain, safe_line
from leadline.kernel.acceptance.criteria import describe_check
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.records import ChangedFile, Run, Step

MARKS = {
    **{"done": "✅", "unverified": "❔", "failed": "❌", "waiting": "🙋", "stopped": "⏸", "running": "⏳"},
    **{"answered": "💬", "verified": "✅", "contradicted": "❌"},
}
_PLAIN_FIELDS = {
    *("id", "session", "goal", "agent", "model", "hypothesis", "workspace", "commit", "exit", "reason", "reply"),
    *("claims", "plan", "spent", "budget", "incident", "created_at", "updated_at"),
    *("changed", "changed_count", "ignored", "undone", "remarks"),
}
_WHOSE = {"model": "proposed by the model", "project": "the project's tests"}
_TRIALS = {
    "fails": "fails without the change",
    "passes": "shows nothing: the change makes no difference to it",
    "unknown": "could not be tried without the change",
}
_LOOKING = acts_named("lookup found nothing reference")
_MOST_LISTED = 10


def as_json(run: Run) -> Json:
    checks = [
        check.evidence.to_json(compact=True)
        | _verdict(check, run)
        | {"by": check.by, "passedBefore": check.passed_before, "withoutChange": check.without_change}
        | {"showsWork": check.shows_work, "excused": check.excused, "learnedAs": check.learned_as}
        for check in run.checks
    ]
    further = {"checks": checks, "branch": run.worktree.branch if run.worktree else None}
    return {"status": run.status} | run.model_dump(mode="json", include=_PLAIN_FIELDS) | further


def line(run: Run) -> str:
    return f"{MARKS[run.status]} {run.id} {run.status}: {safe_line(run.goal, 70)}"


def step_line(step: Step) -> str:
    what = step.headline if step.kind == "tool" else step.action
    outcome = "refused" if step.refused else "failed" if step.failed else "" if step.state == "finished" else step.state
    return f"{step.number}. {what}" + (f" ({outcome})" if outcome else "")


def retry_line(reason: str, seconds: float) -> str:
    return f"↻ {safe_line(reason, 300).rstrip('.')}. Trying again in {seconds:g} s."


def undone_line(run_id: int, files: int) -> str:
    done = f"Put {counted(files, 'file')} back as before run {run_id}."
    way_back = f"To take that back: leadline kernel runs redo {run_id}"
    return f"{done} Commits, packages and other folders are untouched.\n{way_back}"


def result(run: Run, *, reply_width: int = 4000) -> str:
    """Returns the verdict and the evidence, and then the model's words, quoted so that they cannot pass for either."""
    lines = [f"{MARKS[run.status]} Run {run.id} {run.status}: {safe_line(run.goal, 120)}"]
    lines += [run.reason] if run.reason and run.status != "answered" else []
    lines += _first([_check_line(check, run) for check in run.checks], "checks")
    lines += [*doubts(run), *_changes(run), *whereabouts(run)]
    if run.reply and reply_width:
        reply = plain(run.reply[:reply_width]) + "…" * (len(run.reply) > reply_width)
        lines += ["", *(f"> {text}" for text in reply.splitlines()), ""]
    cost = f", ${run.spent.cost:.2f}" if run.spent.cost >= 0.005 else ""
    spent = f"{counted(run.spent.steps, 'step')}, {counted(run.spent.tokens, 'token')}{cost}, {run.spent.seconds:.0f} s"
    return "\n".join([*lines, spent])


def doubts(run: Run) -> list[str]:
    """Returns the claims that did not verify, and the remarks. What an answer says it saw is no report of work."""
    doubted = [claim for claim in run.claims if claim.verdict != "verified"]
    doubted = [claim for claim in doubted if run.status != "answered" or claim.kind not in _LOOKING]
    claims = [f'{MARKS[c.verdict]} Claim {c.verdict}: "{safe_line(c.text, 120)}"' for c in doubted[:5]]
    return [*claims, *(f"⚠️ {remark}" for remark in run.remarks)]


def whereabouts(run: Run) -> list[str]:
    """Says where the result is, if it is not simply in the folder."""
    ignored = safe_line(", ".join(run.ignored), 200)
    if not (worktree := run.worktree):
        return [f"Also wrote what git ignores: {ignored}"] if ignored else []
    if worktree.has_own_repository:
        where = f"{run.source} has no git repository, so it is as it was. The result is in {run.workspace}"
        return [where] if run.commit or ignored else []
    lines = [f"Branch {worktree.branch} at {run.commit[:7]}, in {worktree.repository}"] if run.commit else []
    return lines + [f"On no branch, since git ignores it, but kept in {worktree.path}: {ignored}"] * bool(ignored)


def check_notes(check: RunCheck) -> list[str]:
    """Says whose a check is, and what it shows."""
    notes = [f"learned as {check.learned_as}" if check.learned_as else _WHOSE.get(check.by)]
    if check.without_change:
        notes.append(_TRIALS[check.without_change])
    elif check.passed_before:
        notes.append("passed before the run")
    if check.excused and check.failing_before and check.failing_before.count:
        notes.append("no worse than before the run")
    return list(filter(None, notes))


def file_line(file: ChangedFile) -> str:
    size = f"+{file.lines[0]:,} -{file.lines[1]:,}" if file.lines else ""
    how = {"changed": "", "large": "too large to record"}.get(file.how, file.how)
    return f"{safe_line(file.path, 160)} ({', '.join(filter(None, (how, size))) or file.how})"


def _changes(run: Run) -> list[str]:
    if not run.changed:
        return []
    heading = f"Changed {counted(run.changed_count, 'file')}{', since undone' * run.undone}:"
    return [heading, *_first([f"  {file_line(file)}" for file in run.changed], "files", run.changed_count)]


def _first(lines: list[str], what: str, total: int = 0) -> list[str]:
    more = max(total, len(lines)) - _MOST_LISTED
    return lines[:_MOST_LISTED] + [f"…and {more:,} more {what}"] * (more > 0)


def _check_line(check: RunCheck, run: Run) -> str:
    view = _verdict(check, run)
    notes = check_notes(check) + [f"weakened: {line}" for line in view.get("weakened", [])[:2]]
    is_excused = check.excused and view["verdict"] == "contradicted"
    mark = "❌" if view.get("weakened") else "➖" if is_excused else MARKS[view["verdict"]]
    detail = view["detail"].replace(f"{run.workspace}/", "")
    return f"{mark} {describe_check(check, run)}: {detail}" + (f" ({'; '.join(notes)})" if notes else "")


def _verdict(check: RunCheck, run: Run) -> Json:
    if run.acted_since_checks or not check.outcome:
        return {"verdict": "unverified", "detail": "not checked since the last change"}
    return verdict_json(check.outcome)
