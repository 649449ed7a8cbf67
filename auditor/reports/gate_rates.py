"""Counts, by agent and mode, how the gate's challenges ended and how often the gate was wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from leadline.auditor.ledger.history import HistoryEntry
from leadline.auditor.records import events
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted

EVENTS = (
    events.ReplyJudged,
    events.ReplyContradictedLate,
    events.ReplyRetried,
    events.ReplyDisputed,
    events.ReplyUpheld,
)
_COUNTED = ("replies", "contradicted", "putRight", "stubborn", "falseAlarms")


def by_agent_and_mode(entries: Iterable[HistoryEntry[events.Event]]) -> list[Json]:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(lambda: Counter(dict.fromkeys(_COUNTED, 0)))
    for entry in entries:
        match entry.event:
            case events.ReplyJudged(mode=mode, contradicted=contradicted):
                counts[entry.agent, mode].update(replies=1, contradicted=int(contradicted))
            case events.ReplyContradictedLate(mode=mode):
                counts[entry.agent, mode]["contradicted"] += 1
            case events.ReplyRetried(mode=mode, stubborn=stubborn):
                counts[entry.agent, mode]["stubborn" if stubborn else "putRight"] += 1
            case events.ReplyDisputed(mode=mode):
                counts[entry.agent, mode]["falseAlarms"] += 1
            case events.ReplyUpheld(mode=mode):
                counts[entry.agent, mode]["falseAlarms"] = max(0, counts[entry.agent, mode]["falseAlarms"] - 1)
    rows: list[Json] = []
    for (agent, mode), count in sorted(counts.items()):
        rate = round(min(1, count["falseAlarms"] / count["contradicted"]), 3) if count["contradicted"] else None
        rows.append({"agent": agent, "mode": mode, **count, "falseAlarmRate": rate})
    return rows


def line(row: Json) -> str:
    """Says how the challenges ended."""
    endings = f"When challenged, it put {row['putRight']} right and repeated {row['stubborn']}. "
    alarms = f"{counted(row['falseAlarms'], 'false alarm')} (gate.mode {row['mode']})"
    return alarms if row["mode"] == "observe" else endings + alarms
