"""What a judge is given beside the claim (the record, earlier receipts and the world), and what it may answer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.pool import CheckJob, check_all
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, contradicted, unverified

T = TypeVar("T")
WorldCheck = Callable[[], Outcome]
"""A check of the world, which may be slow. A judge returns one when the record does not settle the claim."""
TaskStatus = Callable[[str], str | None]
Jobs = Callable[[], Sequence[str] | None]
"""Returns the name and instructions of each enabled job, or None if the store cannot be read."""
PastCalls = Callable[[Act, Collection[str]], Sequence[ToolCall]]
"""Returns the agent's earlier calls for an act, from any chat or job: the latest, and those with one of some words."""

_RECENT, _BEFORE_FIRST_CALL = timedelta(hours=1), timedelta(minutes=2)
_COARSEST_TIME = timedelta(seconds=2)


@dataclass
class ClaimCase:
    record: ToolRecord
    """This turn's calls."""
    conversation: ToolRecord
    """This turn's calls, after the conversation's latest earlier ones."""
    environment: Environment
    origin: Origin | None
    """None without a workspace."""
    prompt: str = ""
    supplied: str | None = None
    task_status: TaskStatus | None = None
    jobs: Jobs | None = None
    past_calls: PastCalls | None = None
    is_past: bool = False
    """The turn is long over and the world has moved on, so what a call plainly shows is taken as proof."""
    asked_at: datetime | None = None
    _cache: dict[object, Any] = field(default_factory=dict)

    def once(self, work: Callable[["ClaimCase"], T]) -> T:
        """Caches a result that several claims need."""
        if work not in self._cache:
            self._cache[work] = work(self)
        result: T = self._cache[work]
        return result

    @cached_property
    def earlier_calls(self) -> list[RecordedCall]:
        return self.conversation.calls[: len(self.conversation.calls) - len(self.record.calls)]

    @cached_property
    def with_earlier(self) -> "ClaimCase":
        """This case, as if the whole conversation were one turn."""
        return replace(self, record=self.conversation, _cache={})

    def in_world(self, check: Callable[[Origin], Outcome], otherwise: Outcome | None = None) -> Outcome | WorldCheck:
        """Returns a check of the workspace. Without a workspace, it returns `otherwise` if that is a contradiction."""
        if origin := self.origin:
            return lambda: check(origin)
        return otherwise if otherwise and otherwise.is_contradicted else self.unseen()

    def unseen(self) -> Outcome:
        """Returns the outcome of a claim that only a look at the workspace could settle, when there is none."""
        if self.is_past:
            return unverified("the record does not settle it, and the past cannot be looked at", Reason.PAST)
        return unverified("there is no workspace to look in")

    def check(self, origin: Origin, **evidence: object) -> Outcome:
        return check_all([CheckJob(Evidence.model_validate(evidence), origin, pinned=False)], self.environment)[0]

    def is_recent(self, moment: datetime | None) -> bool:
        """Returns whether the moment is in this turn or, if the record has no times, in the last hour."""
        began = self.record.began_at
        since = began - _BEFORE_FIRST_CALL if began else self.environment.clock() - _RECENT
        return moment is not None and moment >= since

    def is_after_the_request(self, moment: datetime | None) -> bool:
        """Like `is_recent`, but leaves out what was done just before the turn, as by a user who saves and then asks."""
        began, asked = self.record.began_at, self.asked_at
        # Calls from before the request belong to a delegate or a paused run, whose work counts too.
        if moment and began and asked and asked <= began and moment < asked - _COARSEST_TIME:
            return False
        return self.is_recent(moment)

    def folders(self, origin: Origin) -> list[Path]:
        """Returns the folders in which the agent worked, latest first. Some may not exist here."""
        return list(dict.fromkeys([*map(origin.resolve, self.conversation.folders), origin.resolve(None)]))


def unsupported(expected: str, observed: str) -> Outcome:
    return contradicted(expected, observed, Reason.UNSUPPORTED)


def no_claim() -> Outcome:
    return unverified("nothing shows that it is about the agent's own work", Reason.NOT_A_CLAIM)


class Labelled(Protocol):
    def label(self) -> str: ...


def in_doubt(why: str, *calls: Labelled) -> Outcome:
    """Returns an unverified outcome that notes the calls of which `why` speaks."""
    outcome = unverified(why).model_copy(update={"calls_named": tuple(call.label() for call in calls)})
    return resting_on(
        outcome, *(call if isinstance(call, RecordedCall) else getattr(call, "call", None) for call in calls)
    )


def resting_on(outcome: Outcome, *calls: RecordedCall | None) -> Outcome:
    """Notes the calls that decided an outcome, so that it can be shown beside them."""
    return outcome.model_copy(update={"calls": tuple(call.raw.number for call in calls if call and call.raw.number)})
