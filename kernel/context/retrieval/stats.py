"""Records and sums the tokens that budgets have saved on this machine. No task text is stored."""

import re
from datetime import datetime, timedelta

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.kernel.context.formats.rows import parse_time, rows_in
from leadline.kernel.context.formats.state import new_id
from leadline.kernel.context.retrieval.budget import TokenUsage, fraction
from leadline.kernel.context.tree import STATE, ContextTree

EVENTS = f"{STATE}/stats/events.jsonl"
_SUMMED = ("baseline_tokens", "used_tokens", "saved_tokens", "dropped_count")


def record(tree: ContextTree, command: str, routes: list[str], usage: TokenUsage) -> None:
    now = stamp(tree.now())
    row = {
        "schema_version": 1,
        "id": new_id("stats", now),
        "created_at": now,
        "command": command,
        "routes": routes,
        "budget": usage.budget,
        "used_tokens": usage.used,
        "baseline_tokens": usage.baseline_tokens,
        "saved_tokens": usage.saved_tokens,
        "saved_pct": fraction(usage.saved_tokens, usage.baseline_tokens),
        "dropped_count": usage.dropped_count,
        "overflow": usage.overflow,
        "counter": "heuristic",
    }
    tree.append_rows(EVENTS, [row])


def summarise(tree: ContextTree, since: str = "all") -> Json:
    start = _start(since.strip().lower(), tree.now())
    dated = ((parse_time(row.get("created_at")), row) for _, row in rows_in(tree, EVENTS, []))
    events = [(time, row) for time, row in dated if time and (not start or time >= start) and _is_valid(row)]
    rows = [row for _, row in sorted(events, key=lambda event: event[0])]
    sums = {key: sum(row[key] for row in rows) for key in _SUMMED}
    return {
        "event_count": len(rows),
        **sums,
        "saved_pct": fraction(sums["saved_tokens"], sums["baseline_tokens"]),
        "load_count": sum(row["command"] == "load" for row in rows),
        "resume_count": sum(row["command"] == "resume" for row in rows),
        "overflow_count": sum(bool(row.get("overflow")) for row in rows),
        "first_event_at": rows[0]["created_at"] if rows else None,
        "last_event_at": rows[-1]["created_at"] if rows else None,
        "since": stamp(start) if start else None,
    }


def _is_valid(row: Json) -> bool:
    counts = [row.get(key) for key in _SUMMED]
    return row.get("command") in ("load", "resume") and all(type(n) is int and 0 <= n < 10**15 for n in counts)


def _start(since: str, now: datetime) -> datetime | None:
    if days := re.fullmatch(r"([0-9]{1,5})d", since):
        return now - timedelta(days=int(days[1]))
    if since != "all" and not parse_time(since.upper()):
        raise LeadlineError(f'--since should be a number of days such as 7d, all, or YYYY-MM-DD, not "{since[:40]}".')
    return parse_time(since.upper())
