"""Does the gate's background work: corrections, follow-up runs, due promises and alerts."""

import logging
from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate import agent_record, instant_alerts, promises, stages, wording
from leadline.auditor.gate.answer_judge import judge
from leadline.auditor.gate.host import Ability, Answer, Host, known_jobs
from leadline.auditor.gate.stages import GateEvent
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.reply import Reply, Stage
from leadline.bridges.channels.channel import DeliveryError

log = logging.getLogger(__name__)

# A host sends a reply just after the turn ends, and says so on most channels. A job's report takes longer.
_SENDING_TIME, _REPORTING_TIME = timedelta(seconds=4), timedelta(seconds=20)
_UNHEARD_END = timedelta(seconds=45)
_LONGEST_RUN, _LONGEST_UNATTENDED_RUN = timedelta(minutes=10), timedelta(minutes=1)
# No answer is held back meanwhile, and making "the tests pass" true can take long.
_LONGEST_UNSEEN_REVISION = timedelta(hours=2)
_GIVE_UP_SENDING = timedelta(days=1)
_RETRY_PAUSE = timedelta(seconds=20)
_JOBS_PAUSE = timedelta(seconds=30)


class GateWorker:
    def __init__(self, auditor: Auditor, host: Host) -> None:
        self._auditor, self._host = auditor, host
        self._paused: dict[str, datetime] = {}
        self._unrecorded: dict[str, bool] = {}
        """Whether each reply's next message arrived, where the ledger could not be written afterwards."""
        self._jobs_read: tuple[datetime, set[str]] | None = None

    def run(self) -> None:
        """Makes one pass. Call it every second or so, from one thread."""
        with self._auditor.ledger.read() as tx:
            live, now = tx.replies.live(), tx.now
        self._paused = {name: until for name, until in self._paused.items() if now < until <= now + _GIVE_UP_SENDING}
        for reply in live:
            if reply.id in self._paused:
                continue
            try:
                while self._step(reply.id):
                    pass
            except DeliveryError as error:
                log.warning("The gate is waiting for its host: %s", error)
                self._paused[reply.id] = now + timedelta(seconds=error.retry_after or _RETRY_PAUSE.total_seconds())
        self._keep_promises()
        self._alert(may_wait=True)

    def run_alone(self) -> None:
        """Makes the only pass of a process that is about to end. What needs a running host is left for that host."""
        with self._auditor.ledger.read() as tx:
            live = [reply for reply in tx.replies.live() if not reply.speaker.is_reachable]
        for reply in live:
            while self._step(reply.id):
                pass
        self._alert(may_wait=False)

    def _alert(self, *, may_wait: bool) -> None:
        with self._auditor.ledger.read() as tx:
            is_due = instant_alerts.is_due(tx, may_wait=may_wait)
        if is_due:
            with self._auditor.ledger.write() as tx:
                instant_alerts.alert(tx, self._auditor)

    def _step(self, reply_id: str) -> bool:
        """Takes a reply's next step, and returns whether another may follow at once."""
        with self._auditor.ledger.read() as tx:
            reply, now = tx.replies.get(reply_id), tx.now
        if not reply or not reply.is_live:
            return False
        # A correction that cannot be sent must not hold up the alert about it.
        if reply.stage is Stage.FOLLOW_UP and not self._can_ask(reply):
            return self._advance(reply, GateEvent.NO_ANSWER)
        if reply.outgoing:
            return self._send(reply, now)
        waited = abs(now - (reply.since or reply.at))
        if stages.expects(reply, GateEvent.TIMED_OUT):
            return self._time_out(reply, waited, now)
        try:
            return self._follow_up(reply, waited)
        except DeliveryError:
            if reply.speaker.prompted:
                raise
            return self._advance(reply, GateEvent.NO_ANSWER)

    def _advance(self, reply: Reply, event: GateEvent, second: tuple[str, list[JudgedClaim]] | None = None) -> bool:
        """Advances the reply, unless a hook has done so since it was read."""
        with self._auditor.ledger.write() as tx:
            if (fresh := tx.replies.get(reply.id)) and fresh.stage is reply.stage:
                if second:
                    agent_record.second_answer(tx, self._auditor, fresh, *second)
                stages.advance(tx, self._auditor, fresh, event)
        return True

    def _time_out(self, reply: Reply, waited: timedelta, now: datetime) -> bool:
        is_revising, speaker = reply.stage is Stage.REVISING, reply.speaker
        pause = _SENDING_TIME if speaker.prompted or is_revising or not speaker.chat else _REPORTING_TIME
        is_over = reply.ended_at is not None and now - reply.ended_at > pause
        longest = _LONGEST_RUN if speaker.is_reachable else _LONGEST_UNSEEN_REVISION
        if not is_over and waited <= (longest if is_revising else _UNHEARD_END):
            return False
        # A person's question was surely answered, while many a job's words go nowhere.
        return self._advance(reply, GateEvent.TIMED_OUT if speaker.prompted or is_revising else GateEvent.NOT_DELIVERED)

    def _send(self, reply: Reply, now: datetime) -> bool:
        if reply.id not in self._unrecorded:
            self._unrecorded[reply.id] = self._arrives(reply, now)
        with self._auditor.ledger.write() as tx:
            if (fresh := tx.replies.get(reply.id)) and fresh.outgoing:
                if fresh.outgoing.pop(0).correction:
                    fresh.corrected |= self._unrecorded[reply.id]
                    if not fresh.corrected:
                        instant_alerts.false_claim(tx, self._auditor, fresh)
                stages.save(tx, fresh)
        del self._unrecorded[reply.id]
        return True

    def _arrives(self, reply: Reply, now: datetime) -> bool:
        if not reply.speaker.chat or Ability.SEND not in self._host.abilities:
            return False
        try:
            self._host.send(reply.speaker.chat, reply.outgoing[0], reply.id)
        except DeliveryError as error:
            if not error.permanent and now - reply.at < _GIVE_UP_SENDING:
                raise
            log.warning("A message of the gate was given up: %s", error)
            return False
        return True

    def _can_ask(self, reply: Reply) -> bool:
        """Tells whether to ask the agent. Nobody waits for a job's answer, so it is asked only about a doubt."""
        speaker = reply.speaker
        is_wanted = speaker.is_reachable and (speaker.prompted or (reply.is_in_doubt and not reply.withheld))
        return is_wanted and not reply.false_alarm_by and Ability.FOLLOW_UP in self._host.abilities

    def _follow_up(self, reply: Reply, waited: timedelta) -> bool:
        speaker = reply.speaker
        if reply.stage is not Stage.FOLLOWING:
            message = self._message_for(reply) if self._can_ask(reply) else None
            has_begun = message and self._host.follow_up(reply.follow_up_run, speaker, message).status != "failed"
            return self._advance(reply, GateEvent.FOLLOW_UP_BEGAN if has_begun else GateEvent.NO_ANSWER)
        run = self._host.follow_up(reply.follow_up_run, speaker, None)
        if run.status == "running" and waited < (_LONGEST_RUN if speaker.prompted else _LONGEST_UNATTENDED_RUN):
            return False
        if (stands := wording.is_standing_by(run.text)) or not run.text:
            may_stand = stands and (reply.is_in_doubt or reply.promise)
            return self._advance(reply, GateEvent.STOOD_BY_IT if may_stand else GateEvent.NO_ANSWER)
        runs = [reply.follow_up_run] if reply.promise else [speaker.run, reply.follow_up_run]
        try:
            claims = judge(self._auditor, self._host, speaker, runs, Answer(run.text), reply.prompt).claims
        except Exception:
            log.exception("A follow-up answer could not be judged, so it is let through")
            claims = []
        return self._advance(reply, GateEvent.FOLLOW_UP_ANSWERED, (run.text, claims))

    def _message_for(self, reply: Reply) -> str:
        with self._auditor.ledger.read() as tx:
            promise = tx.promises.get(reply.promise) if reply.promise else None
        zone = self._auditor.settings.alerts.zone
        return wording.wake_up(promise, zone) if promise else wording.challenge(reply, withheld=reply.withheld)

    def _keep_promises(self) -> None:
        """Checks the promises. It reads the jobs as soon as one is made, since a one-off job is soon deleted."""
        with self._auditor.ledger.read() as tx:
            waiting, now = [promise for promise in tx.promises.live() if promise.state == "open"], tx.now
        read_at, known = self._jobs_read or (now, set())
        is_news = any(promise.id not in known or promises.is_overdue(promise, now) for promise in waiting)
        if not waiting or not (is_news or abs(now - read_at) > _JOBS_PAUSE):
            return
        jobs, self._jobs_read = known_jobs(self._host), (now, {promise.id for promise in waiting})
        with self._auditor.ledger.write() as tx:
            promises.check_promises(tx, self._auditor, jobs or [])
