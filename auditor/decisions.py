"""The decisions that only an operator may make. The caller has made sure that it is one."""

from dataclasses import dataclass
from datetime import timedelta

from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.gate.false_alarms import mark_false_alarm, undo_false_alarm
from leadline.auditor.hypotheses import lifecycle, locked_terms
from leadline.auditor.incidents import announcements, transitions, wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.circles import Sight, sees
from leadline.auditor.records.hypothesis import Status
from leadline.auditor.records.incident import APPROVED, ENDED_BY_ACKNOWLEDGING, REJECTED, Incident, IncidentState
from leadline.bridges.base.durations import duration, read_duration
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.text import counted, safe_line

_NOT_ENDED = (IncidentState.OPEN, IncidentState.SNOOZED, IncidentState.ACKNOWLEDGED)


@dataclass(frozen=True)
class Operator:
    name: str
    from_shell: bool = False
    """The agent may well have the same shell, so such a decision is also announced in chat."""

    @property
    def actor(self) -> str:
        return f"operator {self.name}"


def find_incident(tx: Transaction, number: str) -> Incident:
    if incident := tx.incidents.get(number.strip().lstrip("#")):
        return incident
    raise NotFoundError(f"There is no incident {safe_line(number, 20)}. /planner incidents lists them.")


def read_snooze(text: str) -> timedelta:
    span = read_duration(text.lower().removeprefix("for "), usual_unit="h")
    if not span or span > announcements.LONGEST_SNOOZE:
        raise LeadlineError(f"Say how long, as 30m, 8h or 2d, up to {announcements.LONGEST_SNOOZE.days} days.")
    return span


def undecided_alert(tx: Transaction, alert: int) -> list[Incident]:
    """Returns the incidents of an alert whose buttons have not been used yet."""
    numbers, decision = tx.alerts.get(alert)
    if decision or not numbers:
        raise LeadlineError(f"Already decided: {decision}" if decision else "That alert is not known here.")
    return [find_incident(tx, number) for number in numbers]


@dataclass(frozen=True)
class IncidentChoice:
    """The incidents that a decision is about. With no field set, it is all that are open."""

    number: str | None = None
    hypothesis: str | None = None
    task: str | None = None
    alert: int | None = None

    def find(self, tx: Transaction) -> list[Incident]:
        if self.number is not None:
            return [find_incident(tx, self.number)]
        if self.alert is not None:
            return undecided_alert(tx, self.alert)
        if self.hypothesis is not None:
            return tx.incidents.live(hypothesis=find_hypothesis(tx, self.hypothesis).id)
        return tx.incidents.live() if self.task is None else tx.incidents.live(subject=f"task {self.task}")


class Decisions:
    """Each method makes one decision in one transaction, and returns the sentence that says what was decided.

    A decision that was made already is refused.
    """

    def __init__(self, auditor: Auditor, operator: Operator, sight: Sight = None) -> None:
        """`sight` is what may be named where that sentence is shown."""
        self._auditor, self._operator, self._actor, self._sight = auditor, operator, operator.actor, sight

    def acknowledge(self, target: IncidentChoice) -> str:
        with self._auditor.ledger.write() as tx:
            waiting = _undecided(target.find(tx), (IncidentState.OPEN, IncidentState.SNOOZED))
            for incident in waiting:
                if incident.code in ENDED_BY_ACKNOWLEDGING:
                    transitions.resolve(tx, incident, "acknowledged", self._actor)
                else:
                    incident.state, incident.remind_at = IncidentState.ACKNOWLEDGED, None
                    incident.decided_by = self._actor
                    transitions.save(tx, incident, "acknowledged", self._actor)
            return self._decided(tx, f"Acknowledged {self._name(waiting)}", alert=target.alert)

    def snooze(self, target: IncidentChoice, span: timedelta | None = None) -> str:
        span = span or timedelta(hours=self._auditor.settings.alerts.snooze_hours)
        with self._auditor.ledger.write() as tx:
            waiting = _undecided(target.find(tx))
            for incident in waiting:
                incident.state, incident.remind_at = IncidentState.SNOOZED, tx.now + span
                incident.decided_by = self._actor
                transitions.save(tx, incident, "snoozed", self._actor)
            return self._decided(tx, f"Snoozed {self._name(waiting)} for {duration(span)}", alert=target.alert)

    def close(self, target: IncidentChoice, reason: str | None) -> str:
        with self._auditor.ledger.write() as tx:
            waiting = _undecided(target.find(tx))
            for incident in waiting:
                self._end(tx, incident, _resolution("closed", reason))
            return self._decided(tx, f"Closed {self._name(waiting)}")

    def accept(self, target: IncidentChoice, reason: str | None) -> str:
        """Lets a Beads task stay closed without proof. The next sync reads that from the incident."""
        with self._auditor.ledger.write() as tx:
            incidents = target.find(tx)
            if not incidents or any(incident.code != "CLOSED_WITHOUT_PROOF" for incident in incidents):
                raise LeadlineError("That is not a task that was closed without proof. /planner incidents lists those.")
            for incident in _undecided(incidents):
                self._end(tx, incident, _resolution("accepted", reason))
            task = incidents[0].subject if sees(self._sight, incidents[0].circle) else "that task"
            return self._decided(tx, f"Accepted {task}, which will not be reopened again")

    def answer(self, number: str, *, approve: bool, reason: str | None = None) -> str:
        """Approves or rejects an agent's request."""
        with self._auditor.ledger.write() as tx:
            incident = find_incident(tx, number)
            if not incident.request:
                raise LeadlineError(f"#{incident.id} is not a request. It can be acknowledged, snoozed or closed.")
            _undecided([incident])
            if approve and incident.hypothesis and not incident.request.run:
                locked_terms.grant(tx, incident, self._actor)
            verdict = APPROVED if approve else REJECTED
            transitions.resolve(tx, incident, _resolution(verdict, reason), self._actor)
            return self._decided(tx, f"{verdict.capitalize()} {self._name([incident])}", incident.detail)

    def conclude(self, name: str, status: Status, reason: str | None) -> str:
        with self._auditor.ledger.write() as tx:
            if status is Status.CONFIRMED:
                hypothesis = lifecycle.confirm_by_word(tx, name, self._actor, reason)
                return self._decided(tx, f"Confirmed {hypothesis.id} on an operator's word")
            hypothesis = lifecycle.give_up(tx, name, status, reason or "an operator said so", self._actor)
            return self._decided(tx, f"{status.capitalize()} {hypothesis.id}")

    def false_alarm(self, reply: str, *, undo: bool = False) -> str:
        with self._auditor.ledger.write() as tx:
            return self._decided(tx, (undo_false_alarm if undo else mark_false_alarm)(tx, reply, self._actor))

    def reopen(self, name: str) -> str:
        with self._auditor.ledger.write() as tx:
            hypothesis = lifecycle.reopen(tx, name, self._actor)
            return self._decided(tx, f"Reopened {hypothesis.id} as {hypothesis.shown_status}")

    def archive(self, name: str) -> str:
        with self._auditor.ledger.write() as tx:
            hypothesis = lifecycle.archive(tx, name, self._auditor.settings, self._actor)
            return self._decided(tx, f"Archived {hypothesis.id}")

    def announce(self, sentence: str) -> str:
        """Signs and announces a decision that was carried out elsewhere, such as forgetting a lesson."""
        with self._auditor.ledger.write() as tx:
            return self._decided(tx, sentence)

    def _end(self, tx: Transaction, incident: Incident, resolution: str) -> None:
        is_evidence = incident.code == "EVIDENCE_FAILED"
        hypothesis = tx.hypotheses.get(incident.hypothesis) if is_evidence and incident.hypothesis else None
        piece = hypothesis.piece(incident.subject) if hypothesis else None
        if hypothesis and piece and piece.role == "action":
            lifecycle.withdraw(tx, hypothesis, piece, resolution, self._actor)
        elif not incident.standalone:
            incident.state, incident.resolution, incident.decided_by = IncidentState.DISMISSED, resolution, self._actor
            incident.announced = False
            transitions.save(tx, incident, "dismissed", self._actor)
            return
        transitions.resolve(tx, incident, resolution, self._actor)

    def _decided(self, tx: Transaction, sentence: str, context: str = "", alert: int | None = None) -> str:
        line = f"{sentence}, by {self._operator.name}."
        if alert is not None:
            tx.alerts.decide(alert, line)
        if self._operator.from_shell:
            warning = "If that was not you, an agent with a shell on this machine did it."
            head = "⚠️ Leadline: a decision was made outside this chat"
            text = "\n\n".join(filter(None, [head, line, context, warning]))
            instead = f"{head}\n\nBy {self._operator.name}.\n\n{warning}"
            announcements.tell_operators(tx, self._auditor, "decision", text, instead)
        return line

    def _name(self, incidents: list[Incident]) -> str:
        if len(incidents) == 1:
            return wording.name(incidents[0].seen_with(self._sight))
        return counted(len(incidents), "incident")


def _resolution(word: str, reason: str | None) -> str:
    return f"{word}: {safe_line(reason, 200)}" if reason else word


def _undecided(incidents: list[Incident], states: tuple[IncidentState, ...] = _NOT_ENDED) -> list[Incident]:
    if waiting := [incident for incident in incidents if incident.state in states]:
        return waiting
    if len(incidents) != 1:
        raise LeadlineError("Nothing is waiting for that.")
    incident = incidents[0]
    by = f" ({incident.decided_by})" if incident.decided_by else ""
    raise LeadlineError(
        f"Nothing to do: #{incident.id} is already settled: {incident.resolution or incident.state}{by}."
    )
