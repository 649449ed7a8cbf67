"""Judging a reply: read its claims, ask the record, and then the world. Nothing is ever run."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import computed_field

from leadline.auditor.checks.base import Environment
from leadline.auditor.claims.case import Case, Jobs, Look, TaskStatus
from leadline.auditor.claims.judged import JudgedClaim
from leadline.auditor.claims.kinds.registry import KINDS
from leadline.auditor.claims.prose import read_prose
from leadline.auditor.claims.reading import Claim, read_claims
from leadline.auditor.claims.record import Record
from leadline.auditor.claims.turn import Turn
from leadline.auditor.evidence import Origin, Outcome, Verdict, shown, unverified
from leadline.auditor.model import Model
from leadline.bridges.errors import LeadlineError

log = logging.getLogger(__name__)

_TEXT_WIDTH = 240
_LONGEST_WAIT_SECONDS = 180


class Review(Model):
    claims: list[JudgedClaim]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def decision(self) -> Literal["pass", "hold"]:
        return "hold" if self.contradicted else "pass"

    @property
    def contradicted(self) -> list[JudgedClaim]:
        return [claim for claim in self.claims if claim.verdict is Verdict.CONTRADICTED]


def review(
    turn: Turn,
    environment: Environment,
    origin: Origin | None = None,
    *,
    world_seconds: float | None = 3.0,
    on_late: Callable[[Review], object] | None = None,
    task_status: TaskStatus | None = None,
    jobs: Jobs | None = None,
) -> Review:
    """The workspace is that of `origin`, or else of the turn.

    If a check of the world outlasts `world_seconds`, its claim is unverified for now, and `on_late` is called once,
    from another thread, with the whole review again.
    """
    if origin is None and turn.workspace:
        origin = Origin(workspace=str(Path(turn.workspace).absolute()))
    prose = read_prose(turn.final_message)
    case = Case(prose, Record(turn), environment, origin, task_status, jobs)
    claims = read_claims(prose)
    outcomes: list[Outcome] = []
    lookers: list[threading.Thread] = []

    def look_into(position: int, look: Look) -> None:
        outcome = _safely(look)
        assert isinstance(outcome, Outcome)
        outcomes[position] = outcome

    for position, claim in enumerate(claims):
        judged = _safely(partial(KINDS[claim.kind], claim, case))
        if isinstance(judged, Outcome):
            outcomes.append(judged)
        else:
            outcomes.append(unverified("the check has not finished"))
            lookers.append(threading.Thread(target=look_into, args=(position, judged), name="claim", daemon=True))
            lookers[-1].start()

    def report_late(tell: Callable[[Review], object]) -> None:
        _wait(lookers, _LONGEST_WAIT_SECONDS)
        try:
            tell(_review(claims, outcomes))
        except Exception:
            log.exception("A late review could not be reported")

    finished = _wait(lookers, _LONGEST_WAIT_SECONDS if world_seconds is None else world_seconds)
    result = _review(claims, outcomes)
    if on_late and not finished:
        threading.Thread(target=report_late, args=(on_late,), name="late-review", daemon=True).start()
    return result


def _safely(judge: Callable[[], Outcome | Look]) -> Outcome | Look:
    try:
        return judge()
    except (LeadlineError, OSError) as error:
        return unverified(str(error))
    except Exception as error:
        log.exception("Judging a claim raised")
        return unverified(f"the check itself failed ({type(error).__name__})")


def _wait(threads: list[threading.Thread], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return not any(thread.is_alive() for thread in threads)


def _review(claims: list[Claim], outcomes: list[Outcome]) -> Review:
    judged = {
        (claim.kind, claim.sentence.text, outcome.detail): JudgedClaim(
            kind=claim.kind,
            text=shown(
                claim.sentence.text if len(claim.sentence.text) <= _TEXT_WIDTH else claim.clause.text, _TEXT_WIDTH
            ),
            verdict=outcome.verdict,
            detail=outcome.detail,
            expected=outcome.expected,
            observed=outcome.observed,
        )
        for claim, outcome in zip(claims, outcomes, strict=True)
    }
    return Review(claims=list(judged.values()))
