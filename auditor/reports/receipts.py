"""Lists what the agents really did, from the log of their tool calls. Chat, terminal and digest share it."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate.transcript import ACTS_KEPT
from leadline.auditor.hypotheses.intake.dates import read_date
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.deeds import Doer
from leadline.auditor.records.deed import Deed, LoggedDeed, folded
from leadline.bridges.base.document import Json
from leadline.bridges.base.durations import read_duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.spelling import fold_spelling
from leadline.bridges.base.text import counted, one_line

_A_DAY, _A_MOMENT = timedelta(days=1), timedelta(seconds=1)
_IN_THE_DIGEST, _READ_FOR_THE_DIGEST = 8, 200
_STATES = {"done": "done", "failed": "failed", "skipped": "not done", "pending": "pending", "unknown": "unclear"}


@dataclass(frozen=True)
class ReceiptQuery:
    when: str = "today"
    agent: str = ""
    chat: str = ""
    job: str = ""

    def admits(self, doer: Doer) -> bool:
        agent, chat, job, place = map(fold_spelling, (self.agent, self.chat, self.job, doer.place))
        is_chat = chat in (doer.chat, doer.chat.partition(":")[2]) or (not doer.job and chat in place)
        is_job = bool(doer.job) and (job == fold_spelling(doer.job) or job in place)
        return agent in ("", fold_spelling(doer.agent)) and (not chat or is_chat) and (not job or is_job)


class _Line(NamedTuple):
    heading: str
    """The day, the agent and the place."""
    text: str
    rank: int


@dataclass(frozen=True)
class Receipts:
    title: str
    since: datetime
    zone: tzinfo
    counts: Counter[str]
    """All that the query admits, by state."""
    latest: list[tuple[LoggedDeed, Deed]]
    """Each with as much of it as the reader may see."""
    if_none: str
    """What to say if there are none."""

    def to_json(self) -> Json:
        rows = [
            one.model_dump(mode="json", include={"at", "agent", "session", "chat", "place", "job"})
            | deed.to_json()
            | {"text": str(deed)}
            for one, deed in self.latest
        ]
        counts = {state: self.counts[state] for state in _STATES}
        return {"since": self.since.isoformat(), "total": self.counts.total(), "counts": counts, "receipts": rows}

    def text(self, for_more: str, most_lines: int | None = None) -> str:
        if not self.counts:
            return f"🧾 {self.title}: {self.if_none}"
        counts = ", ".join(f"{self.counts[state]:,} {word}" for state, word in _STATES.items() if self.counts[state])
        lines = self._lines()
        shown = _pick(lines, most_lines or len(lines))
        parts = [f"🧾 {self.title}: {counts}"]
        for heading, under in groupby(shown, lambda line: line.heading):
            parts += [heading, *(line.text for line in under)]
        is_cut = len(shown) < len(lines) or len(self.latest) < self.counts.total()
        return "\n".join(parts + [f"…and more. {for_more}"] * is_cut)

    def _lines(self) -> list[_Line]:
        lines = []
        for (label, _), alike in groupby(self.latest, lambda pair: (self._label(pair[0]), pair[0].run)):
            lines += [label._replace(text=f"{label.text} {line}") for line in folded(deed for _, deed in alike)]
        return lines

    def _label(self, one: LoggedDeed) -> _Line:
        local, who = one.at.astimezone(self.zone), f"{one.agent} in {one.place}" if one.place else one.agent
        return _Line(f"{local:%a} {local.day} {local:%b}, {who}:", f"{local:%H:%M}", one.deed.rank)


def _pick(lines: list[_Line], most: int) -> list[_Line]:
    """Keeps the lines that matter most, and of equal ones the latest."""
    kept = sorted(range(len(lines)), key=lambda at: (lines[at].rank, -at))[:most]
    return [lines[at] for at in sorted(kept)]


def read_period(text: str, now: datetime, zone: tzinfo) -> tuple[str, datetime, datetime]:
    """Returns a period's name, its start and its end. Whole days are the operator's, and include today."""
    spelling, midnight = text.strip().lower() or "today", datetime.combine(now.astimezone(zone).date(), time(), zone)
    if span := read_duration({"week": "7", "month": "30"}.get(spelling, spelling), usual_unit="d"):
        if span > ACTS_KEPT:
            raise LeadlineError(f"Receipts are kept for {ACTS_KEPT.days} days. `leadline scan` reads older history.")
        if re.search(r"\d ?h", spelling):
            return f"In the last {counted(round(span / timedelta(hours=1)), 'hour')}", now - span, now + _A_MOMENT
        if span >= _A_DAY:
            return f"In the last {counted(span.days, 'day')}", midnight - (span.days - 1) * _A_DAY, now + _A_MOMENT
    with suppress(ValueError):
        if not isinstance(day := read_date(spelling, now, zone), datetime):
            start = datetime.combine(day, time(), zone)
            return {midnight: "Today", midnight - _A_DAY: "Yesterday"}.get(start, f"On {day}"), start, start + _A_DAY
    advice = "Say today, yesterday, 7d, 12h or a date. A name needs the word agent, chat or job before it."
    raise LeadlineError(f'"{one_line(text.strip(), 40)}" is not a period. {advice}')


def find(tx: Transaction, auditor: Auditor, query: ReceiptQuery, most: int) -> Receipts:
    """Returns the receipts that `tx` can see."""
    zone = auditor.settings.alerts.zone
    title, since, until = read_period(query.when, tx.now, zone)
    everybody = tx.deeds.count(since, until)
    wanted = {doer: counts for doer, counts in everybody.items() if query.admits(doer)}
    latest = [(one, one.shown(to_operator=tx.sight is None)) for one in tx.deeds.between(since, until, wanted, most)]
    narrowed = {"agent": query.agent, "chat": query.chat, "job": query.job}
    title += "".join(f", {kind} {one_line(name, 40)}" for kind, name in narrowed.items() if name)
    title += "" if tx.sight is None else ", in this conversation"
    if_none = _others(everybody) if everybody else _why_none(tx, auditor, since, until)
    return Receipts(title, since, zone, sum(wanted.values(), Counter()), latest, if_none)


def _others(doers: dict[Doer, Counter[str]]) -> str:
    names = sorted({f"{doer.agent} in {doer.place}" if doer.place else doer.agent for doer in doers})
    return f"none. There are receipts of {'; '.join(names[:8])}."


def _why_none(tx: Transaction, auditor: Auditor, since: datetime, until: datetime) -> str:
    """Tells an idle day from one that Leadline did not see."""
    if auditor.settings.gate.mode == "off":
        return '⚠️ none is recorded, because gate.mode is "off".'
    first = tx.deeds.first_at()
    if until < tx.now and (not first or until <= first):
        return "Leadline has no receipts from that time. leadline scan reads older history."
    days = (moment.astimezone(auditor.settings.alerts.zone).date() for moment in (since, until - _A_MOMENT))
    if not tx.counters.has_any(*days):
        return "Leadline was shown no reply and no call. If an agent worked, run leadline doctor."
    return "no tool call changed anything."


def of_the_day(tx: Transaction, auditor: Auditor) -> str:
    """Returns the digest's opening."""
    return find(tx, auditor, ReceiptQuery("24h"), _READ_FOR_THE_DIGEST).text("/planner did 24h", _IN_THE_DIGEST)
