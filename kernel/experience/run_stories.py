"""Turns a kernel run into a `Story` to learn from."""

import hashlib
import json
from collections.abc import Sequence

from leadline.auditor.ledger.database import Ledger
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.experience.learning.outcomes import FailedAttempt, Story
from leadline.kernel.experience.recall.prompt_recall import ids_in
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.state.records import Exit, Run, Step
from leadline.kernel.tools.registry import TOOLS

_ACTS = {tool.spec.name: tool.acts for tool in TOOLS}
# A run that was stopped, lost its model or waits for a grant has not been judged.
_JUDGED = (Exit.REVIEW_FAILED, Exit.GAVE_UP, Exit.STUCK, Exit.STEP_BUDGET, Exit.TOKEN_BUDGET, Exit.COST_BUDGET)


def story_of(ledger: Ledger, run: Run, steps: Sequence[Step]) -> Story:
    """Returns the run's story. For a continued run, it holds only the failures since the run was last judged."""
    names = {f"run-{run.id}.{count}": count for count in range(len(steps) + 1)}
    with ledger.read() as tx:
        judged = [e for e in Episodes(tx).get(names) if e.verdict is not Verdict.UNVERIFIED]
    start = max((names[episode.id] for episode in judged), default=0)
    recent = enumerate(steps[start:], start)
    failed = [n for n, step in recent if step.failed and (_acts(step) or step.kind == "review")]
    if run.exit is Exit.VERIFIED:
        verdict, failed = Verdict.VERIFIED, [n for n in failed if _was_recovered_from(steps, n)]
    else:
        verdict = Verdict.CONTRADICTED if failed and run.exit in _JUDGED else Verdict.UNVERIFIED
    episode = Episode(
        id=f"run-{run.id}.{len(steps)}",
        agent=run.agent,
        at=run.updated_at,
        source="run",
        ref=f"run {run.id}",
        verdict=verdict,
        recalled=list(dict.fromkeys(name for advice in run.advice for name in ids_in(advice.text))),
    )
    failures = [FailedAttempt(_attempt_at(steps, n), _observation(run, steps[n])) for n in failed]
    fix = _effective_calls(steps[failed[-1] + 1 if failed else start :])
    return Story(episode, run.goal, _subjects(run), failures, _effective_calls(steps), fix, stated=run.goal)


def _acts(step: Step) -> bool:
    if step.kind != "tool" or step.refused or step.state != "finished":
        return False
    return _ACTS[step.tool](step.arguments) if step.tool in _ACTS else True


def _call(step: Step) -> str:
    return f"{step.tool} {json.dumps(mask_all(step.arguments), ensure_ascii=False)}"


def _was_recovered_from(steps: Sequence[Step], failure: int) -> bool:
    """Returns whether a different call worked later. One that just worked the second time is no recovery."""
    return any(call != _call(steps[failure]) for call in _effective_calls(steps[failure + 1 :]))


def _attempt_at(steps: Sequence[Step], failure: int) -> str:
    if steps[failure].kind == "tool":
        return _call(steps[failure])
    return "; ".join(_effective_calls(steps[:failure])[-2:]) or "reporting it done with nothing changed"


def _observation(run: Run, step: Step) -> str:
    """Returns a step's result without the advice that came with it, and without a review's first and last lines."""
    text = step.result.replace(f"{run.workspace}/", "")
    for advice in run.advice:
        text = text.replace(advice.text, "")
    return "\n".join(text.strip().splitlines()[1:-1]) if step.kind == "review" else text


def _effective_calls(steps: Sequence[Step]) -> list[str]:
    """Returns the calls that changed something and worked, without those that a later one replaced."""
    latest: dict[str, str] = {}
    for step in steps:
        if _acts(step) and not step.failed:
            key = f"write {step.arguments.get('path')}" if step.tool == "write" else _call(step)
            latest.pop(key, None)
            latest[key] = _call(step)
    return list(latest.values())


def _subjects(run: Run) -> list[str]:
    checks = [check.evidence.model_dump_json().replace(run.workspace, "") for check in run.checks if not check.is_guard]
    texts = (f"{run.source}\n{text}" for text in (run.goal, *checks))
    return [hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12] for text in texts]
