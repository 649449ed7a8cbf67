"""What a kind of claim is given to judge by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from leadline.auditor.checking import Job, check_all
from leadline.auditor.checks.base import Environment
from leadline.auditor.claims.language import says
from leadline.auditor.claims.prose import Prose
from leadline.auditor.claims.record import Record
from leadline.auditor.evidence import Evidence, Origin, Outcome, unverified

T = TypeVar("T")
Look = Callable[[], Outcome]
"""A check of the world, which may be slow. A judge returns one when the record does not settle the claim."""
TaskStatus = Callable[[str], str | None]
Jobs = Callable[[], Sequence[Any] | None]

_RECENT, _BEFORE_FIRST_CALL = timedelta(hours=1), timedelta(minutes=2)


@dataclass
class Case:
    prose: Prose
    record: Record
    environment: Environment
    origin: Origin | None
    """None without a workspace."""
    task_status: TaskStatus | None = None
    jobs: Jobs | None = None
    _worked_out: dict[object, Any] = field(default_factory=dict)

    def once(self, work: Callable[["Case"], T]) -> T:
        """What several claims need is worked out for the first."""
        if work not in self._worked_out:
            self._worked_out[work] = work(self)
        result: T = self._worked_out[work]
        return result

    def reply_says(self, term: str) -> bool:
        if term not in self._worked_out:
            self._worked_out[term] = any(says(term, sentence.words) for sentence in self.prose.sentences)
        return bool(self._worked_out[term])

    def in_world(self, look: Callable[[Origin], Outcome]) -> Outcome | Look:
        origin = self.origin
        return (lambda: look(origin)) if origin else unverified("there is no workspace to look in")

    def check(self, origin: Origin, **evidence: object) -> Outcome:
        return check_all([Job(Evidence.model_validate(evidence), origin, pinned=False)], self.environment)[0]

    def is_recent(self, moment: datetime | None) -> bool:
        """Made during the conversation; or in the last hour, if the record has no times."""
        began = self.record.began_at
        since = began - _BEFORE_FIRST_CALL if began else self.environment.clock() - _RECENT
        return moment is not None and moment >= since

    def folders(self, origin: Origin) -> list[Path]:
        """Where the agent worked, latest first. Some may not exist here."""
        return list(dict.fromkeys([*map(origin.resolve, self.record.folders), origin.resolve(None)]))
