"""A kernel run, read as a story to learn from."""

import hashlib
import json
from collections.abc import Sequence

from leadline.auditor.ledger.database import Ledger
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.experience.learning.outcomes import Failure, Story
from leadline.kernel.experience.recall.prompt_recall import ids_in
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.state.records import Exit, Run, Step
from leadline.kernel.tools.registry import TOOLS

_ACTS = {tool.spec.name: tool.acts for tool in TOOLS}
# A run that was stopped, lost its model or waits for a grant has not been judged.
_JUDGED = (Exit.REVIEW_FAILED, Exit.GAVE_UP, Exit.FRUSTRATED, Exit.STEP_BUDGET, Exit.TOKEN_BUDGET, Exit.COST_BUDGET)


def story_of(ledger: Ledger, run: Run, steps: Sequence[Step]) -> Story:
    """Of a continued run, only the failures since it was last judged."""
    names = {f"run-{run.id}.{count}": count for count in range(len(steps) + 1)}
    with ledger.read() as tx:
        judged = [e for e in Episodes(tx).get(names) if e.verdict is not Verdict.UNVERIFIED]
    start = max((names[episode.id] for episode in judged), default=0)
    failed = [
        n for n, step in enumerate(steps) if n >= start and step.failed and (_acts(step) or step.kind == "review")
    ]
    if run.exit is Exit.VERIFIED:
        verdict, failed = Verdict.VERIFIED, [n for n in failed if _was_answered(steps, n)]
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
    failures = [Failure(_tried(steps, n), _seen(run, steps[n])) for n in failed]
    fix = _path(steps[failed[-1] + 1 if failed else start :])
    return Story(episode, run.goal, _subjects(run), failures, _path(steps), fix, stated=run.goal)


def _acts(step: Step) -> bool:
    if step.kind != "tool" or step.refused or step.state != "finished":
        return False
    return _ACTS[step.tool](step.arguments) if step.tool in _ACTS else True


def _call(step: Step) -> str:
    return f"{step.tool} {json.dumps(mask_all(step.arguments), ensure_ascii=False)}"


def _was_answered(steps: Sequence[Step], failure: int) -> bool:
    """A call that simply worked the second time, or was dropped, is no recovery."""
    return any(call != _call(steps[failure]) for call in _path(steps[failure + 1 :]))


def _tried(steps: Sequence[Step], failure: int) -> str:
    if steps[failure].kind == "tool":
        return _call(steps[failure])
    return "; ".join(_path(steps[:failure])[-2:]) or "reporting it done with nothing changed"


def _seen(run: Run, step: Step) -> str:
    """Without the advice that came with it, and without a review's opening and closing lines."""
    text = step.result.replace(f"{run.workspace}/", "")
    for advice in run.advice:
        text = text.replace(advice.text, "")
    return "\n".join(text.strip().splitlines()[1:-1]) if step.kind == "review" else text


def _path(steps: Sequence[Step]) -> list[str]:
    """The calls that changed something and worked, without those that a later one replaced."""
    latest: dict[str, str] = {}
    for step in steps:
        if _acts(step) and not step.failed:
            key = f"write {step.arguments.get('path')}" if step.tool == "write" else _call(step)
            latest.pop(key, None)
            latest[key] = _call(step)
    return list(latest.values())


def _subjects(run: Run) -> list[str]:
    checks = [check.evidence.model_dump_json().replace(run.workspace, "") for check in run.checks]
    texts = (f"{run.source}\n{text}" for text in (run.goal, *checks))
    return [hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12] for text in texts]
