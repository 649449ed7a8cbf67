"""Mirrors each run in a hypothesis. The hypothesis decides nothing, because agents can write to hypotheses."""

from leadline.auditor.auditor import Auditor
from leadline.auditor.hypotheses import lifecycle, rechecks, tracked_evidence
from leadline.auditor.incidents import announcements
from leadline.auditor.incidents import transitions as incidents
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Conclusion, Hypothesis, Status
from leadline.auditor.records.incident import ApprovalRequest
from leadline.bridges.base.text import safe_line
from leadline.kernel.state.records import Exit, Run

KERNEL = "kernel"
_NEXT_ACTION = "The kernel is working on it: /planner runs {}"
_CONCLUSIONS = {"done": Status.CONFIRMED, "failed": Status.REFUTED}


def open_hypothesis(tx: Transaction, run: Run) -> None:
    run.hypothesis = f"run-{run.id}"
    while tx.hypotheses.id_like(run.hypothesis):
        run.hypothesis += "+"
    hypothesis = Hypothesis(
        id=run.hypothesis,
        agent=run.agent,
        workspace=run.workspace,
        created_at=tx.now,
        updated_at=tx.now,
        goal=safe_line(run.goal, 2000),
        hypothesis=f"Kernel run {run.id} can do this: {safe_line(run.goal, 200)}",
        test="The run's checks, the project's own tests, and the claim gate on its reply",
        falsifier="A check or a claim is contradicted at the last review",
        phase="execution",
        run=run.id,
        next_action=_NEXT_ACTION.format(run.id),
        log_entries=1,
    )
    tx.hypotheses.save(hypothesis, events.Created(set={"goal": hypothesis.goal}, run=run.id), actor=KERNEL)
    tx.history.append(events.Logged(line={"action": "The run began"}), actor=KERNEL, **hypothesis.about())


def mirror_checks(tx: Transaction, auditor: Auditor, run: Run) -> None:
    if not (hypothesis := _hypothesis_of(tx, run)):
        return
    # A suite that was red before the work may stay so, and is then no part of what was accepted.
    accepted = (check.evidence for check in run.checks if not check.is_guard or (check.counts and check.holds))
    pinned = [tracked_evidence.Pinned(evidence, evidence.key()) for evidence in accepted]
    if added := tracked_evidence.add_acceptance(hypothesis, pinned, run.origin, tx.now):
        listed = [{"id": tracked.id} | tracked.evidence.to_json(compact=True) for tracked in added]
        hypothesis.updated_at = tx.now
        tx.hypotheses.save(hypothesis, events.Updated(acceptance=listed), actor=KERNEL)
    outcomes = {check.evidence.key(): check.outcome for check in run.checks}
    for tracked in hypothesis.acceptance:
        if (outcome := outcomes.get(tracked.evidence.key())) and outcome != tracked.outcome:
            rechecks.store(tx, rechecks.RecheckResult(hypothesis.id, tracked, outcome, tx.now), auditor.settings)


def close(tx: Transaction, run: Run) -> None:
    """Concludes or blocks the hypothesis, so that a run that is not running is not audited for staleness."""
    if not (hypothesis := _hypothesis_of(tx, run)) or hypothesis.archived:
        return
    hypothesis.updated_at, hypothesis.outcome_reached = tx.now, run.status == "done"
    if run.status == "waiting":
        hypothesis.status = Status.BLOCKED
        tx.hypotheses.save(hypothesis, events.Blocked(reason=run.reason), actor=KERNEL)
        return
    hypothesis.status, hypothesis.next_action = _CONCLUSIONS.get(run.status, Status.ABANDONED), None
    by = "evidence" if run.status == "done" else KERNEL
    # The checks are not watched afterwards: the user goes on to change those files, and that is no regression.
    hypothesis.conclusion = Conclusion(at=tx.now, by=by, reason=run.reason, watched=False)
    tx.hypotheses.save(hypothesis, events.Concluded(status=hypothesis.status, by=by, reason=run.reason), actor=KERNEL)


def reopen(tx: Transaction, run: Run) -> None:
    while (hypothesis := _hypothesis_of(tx, run)) and hypothesis.shown_status != Status.ACTIVE:
        lifecycle.reopen(tx, hypothesis.id, KERNEL)
    if hypothesis:
        hypothesis.next_action = _NEXT_ACTION.format(run.id)
        tx.hypotheses.save(hypothesis, events.Updated(set={"nextAction": hypothesis.next_action}), actor=KERNEL)


def ask_operator(tx: Transaction, auditor: Auditor, run: Run) -> None:
    detail = f'Run {run.id}, "{safe_line(run.goal, 120)}": {run.reason}'
    if run.exit is Exit.STUCK:
        detail += " Approve it with a different approach after the number, or reject it to end the run."
    elif run.exit is Exit.NEEDS_ANSWER:
        detail += " Approve it with your answer after the number, or reject it to let the model choose."
    finding = Finding("NEEDS_OPERATOR", Severity.WARNING, detail, run.hypothesis, "run")
    request = ApprovalRequest(run=run.id, takes_words=run.exit in (Exit.STUCK, Exit.NEEDS_ANSWER))
    incident = incidents.open_standalone(tx, finding, run.agent, request=request)
    run.incident = incident.id
    if run.chat:
        # The chat that asked is about to get this request, with its buttons.
        incident.announced = True
        incidents.save(tx, incident, "announced", KERNEL)
    else:
        announcements.ask_now(tx, auditor, incident)


def withdraw_request(tx: Transaction, run: Run, why: str) -> None:
    if run.incident and (incident := tx.incidents.get(run.incident)) and incident.is_live:
        incidents.resolve(tx, incident, why, KERNEL)
    run.incident = run.wanted = None


def answer_to(tx: Transaction, run: Run) -> tuple[bool, str] | None:
    """Returns whether the operator approved the run's request, and their words. Returns None while it is open."""
    incident = tx.incidents.get(run.incident) if run.incident else None
    return (incident.is_approved, incident.operators_reason) if incident and not incident.is_open else None


def _hypothesis_of(tx: Transaction, run: Run) -> Hypothesis | None:
    return tx.hypotheses.get(run.hypothesis) if run.hypothesis else None
