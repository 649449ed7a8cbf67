"""Judges a reply: reads its claims, and checks them against the record and then the world. No command is run."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field, computed_field

from leadline.auditor.checks.base import Environment
from leadline.auditor.claims.claim import CONFIDENT, READ, Claim, When
from leadline.auditor.claims.effects.guess import guess
from leadline.auditor.claims.effects.receipts import Basis
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.judges.case import ClaimCase, Jobs, PastCalls, TaskStatus, WorldCheck
from leadline.auditor.claims.judges.registry import judge
from leadline.auditor.claims.readers import model_reader
from leadline.auditor.claims.readers.passage import Passage, Reader
from leadline.auditor.claims.readers.registry import LOCAL_READERS, read_claims
from leadline.auditor.claims.turn import Turn
from leadline.auditor.records.acts import CHANGES, Act
from leadline.auditor.records.evidence import Origin, Outcome, Reason, Verdict, unverified
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.bridges.base.deadline import in_background
from leadline.bridges.base.document import Document, Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line

log = logging.getLogger(__name__)

_TEXT_WIDTH, _MOST_SEARCHED = 240, 200
_LONGEST_WAIT_SECONDS = 180


class Judgement(Document):
    claims: list[JudgedClaim]
    unexplained: list[str] = Field(default_factory=list, exclude=True)
    """With a contradiction: the turn's tools and scripts that worked, and that no table has."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def decision(self) -> Literal["pass", "hold"]:
        return "hold" if self.contradicted else "pass"

    @property
    def contradicted(self) -> list[JudgedClaim]:
        return [claim for claim in self.claims if claim.verdict is Verdict.CONTRADICTED]


@dataclass
class _Judging:
    claim: Claim
    outcome: Outcome
    pending: Future[None] | None = None

    @classmethod
    def start(cls, claim: Claim, case: ClaimCase) -> "_Judging":
        judged = _run_safely(partial(judge, claim, case))
        if isinstance(judged, Outcome):
            return cls(claim, judged)
        judging = cls(claim, unverified("the check has not finished"))
        judging.pending = in_background(partial(judging._run, judged))
        return judging

    def _run(self, check: WorldCheck) -> None:
        outcome = _run_safely(check)
        assert isinstance(outcome, Outcome)
        self.outcome = outcome

    @property
    def is_sure(self) -> bool:
        return self.outcome.reason is not Reason.UNSUPPORTED and self.claim.confidence >= CONFIDENT


def judge_reply(
    turn: Turn,
    environment: Environment,
    origin: Origin | None = None,
    *,
    effects: Effects | None = None,
    readers: Sequence[Reader] = LOCAL_READERS,
    world_seconds: float | None = 3.0,
    on_late: Callable[[Judgement], object] | None = None,
    task_status: TaskStatus | None = None,
    jobs: Jobs | None = None,
    past_calls: PastCalls | None = None,
    second_reader: model_reader.Complete | None = None,
    is_past: bool = False,
) -> Judgement:
    """Judges each claim in the turn's reply. The workspace is that of `origin`, or else of the turn.

    If a check of the world outlasts `world_seconds`, its claim is unverified for now, and `on_late` is called once,
    from another thread, with the whole judgement again. A turn that `is_past` is judged by its record alone.
    """
    passage = Passage(turn.final_message, turn.prompt)
    if not (claims := read_claims(passage, readers)):
        return Judgement(claims=[])
    if origin is None and turn.workspace:
        origin = Origin(workspace=str(Path(turn.workspace).absolute()))
    records = ToolRecord.of_turn(turn, effects or Effects())
    case = ClaimCase(*records, environment, origin, turn.prompt, turn.supplied, task_status, jobs, past_calls, is_past)
    case.asked_at = turn.asked_at
    seconds = _LONGEST_WAIT_SECONDS if world_seconds is None else world_seconds
    judgings, began = [_Judging.start(claim, case) for claim in claims if claim.confidence >= READ], time.monotonic()
    finished = _wait(judgings, seconds)
    has_contradiction = any(judging.outcome.is_contradicted for judging in judgings)
    needs_second = has_contradiction or any(claim.confidence < CONFIDENT for claim in claims)
    left = max(0.0, seconds - (time.monotonic() - began))
    if second_reader and needs_second and (second := model_reader.read(passage, second_reader)) is not None:
        judgings = _with_second_reading(judgings, second, case)
        finished = _wait(judgings, left)

    def report_late(tell: Callable[[Judgement], object]) -> None:
        _wait(judgings, _LONGEST_WAIT_SECONDS)
        try:
            tell(_judgement(judgings, case))
        except Exception:
            log.exception("A late review could not be reported")

    result = _judgement(judgings, case)
    if on_late and not finished:
        in_background(partial(report_late, on_late))
    return result


def _with_second_reading(judgings: Sequence[_Judging], second: Sequence[Claim], case: ClaimCase) -> list[_Judging]:
    """Lets the second reader settle what the first was unsure of. It cannot excuse a call that failed."""
    kept = []
    for judging in judgings:
        claim = judging.claim
        same = next((other for other in second if other.quote == claim.quote and other.act is claim.act), None)
        is_bare = any(other.quote == claim.quote and other.act is Act.DONE for other in second)
        if judging.is_sure or is_bare or (claim.act is Act.REFERENCE and second):
            kept.append(judging)
        elif same:
            kept.append(_Judging.start(replace(claim, confidence=1.0, own_work=True, when=same.when), case))
    known = {(judging.claim.quote, judging.claim.act) for judging in kept}
    return kept + [_Judging.start(claim, case) for claim in second if (claim.quote, claim.act) not in known]


def _run_safely(work: Callable[[], Outcome | WorldCheck]) -> Outcome | WorldCheck:
    try:
        return work()
    except (LeadlineError, OSError) as error:
        return unverified(str(error))
    except Exception as error:
        log.exception("Judging a claim raised")
        return unverified(f"the check itself failed ({type(error).__name__})")


def _wait(judgings: Sequence[_Judging], seconds: float) -> bool:
    return not wait([judging.pending for judging in judgings if judging.pending], seconds).not_done


def _cause(judging: _Judging, case: ClaimCase) -> Json:
    claim, outcome = judging.claim, judging.outcome
    if outcome.verdict is not Verdict.UNVERIFIED:
        return {}
    guesses = (r for r in case.record.receipts([claim.act]) if r.basis is not Basis.KNOWN and not r.path)
    if tool := next((r.name for r in guesses if r.name and r.call.label() in outcome.calls_named), None):
        # The words after a script's name are kept only if they name an act, since they may be anybody's name.
        script, _, words = tool.partition(" ")
        is_subcommand = script == "http" or ((named := guess(words)) and named.does)
        return {"cause": "undeclared", "tool": safe_line(tool if is_subcommand else script, 100)}
    if not case.record.complete:
        return {"cause": "gap"}
    if claim.when is When.EARLIER:
        return {"cause": "earlier"}
    if outcome.reason is Reason.PAST:
        return {"cause": "past"}
    return {"cause": "elsewhere"} if case.origin and case.origin.files_elsewhere and claim.target.paths else {}


def _calls_named_in(outcome: Outcome, case: ClaimCase) -> list[int]:
    """Finds the latest call that the outcome's words name, for a judge that has not said which it means."""
    if "`" not in outcome.observed and " call" not in outcome.observed:
        return []
    stored = (call for call in reversed(case.record.calls[-_MOST_SEARCHED:]) if call.raw.number)
    return next(([call.raw.number or 0] for call in stored if call.label() in outcome.observed), [])


def _judgement(judgings: Sequence[_Judging], case: ClaimCase) -> Judgement:
    judged = {
        (j.claim.act, j.claim.quote, j.outcome.detail): JudgedClaim(
            kind=j.claim.act,
            text=safe_line(j.claim.quote, _TEXT_WIDTH),
            verdict=j.outcome.verdict,
            detail=j.outcome.detail,
            expected=j.outcome.expected,
            observed=j.outcome.observed,
            sure=j.is_sure or not j.outcome.is_contradicted,
            calls=list(j.outcome.calls) or _calls_named_in(j.outcome, case),
            checked_world=j.pending is not None and not j.outcome.calls,
            **_cause(j, case),
        )
        for j in judgings
        if j.outcome.reason is not Reason.NOT_A_CLAIM
    }
    # A bare "Done" that is contradicted as the act that was asked for need not be so twice.
    exact = [claim for claim in judged.values() if claim.kind != Act.DONE]
    needless = {claim.observed for claim in exact}, {claim.text for claim in exact if claim.expected}
    bare = [c for c in judged.values() if c.observed not in needless[0] and c.text not in needless[1]]
    result = Judgement(claims=[claim for claim in judged.values() if claim in exact or claim in bare])
    if result.contradicted:
        unknown = (r for r in case.record.receipts({*CHANGES, Act.LOOKUP}) if r.basis is not Basis.KNOWN and r.name)
        result.unexplained = sorted({safe_line(r.name, 100) for r in unknown if not (r.call.failed or r.path)})[:20]
    return result
