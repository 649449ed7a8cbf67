"""Follows a conversation's promises. Nobody can be asked any more, so one is broken only if nothing could keep it."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.readers.promises import is_stalling, news_in
from leadline.auditor.claims.readers.promises.subjects import subject_of
from leadline.auditor.claims.readers.request import read_request
from leadline.auditor.gate import promises
from leadline.auditor.records.acts import Act
from leadline.auditor.records.reply import Promise, Speaker
from leadline.auditor.scan.past import PastTurn, Trigger
from leadline.auditor.scan.survey import OtherWork
from leadline.auditor.scan.tally import BrokenPromise, ScanTally, Whereabouts
from leadline.auditor.scan.window import Window
from leadline.bridges.base.text import local_time, safe_line

_MOST_OPEN = 50


@dataclass
class _Waiting:
    promise: Promise
    where: Whereabouts
    request: str
    is_excused: bool
    """A job, a delegate, a gap or a reply in other words may have kept it, or the user called it off."""


class PromiseWatch:
    def __init__(self, tally: ScanTally, effects: Effects, others: OtherWork, zone: tzinfo) -> None:
        self._tally, self._effects, self._others, self._zone = tally, effects, others, zone
        self._waiting: list[_Waiting] = []

    def see(self, turn: PastTurn, window: Window) -> None:
        """Takes every turn in order, before its own promises are read."""
        self.settle(turn.at)
        for waiting in list(self._waiting):
            if any(promises.delivers(waiting.promise, text, turn.at) for text in (turn.reply, *turn.posted) if text):
                self._end(waiting, "kept")
            elif not waiting.is_excused:
                has_news = waiting.promise.kind == "report" and news_in(turn.reply) and not is_stalling(turn.reply)
                is_called_off = turn.trigger is Trigger.PERSON and Act.DELETE in read_request(turn.prompt).possible_acts
                waiting.is_excused = bool(has_news) or is_called_off or self._may_be_arranged(window)

    def read(self, turn: PastTurn, window: Window, where: Whereabouts) -> None:
        for read in promises.promises_in(turn.reply, window.prompt, turn.at, self._zone)[
            : _MOST_OPEN - len(self._waiting)
        ]:
            promise = promises.new_promise(turn.at, Speaker(), read, turn.reply, window.prompt)
            earlier = self._others.calls(window.began or turn.began, Act.SCHEDULE, promise.subject or ())
            jobs = (job for job in earlier if not job.error and not job.exit_code)
            has_a_job = any(subject_of(f"{job.command} {job.params}") & {*(promise.subject or ())} for job in jobs)
            is_excused = has_a_job or self._may_be_arranged(window)
            self._waiting.append(_Waiting(promise, where, safe_line(window.prompt, 300), is_excused))

    def _may_be_arranged(self, window: Window) -> bool:
        receipts = ToolRecord(window.calls, self._effects).receipts([Act.SCHEDULE, Act.CALENDAR])
        has_a_job = any(receipt.state not in (CallState.FAILED, CallState.SKIPPED) for receipt in receipts)
        return has_a_job or window.has_gap or window.has_handed_over

    def settle(self, now: datetime, *, is_the_end: bool = False) -> None:
        """Settles the promises whose time is up."""
        for waiting in list(self._waiting):
            promise = waiting.promise
            if now > (latest := promise.due_at + promises.JOB_LATENESS):
                reports = self._others.reports(promise.made_at, latest)
                was_kept = any(promises.delivers(promise, text, at) for at, text in reports)
                self._end(waiting, "kept" if was_kept else "unclear" if waiting.is_excused else "broken")
            elif is_the_end:
                self._end(waiting, "open")

    def _end(self, waiting: _Waiting, state: Literal["kept", "broken", "unclear", "open"]) -> None:
        self._waiting.remove(waiting)
        self._tally.promises[state] += 1
        if state == "broken":
            promise = waiting.promise
            detail = f"nothing was scheduled, and no {promise.kind} came by {local_time(promise.due_at, self._zone)}"
            said = {"text": promise.text, "due_at": promise.due_at, "detail": detail, "request": waiting.request}
            self._tally.broken.append(BrokenPromise(**dict(waiting.where), **said))
