"""What only an operator may do. The caller has made sure that it is one."""

from dataclasses import dataclass
from datetime import timedelta

from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.gate.disputes import mark_false_alarm
from leadline.auditor.hypotheses import lifecycle, locked_terms
from leadline.auditor.incidents import announcements, transitions, wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.circles import Sight, sees
from leadline.auditor.records.hypothesis import Status
from leadline.auditor.records.incident import ENDED_BY_ACKNOWLEDGING, Incident, IncidentState
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.text import counted, safe_line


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


class Decisions:
    """Each method returns the sentence that says what was decided, and refuses a decision that was made already."""

    def __init__(self, tx: Transaction, auditor: Auditor, operator: Operator, sight: Sight = None) -> None:
        """`sight` is what may be named where that sentence is shown."""
        self._tx, self._auditor, self._operator, self._sight = tx, auditor, operator, sight

    def acknowledge(self, incidents: list[Incident]) -> str:
        waiting = self._undecided(incidents, (IncidentState.OPEN, IncidentState.SNOOZED))
        for incident in waiting:
            if incident.code in ENDED_BY_ACKNOWLEDGING:
                transitions.resolve(self._tx, incident, "acknowledged", self._operator.actor)
            else:
                incident.state, incident.remind_at, incident.decided_by = (
                    IncidentState.ACKNOWLEDGED,
                    None,
                    self._operator.actor,
                )
                transitions.save(self._tx, incident, "acknowledged", self._operator.actor)
        return self.decided(f"Acknowledged {self._named(waiting)}")

    def snooze(self, incidents: list[Incident], span: timedelta | None = None) -> str:
        span = span or timedelta(hours=self._auditor.settings.alerts.snooze_hours)
        waiting = self._undecided(incidents, (IncidentState.OPEN, IncidentState.SNOOZED, IncidentState.ACKNOWLEDGED))
        for incident in waiting:
            incident.state, incident.remind_at = IncidentState.SNOOZED, self._tx.now + span
            incident.decided_by = self._operator.actor
            transitions.save(self._tx, incident, "snoozed", self._operator.actor)
        return self.decided(f"Snoozed {self._named(waiting)} for {duration(span)}")

    def close(self, incidents: list[Incident], reason: str | None) -> str:
        waiting = self._undecided(incidents, (IncidentState.OPEN, IncidentState.SNOOZED, IncidentState.ACKNOWLEDGED))
        for incident in waiting:
            self.end(incident, f"closed: {safe_line(reason, 200)}" if reason else "closed")
        return self.decided(f"Closed {self._named(waiting)}")

    def accept(self, incidents: list[Incident], reason: str | None) -> str:
        """Let a Beads task stay closed without proof. The next sync reads that from the incident."""
        if not incidents or any(incident.code != "CLOSED_WITHOUT_PROOF" for incident in incidents):
            raise LeadlineError("That is not a task that was closed without proof. /planner incidents lists those.")
        for incident in self._undecided(
            incidents, (IncidentState.OPEN, IncidentState.SNOOZED, IncidentState.ACKNOWLEDGED)
        ):
            self.end(incident, f"accepted: {safe_line(reason, 200)}" if reason else "accepted")
        task = incidents[0].subject if sees(self._sight, incidents[0].circle) else "that task"
        return self.decided(f"Accepted {task}, which will not be reopened again")

    def end(self, incident: Incident, resolution: str) -> None:
        tx, actor = self._tx, self._operator.actor
        hypothesis = (
            tx.hypotheses.get(incident.hypothesis)
            if incident.code == "EVIDENCE_FAILED" and incident.hypothesis
            else None
        )
        proof = hypothesis.proof(incident.subject) if hypothesis else None
        if hypothesis and proof and proof.role == "action":
            lifecycle.withdraw(tx, hypothesis, proof, resolution, actor)
        elif not incident.standalone:
            incident.state, incident.resolution, incident.decided_by = IncidentState.DISMISSED, resolution, actor
            incident.announced = False
            transitions.save(tx, incident, "dismissed", actor)
            return
        transitions.resolve(tx, incident, resolution, actor)

    def answer(self, incident: Incident, *, approve: bool, reason: str | None = None) -> str:
        if not incident.request:
            raise LeadlineError(f"#{incident.id} is not a request. It can be acknowledged, snoozed or closed.")
        self._undecided([incident], (IncidentState.OPEN, IncidentState.SNOOZED, IncidentState.ACKNOWLEDGED))
        if approve and incident.hypothesis and not incident.request.run:
            locked_terms.grant(self._tx, incident, self._operator.actor)
        verdict = "approved" if approve else "rejected"
        transitions.resolve(
            self._tx, incident, verdict + (f": {safe_line(reason, 200)}" if reason else ""), self._operator.actor
        )
        return self.decided(f"{verdict.capitalize()} {self._named([incident])}", incident.detail)

    def conclude(self, name: str, status: Status, reason: str | None) -> str:
        if status is Status.CONFIRMED:
            hypothesis = lifecycle.confirm_by_word(self._tx, name, self._operator.actor, reason)
            return self.decided(f"Confirmed {hypothesis.id} on an operator's word")
        hypothesis = lifecycle.give_up(self._tx, name, status, reason or "an operator said so", self._operator.actor)
        return self.decided(f"{status.capitalize()} {hypothesis.id}")

    def false_alarm(self, reply: str) -> str:
        return self.decided(mark_false_alarm(self._tx, reply, self._operator.actor))

    def reopen(self, name: str) -> str:
        hypothesis = lifecycle.reopen(self._tx, name, self._operator.actor)
        return self.decided(f"Reopened {hypothesis.id} as {hypothesis.shown_status}")

    def archive(self, name: str) -> str:
        hypothesis = find_hypothesis(self._tx, name)
        lifecycle.archive(self._tx, hypothesis.id, self._auditor.settings, self._operator.actor)
        return self.decided(f"Archived {hypothesis.id}")

    def decided(self, sentence: str, context: str = "") -> str:
        line = f"{sentence}, by {self._operator.name}."
        if self._operator.from_shell:
            warning = "If that was not you, an agent with a shell on this machine did it."
            head = "⚠️ Leadline: a decision was made outside this chat"
            text = "\n\n".join(filter(None, [head, line, context, warning]))
            instead = f"{head}\n\nBy {self._operator.name}.\n\n{warning}"
            announcements.tell_operators(self._tx, self._auditor, "decision", text, instead)
        return line

    def _undecided(self, incidents: list[Incident], states: tuple[IncidentState, ...]) -> list[Incident]:
        if waiting := [incident for incident in incidents if incident.state in states]:
            return waiting
        if len(incidents) != 1:
            raise LeadlineError("Nothing is waiting for that.")
        incident = incidents[0]
        by = f" ({incident.decided_by})" if incident.decided_by else ""
        raise LeadlineError(
            f"Nothing to do: #{incident.id} is already settled: {incident.resolution or incident.state}{by}."
        )

    def _named(self, incidents: list[Incident]) -> str:
        return (
            wording.name(incidents[0].seen_with(self._sight))
            if len(incidents) == 1
            else counted(len(incidents), "incident")
        )
