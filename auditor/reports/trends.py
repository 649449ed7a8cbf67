"""Counts from the history whether each agent and hypothesis made progress or only churned."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta, tzinfo
from statistics import median

from leadline.auditor.gate.coverage import Coverage
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.history import HistoryEntry
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.reports import gate_rates
from leadline.bridges.base.document import Json
from leadline.bridges.base.durations import duration, read_duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted, one_line

MAX_DAYS = 366
_BARS = "▁▂▃▄▅▆▇█"
_CHART_WIDTH = 31
# Fewer updates than this say nothing either way; more than this for each result is churn.
_UPDATES_PER_RESULT = 5
_EVENTS = (
    *(events.Created, events.Updated, events.Unlocked, events.Progressed),
    *(events.VerdictChanged, events.Concluded, events.ClaimJudged, *gate_rates.EVENTS),
)


@dataclass
class Tally:
    days: list[date]
    verified: dict[date, set[tuple[str, object]]] = field(default_factory=lambda: defaultdict(set))
    contradicted: dict[date, int] = field(default_factory=lambda: defaultdict(int))
    decided: int = 0
    evidence: Counter[str] = field(default_factory=Counter)
    """The verdicts among those decided that were on recorded evidence, and not on a reply."""
    updates: int = 0
    counted_updates: int = 0
    """Leaves out work that was refuted or abandoned: giving up honestly is never counted against an agent."""
    seconds_to_verified: list[float] = field(default_factory=list)
    deadlines_moved: int = 0
    concluded: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    def add(self, entry: HistoryEntry[events.Event], day: date, *, given_up: bool) -> None:
        match event := entry.event:
            case events.Progressed():
                action = entry.hypothesis, event.action or event.identity
                if action not in self.verified[day]:
                    self.verified[day].add(action)
                    self.seconds_to_verified.append(event.seconds)
            case events.VerdictChanged(first=True, role="action") | events.ClaimJudged(first=True):
                self.decided += 1
                self.contradicted[day] += event.verdict is Verdict.CONTRADICTED
                self.evidence[event.verdict] += isinstance(event, events.VerdictChanged)
            case events.Concluded():
                self.concluded[event.status] += 1
            case events.Updated():
                self.updates += 1
                self.counted_updates += not given_up
        if isinstance(event, events.Described | events.Unlocked):
            self.deadlines_moved += "deadline_moved_from" in event.model_fields_set

    @property
    def per_day(self) -> list[int]:
        return [len(self.verified.get(day, ())) for day in self.days]

    @property
    def has_tracked_work(self) -> bool:
        return bool(self.updates or self.verified or self.concluded or self.evidence.total())

    @property
    def judgement(self) -> str:
        results = sum(self.per_day) + self.concluded.get("confirmed", 0)
        if self.counted_updates >= _UPDATES_PER_RESULT * max(results, 1):
            return "churn"
        return "progress" if results else "quiet"

    def to_json(self) -> Json:
        contradicted = sum(self.contradicted.values())
        return {
            "judgement": self.judgement,
            "verifiedActions": sum(self.per_day),
            "verifiedPerDay": self.per_day,
            "contradictedPerDay": [self.contradicted.get(day, 0) for day in self.days],
            "updates": self.updates,
            "claimsDecided": self.decided,
            "claimsContradicted": contradicted,
            "contradictedShare": round(contradicted / self.decided, 3) if self.decided else None,
            "medianSecondsToVerified": round(median(self.seconds_to_verified)) if self.seconds_to_verified else None,
            "deadlinesMoved": self.deadlines_moved,
            "concluded": dict(self.concluded),
        }


@dataclass(frozen=True)
class Trends:
    days: list[date]
    agents: dict[str, Tally]
    hypotheses: dict[str, Tally]
    gate: list[Json]

    def to_json(self) -> Json:
        return {
            "days": [day.isoformat() for day in self.days],
            "agents": [{"id": name} | tally.to_json() for name, tally in self.agents.items()],
            "hypotheses": [{"id": name} | tally.to_json() for name, tally in self.hypotheses.items()],
            "gate": self.gate,
        }


def read_window(text: str | None) -> int:
    """Returns whole days."""
    spelling = (text or "").strip().lower()
    span = read_duration({"": "7", "week": "7", "month": "30", "today": "1"}.get(spelling, spelling), usual_unit="d")
    # "3m" could as well mean months.
    if not span or not timedelta(hours=1) <= span <= timedelta(days=MAX_DAYS):
        raise LeadlineError(f"The window should be like 7d or 4w, and at most {MAX_DAYS} days.")
    return math.ceil(span / timedelta(days=1))


def measure(tx: Transaction, window: int, zone: tzinfo) -> Trends:
    """Measures the last `window` days in the operator's time zone, today included."""
    today = tx.now.astimezone(zone).date()
    days = [today - timedelta(days=back) for back in reversed(range(window))]
    entries = tx.history.since(datetime.combine(days[0], time(), zone), *_EVENTS)
    endings = {entry.hypothesis: entry.event.status for entry in entries if isinstance(entry.event, events.Concluded)}
    agents: dict[str, Tally] = defaultdict(lambda: Tally(days))
    hypotheses: dict[str, Tally] = defaultdict(lambda: Tally(days))
    marks = (entry.event for entry in entries if isinstance(entry.event, events.ReplyDisputed | events.ReplyUpheld))
    last_marks = {mark.reply: mark for mark in marks}
    disputed = {reply for reply, mark in last_marks.items() if isinstance(mark, events.ReplyDisputed)}
    seen = None if tx.sight is None else set(tx.hypotheses.ids())
    for entry in entries:
        if isinstance(event := entry.event, events.ClaimJudged) and event.reply in disputed:
            continue
        # Progress has its own date: imported evidence verifies today for work that is weeks old.
        at = event.at if isinstance(event, events.Progressed) else entry.at
        if days[0] <= (day := datetime.fromisoformat(at).astimezone(zone).date()) <= today:
            given_up = endings.get(entry.hypothesis, "confirmed") != "confirmed"
            agents[entry.agent].add(entry, day, given_up=given_up)
            if entry.hypothesis and (seen is None or entry.hypothesis in seen):
                hypotheses[entry.hypothesis].add(entry, day, given_up=given_up)
    return Trends(days, _worst_first(agents), _worst_first(hypotheses), gate_rates.by_agent_and_mode(entries))


def _worst_first(tallies: dict[str, Tally]) -> dict[str, Tally]:
    order = {"churn": 0, "progress": 1, "quiet": 2}
    return dict(sorted(tallies.items(), key=lambda item: (order[item[1].judgement], -item[1].updates, item[0])))


def chart(values: list[int]) -> str:
    step = -(-len(values) // _CHART_WIDTH)
    sums = [sum(values[start : start + step]) for start in range(0, len(values), step)]
    top = max(*sums, 1)
    return "".join(_BARS[-(-value * (len(_BARS) - 1) // top)] for value in sums)


def sparkline(series: list[float]) -> str:
    """The shape of a series, scaled between its own extremes."""
    if len(series) < 2:
        return ""
    low, span = min(series), (max(series) - min(series)) or 1
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1))] for value in series)


def _line(name: str, tally: Tally) -> str:
    counts = f"{counted(sum(tally.per_day), 'verified action')}, {counted(tally.updates, 'update')}"
    return f"{one_line(name, 40)}: {tally.judgement} {chart(tally.per_day)} {counts}"


def brief(trends: Trends) -> str:
    lines = [_line(name, tally) for name, tally in trends.agents.items() if tally.updates or tally.verified][:5]
    return "\n".join([f"Tracked work in the last {counted(len(trends.days), 'day')}", *lines]) if lines else ""


def render(trends: Trends, seen: Sequence[Coverage] = (), most: int = 6) -> str:
    """Writes the trends as text. `seen` is the gate's coverage of the same days."""
    paragraphs = [f"📈 Last {counted(len(trends.days), 'day')}"]
    for name, tally in list(trends.agents.items())[:most]:
        facts, lines = tally.to_json(), [f"Agent {_line(name, tally) if tally.has_tracked_work else name}"]
        if decided := tally.evidence.total():
            failed = tally.evidence["contradicted"]
            lines.append(f"Recorded evidence that failed: {failed} of {decided} ({failed / decided:.0%})")
        if tally.seconds_to_verified:
            lines.append(f"Median time to verified: {duration(timedelta(seconds=facts['medianSecondsToVerified']))}")
        lines += [f"Deadlines moved: {tally.deadlines_moved}"] * tally.has_tracked_work
        lines += [one.counts for one in seen if one.agent == name]
        lines += [gate_rates.line(row) for row in trends.gate if row["agent"] == name and row["contradicted"]]
        if tally.concluded:
            lines.append("Concluded: " + ", ".join(f"{count} {how}" for how, count in tally.concluded.items()))
        paragraphs.append("\n".join(lines))
    if trends.hypotheses:
        lines = [_line(name, tally) for name, tally in list(trends.hypotheses.items())[:most]]
        more = [f"…and {len(trends.hypotheses) - most:,} more"] if len(trends.hypotheses) > most else []
        paragraphs.append("\n".join(["By hypothesis", *lines, *more]))
    return "\n\n".join(paragraphs if trends.agents else [*paragraphs, "No work was recorded."])
