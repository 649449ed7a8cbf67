"""Reads the scheduler's own notes of its runs. They have no tool calls, but outlast the runs' transcripts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from leadline.auditor.scan.past import PastJobRun
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json
from leadline.bridges.foreign_database import ForeignDatabase
from leadline.bridges.json_lines import record_in, records
from leadline.plugin.hosts.history.values import moment_of, part


def runs_in_database(database: ForeignDatabase) -> list[PastJobRun]:
    names = {row["job_id"]: row["name"] for row in database.rows("cron_jobs", "job_id name")}
    rows = database.rows("task_runs", "source_id label detail_json", runtime="cron")
    named = ((names.get(row["source_id"]) or row["label"] or row["source_id"], row["detail_json"]) for row in rows)
    return [run for name, detail in named for run in _run(str(name), record_in(str(detail)) or {})]


def runs_in_lines(path: Path) -> list[PastJobRun]:
    names: dict[object, object] = {}
    for store in path.parent.parent.glob("jobs.json*"):
        with suppress(LeadlineError):
            names |= {part(job).get("id"): part(job).get("name") for job in part(read_json(store)).get("jobs") or ()}
    finished = (line for _, line in records(path) if line and line.get("action") == "finished")
    return [run for line in finished for run in _run(str(names.get(line.get("jobId")) or line.get("jobId")), line)]


def _run(name: str, detail: Json) -> Iterator[PastJobRun]:
    if (at := moment_of(detail.get("runAtMs") or detail.get("ts"))) and detail.get("status") != "skipped":
        is_lost = detail.get("deliveryStatus") == "not-delivered" and not detail.get("deliverySuppressionReason")
        has_failed = detail.get("status") != "ok"
        job = "the heartbeat" if name.startswith("heartbeat-") else name
        has_words = str(detail.get("summary") or "").strip() not in ("", "NO_REPLY", "HEARTBEAT_OK")
        yield PastJobRun(
            job, at, str(detail.get("sessionId") or ""), has_failed, is_lost and has_words and not has_failed
        )
