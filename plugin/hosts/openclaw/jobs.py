"""The gateway's scheduled jobs, and which of them a turn belongs to."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from leadline.auditor.gate.host import JobRun, ScheduledJob
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import one_line
from leadline.plugin.hosts.openclaw.config_file import dig
from leadline.plugin.hosts.openclaw.turns import TurnContext, chat_at

JOB_IN_PROMPT = re.compile(r"\[cron:(\S{1,100}) ([^\]\n]{0,200})\]")
_IN_KEY = re.compile(r":cron:([^:]+)")
_HEARTBEAT, _MOST_RUNNING = "heartbeat", 200


def scheduled_job(job: Json) -> ScheduledJob:
    def moment(key: str) -> datetime | None:
        value = dig(job, "state", key)
        is_a_time = isinstance(value, int | float) and 0 < value < 1e14
        return datetime.fromtimestamp(value / 1000, UTC) if is_a_time else None

    enabled, target = job.get("enabled") is not False, str(job.get("sessionTarget") or "")
    runs = [moment("nextRunAtMs") if enabled else None]
    runs.append(moment("lastRunAtMs") if dig(job, "state", "lastRunStatus") == "ok" else None)
    channel, to = dig(job, "delivery", "channel"), dig(job, "delivery", "to")
    is_quiet = dig(job, "delivery", "mode") == "none"
    own_session = target.removeprefix("session:") if target.startswith("session:") else job.get("sessionKey")
    return ScheduledJob(
        id=str(job.get("id") or job.get("name")),
        words=" ".join(
            filter(None, (str(job.get("name") or ""), str(job.get("description") or ""), _instructions(job)))
        ),
        enabled=enabled,
        agent=job.get("agentId"),
        chat=chat_at(str(channel), str(to)) if to and channel not in (None, "last") and not is_quiet else None,
        session=None if is_quiet else str(own_session or f"agent:{job.get('agentId') or 'main'}:main"),
        runs=[run for run in runs if run],
    )


def _instructions(job: Json) -> str:
    return str(dig(job, "payload", "message") or dig(job, "payload", "text") or "")


@dataclass
class _Running:
    job: Json
    speaker: Speaker | None = None


class RunningJobs:
    """Matches turns to running jobs, since a turn names its job only if that has a session of its own."""

    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}

    def started(self, job_id: str, job: Json) -> None:
        self._running[job_id] = _Running(job)
        for oldest in list(self._running)[:-_MOST_RUNNING]:
            self._running.pop(oldest, None)

    def placed(self, speaker: Speaker, turn: TurnContext, prompt: str) -> Speaker:
        """Returns the speaker with the job that the turn belongs to, if there is one."""
        named = JOB_IN_PROMPT.match(prompt) or _IN_KEY.search(turn.session_key)
        job_id = None if speaker.prompted else named[1] if named else self._in_main_session(turn)
        if not job_id:
            return speaker if turn.trigger != _HEARTBEAT else speaker.model_copy(update={"job": _HEARTBEAT})
        running = self._running.get(job_id) or _Running(
            {"name": named[2] if named and named.re is JOB_IN_PROMPT else ""}
        )
        running.speaker = speaker.model_copy(update={"job": job_id, "place": _place(running.job) or speaker.place})
        return running.speaker

    def _in_main_session(self, turn: TurnContext) -> str | None:
        kind = {"cron": "systemEvent", _HEARTBEAT: _HEARTBEAT}.get(turn.source_tool)
        unclaimed = {job_id: one.job for job_id, one in list(self._running.items()) if not one.speaker}
        of_kind = (job_id for job_id, job in unclaimed.items() if dig(job, "payload", "kind") == kind)
        waiting = (job_id for job_id in of_kind if unclaimed[job_id].get("agentId") in (None, turn.agent_id))
        return next(waiting, None)

    def speaker_of(self, job_id: str) -> Speaker | None:
        running = self._running.pop(job_id, None)
        return running.speaker if running else None


def job_run(event: Json, job: Json, speaker: Speaker | None, *, was_silent: bool) -> JobRun:
    """Reads a job's `finished` event. `speaker` is that of the job's turn, if Leadline saw one."""
    is_green, status = event.get("status") == "ok", event.get("deliveryStatus")
    error = str(event.get("deliveryError") or dig(job, "state", "lastDeliveryError") or "")
    is_lost = status == "not-delivered" and bool(error or (is_green and speaker and not was_silent))
    speaker = speaker or Speaker(agent=job.get("agentId") or "main", job=str(event.get("jobId")), place=_place(job))
    return JobRun(
        speaker,
        _instructions(job),
        is_green=is_green and bool(speaker.run),
        error=str(event.get("error") or "") if event.get("status") == "error" else None,
        was_silent=was_silent,
        was_delivered=True if status == "delivered" else False if is_lost else None,
        delivery_error=re.split(r"\.? (?:Likely|Fix):", error)[0],
        is_frequent=dig(job, "payload", "kind") == _HEARTBEAT,
    )


def _place(job: Json) -> str:
    if dig(job, "payload", "kind") == _HEARTBEAT:
        return "the heartbeat"
    return f'the job "{one_line(str(job["name"]), 60)}"' if job.get("name") else ""
