"""Shows Beads tasks in chat. It uses what the last sync read, so a slow `bd` never delays it."""

from datetime import datetime
from pathlib import Path

from leadline.auditor.incidents.wording import capped
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.bridges.base.document import Json
from leadline.bridges.base.durations import duration
from leadline.bridges.base.text import counted, one_line

_RESULTS = {
    "proven": "verified",
    "unproven": "unverified",
    "failed": "its close was contradicted",
    "accepted": "accepted",
}


def section(tx: Transaction, rows: int = 4) -> str:
    trackers = tx.meta.get("beads", {}).get("trackers", [])
    each = max(1, rows // max(1, len(trackers)))
    blocks = [_tracker(tx, tracker, each, named=len(trackers) > 1) for tracker in trackers]
    return capped(blocks, max(3, rows // 2), "/planner tasks")


def _tracker(tx: Transaction, tracker: Json, rows: int, *, named: bool) -> str:
    name = f"Beads in {Path(tracker['folder']).name}" if named else "Beads"
    if "count" not in tracker:
        return f"⚠️ {name} could not be read: {tracker['problem']}"
    head = f"📋 {name}: {counted(tracker['count'], 'ready task')}"
    lines = [head + (f", {tracker['doubtful']} on work that was given up" if tracker["doubtful"] else "")]
    if "fileWrittenAt" in tracker:
        age = duration(tx.now - datetime.fromisoformat(tracker["fileWrittenAt"]))
        lines.append(f"From issues.jsonl, {age} old, read-only: {one_line(tracker['problem'], 90)}")
    if tracker["skipped"]:
        lines.append(f"⚠️ {counted(tracker['skipped'], 'record')} could not be read")
    if "writeProblem" in tracker:
        lines.append(f"⚠️ Cannot write to it: {one_line(tracker['writeProblem'], 120)}")
    lines += map(_ready, tracker["ready"][:rows])
    if tracker["count"] > rows:
        lines.append(
            f"…and {tracker['count'] - rows:,} more: {'/planner tasks' if rows < 10 else 'bd ready --limit 0'}"
        )
    return "\n".join(lines)


def _ready(task: Json) -> str:
    line = f"• {one_line(task['id'], 40)} {one_line(task['title'], 44)}"
    if doubts := [f"{status} {name}" for name, status in task["restsOn"].items()]:
        return f"{line} ⚠️ rests on {one_line(', '.join(doubts), 60)}"
    return line + (f" → {one_line(', '.join(task['hypotheses']), 40)}" if task["hypotheses"] else "")


def of_hypothesis(tx: Transaction, hypothesis: Hypothesis) -> str:
    linked, lines = tx.meta.get("beads", {}).get("linked", {}), []
    for task_id in hypothesis.tasks:
        task = linked.get(task_id)
        facts = (task["status"], _RESULTS.get(task["result"])) if task else ("not seen in Beads yet",)
        state = ", ".join(filter(None, facts))
        lines.append(f"• {one_line(task_id, 40)}{' ' + one_line(task['title'], 44) if task else ''} ({state})")
    ask = ["Its tasks are done, so it is ready to be concluded."] if hypothesis.awaits_conclusion else []
    return "\n".join(["Tasks", capped(lines, 6), *ask]) if lines else ""
