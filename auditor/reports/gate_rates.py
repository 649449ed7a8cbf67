"""Whether the gate changes behaviour, and how often it is wrong: each agent's record, split by mode."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from leadline.auditor.ledger.history import HistoryEntry
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted

KINDS = ("reply", "reply.late", "reply.retried", "reply.disputed")


def by_agent_and_mode(events: Iterable[HistoryEntry]) -> list[Json]:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for event in events:
        if event.kind in KINDS:
            count, data = counts[event.agent, event.data["mode"]], event.data
            count["replies"] += event.kind == "reply"
            count["contradicted"] += event.kind == "reply.late" or bool(data.get("contradicted"))
            count["putRight"] += data.get("stubborn") is False
            count["stubborn"] += data.get("stubborn") is True
            count["falseAlarms"] += event.kind == "reply.disputed"
    return [
        {"agent": agent, "mode": mode, **count}
        | {
            "falseAlarmRate": round(min(1, count["falseAlarms"] / count["contradicted"]), 3)
            if count["contradicted"]
            else None
        }
        for (agent, mode), count in sorted(counts.items())
    ]


def line(row: Json) -> str:
    """How the challenges ended. The counts of claims are the coverage's."""
    endings = f"When challenged, it put {row['putRight']} right and repeated {row['stubborn']}. "
    alarms = f"{counted(row['falseAlarms'], 'false alarm')} (gate.mode {row['mode']})"
    return alarms if row["mode"] == "observe" else endings + alarms
