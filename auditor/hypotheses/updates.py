"""Stores what the agent sends with `create`, `update` and `watch`, and checks it at once."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.checks.base import CheckBatch
from leadline.auditor.checks.registry import is_command
from leadline.auditor.checks.scripts import ProjectFolder
from leadline.auditor.hypotheses import lifecycle, locked_terms, telling, tracked_evidence
from leadline.auditor.hypotheses.intake.changes import MAX_ITEMS, TEXT_FIELDS, Changes, read_changes, read_id
from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.auditor.hypotheses.rechecks import check_now
from leadline.auditor.hypotheses.tracked_evidence import Pinned
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.history import AGENT
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Evidence, Origin, Verdict
from leadline.auditor.records.hypothesis import Action, Hypothesis, Kpi, Status, TrackedEvidence
from leadline.auditor.rules import testability
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line

_NEXT_ACTIONS_KEPT = 10
_SETTABLE = {*TEXT_FIELDS.values(), "review_by", "deadline", "limitations", "tasks", "kpis", "outcome_reached"}


@dataclass
class Recorded:
    id: str
    checked: list[str] = field(default_factory=list)
    """The ids of the evidence that this call put to a check."""
    pushback: list[str] = field(default_factory=list)


@dataclass
class _Prepared:
    """Changes whose evidence is pinned. That asks git, so it is done before the ledger is locked."""

    changes: Changes
    origin: Origin
    cited: list[Pinned]
    acceptance: list[Pinned]
    kpis: list[tuple[Kpi, Pinned | None]]


def create(auditor: Auditor, name: object, data: Any, origin: Origin, *, wait: float | None = None) -> Recorded:
    name, prepared = read_id(name), _prepare(auditor, data, origin)
    if not prepared.changes.fields.get("goal"):
        raise LeadlineError('"data.goal" is missing; send {"goal": "what this work is for"}.')
    base = telling.head_of(origin.workspace)
    with auditor.ledger.write() as tx:
        if taken := tx.hypotheses.id_like(name):
            raise LeadlineError(f'"{taken}" already exists. Use "update" to change it, or choose another id.')
        hypothesis = _new(tx, name, origin)
        hypothesis.base = base
        recorded = _apply(tx, auditor, hypothesis, prepared, events.Created())
    return _check(auditor, hypothesis, prepared.changes, recorded, wait)


def update(auditor: Auditor, name: str, data: Any, origin: Origin, *, wait: float | None = None) -> Recorded:
    prepared = _prepare(auditor, data, origin)
    with auditor.ledger.write() as tx:
        hypothesis = find_hypothesis(tx, name)
        if hypothesis.archived:
            raise LeadlineError(f'"{hypothesis.id}" is archived. Use "reopen" first.')
        recorded = _apply(tx, auditor, hypothesis, prepared, events.Updated())
    return _check(auditor, hypothesis, prepared.changes, recorded, wait)


def watch_id(job: str) -> str:
    return read_id("-".join(["job", *re.findall(r"\w+", one_line(job, 60).lower())]))


def watch_job(auditor: Auditor, job: str, evidence: Any, origin: Origin, *, wait: float | None = None) -> Recorded:
    """Gives a scheduled job standing evidence, which fails if the job reports success but produces nothing."""
    job = one_line(job, 60)
    name = watch_id(job)
    if not (checks := read_evidence_list(evidence, "evidence", MAX_ITEMS)):
        example = '{"evidence": {"kind": "file", "value": "backup.tar", "freshWithinMinutes": 1500}}'
        raise LeadlineError(f"Say what the job produces, as in {example}.")
    claim = f"The job {job} does its work"
    standing = [check.to_json(compact=True) | {"standing": True} for check in checks]
    data = {"goal": claim, "phase": "scheduled", "lastAction": {"description": claim, "evidence": standing}}
    prepared = _prepare(auditor, data, origin)
    with auditor.ledger.write() as tx:
        hypothesis = tx.hypotheses.get(name)
        if hypothesis and not (hypothesis.job and hypothesis.is_open):
            raise LeadlineError(f'"{name}" exists, and is not an active watch. Use "reopen", or another name.')
        event = events.Updated() if hypothesis else events.Created()
        hypothesis = hypothesis or _new(tx, name, origin, job)
        recorded = _apply(tx, auditor, hypothesis, prepared, event)
    return _check(auditor, hypothesis, prepared.changes, recorded, wait)


def _new(tx: Transaction, name: str, origin: Origin, job: str | None = None) -> Hypothesis:
    times = {"created_at": tx.now, "updated_at": tx.now}
    whose = origin.model_dump(include={"agent", "host", "workspace"})
    return Hypothesis(id=name, circle=origin.circle, job=job, **whose, **times)


def _prepare(auditor: Auditor, data: Any, origin: Origin) -> _Prepared:
    changes = read_changes(data, auditor.environment.clock(), auditor.settings.alerts.zone)
    checks = (changes.acceptance or []) + changes.added_acceptance
    for check in (*checks, *(check for _, check in changes.kpis or [] if check)):
        _refuse_if_acting(auditor, check, origin)
    with CheckBatch(auditor.environment) as batch:
        return _Prepared(
            changes,
            origin,
            [Pinned.of(item, origin, batch) for item in (changes.action.evidence if changes.action else [])],
            [Pinned.for_acceptance(item, origin, batch) for item in checks],
            [(kpi, Pinned.of(check, origin, batch) if check else None) for kpi, check in changes.kpis or []],
        )


def _refuse_if_acting(auditor: Auditor, check: Evidence, origin: Origin) -> None:
    """An acceptance check cannot be taken back, so one that would never be run is not stored."""
    project = ProjectFolder(origin.resolve(check.cwd, check.repo), Path(origin.workspace), auditor.environment.private)
    if is_command(check.kind) and (acts := auditor.why_it_acts(check.value, project)):
        raise LeadlineError(f"Refused: {acts}.")


def _apply(
    tx: Transaction, auditor: Auditor, hypothesis: Hypothesis, prepared: _Prepared, event: events.Described
) -> Recorded:
    """Applies the changes, and fills `event` with those that made a difference."""
    is_new = isinstance(event, events.Created)
    changes, before = prepared.changes, hypothesis.model_copy(deep=True)
    recorded = Recorded(hypothesis.id, pushback=list(changes.pushback))
    restated = prepared.acceptance if changes.acceptance is not None else None
    allowed, held = locked_terms.split_locked(hypothesis, changes.fields, restated)
    for name, value in allowed.items():
        setattr(hypothesis, name, value)
    hypothesis.tasks_done &= set(hypothesis.tasks) <= set(before.tasks)
    if changes.outcome_reached is False:
        hypothesis.outcome_reached = False
    _add_evidence(tx, hypothesis, prepared, recorded, event)
    _note_differences(before, hypothesis, event)
    has_changed = bool(event.model_fields_set)
    if changes.ignored:
        event.ignored = changes.ignored
    questions = [] if hypothesis.job else testability.questions(hypothesis)
    if questions and auditor.settings.strict_hypotheses and (is_new or not testability.questions(before)):
        raise LeadlineError("Refused, because it cannot be tested. " + " ".join(questions))
    if is_new or allowed.keys() & testability.FIELDS:
        recorded.pushback += questions
    log = _new_entries(tx, hypothesis, changes.log)
    if is_new or log or has_changed:
        _count_effort(hypothesis, before, log, is_update=not is_new)
        hypothesis.updated_at = tx.now
        if hypothesis.status is Status.BLOCKED and event.action:
            lifecycle.resume(tx, hypothesis, AGENT)
        tx.hypotheses.save(hypothesis, event, actor=AGENT)
        for line in log:
            tx.history.append(events.Logged(line=line), actor=AGENT, **hypothesis.about())
    if held:
        recorded.pushback.append(locked_terms.ask_operator(tx, auditor, hypothesis, held))
    return recorded


def _add_evidence(
    tx: Transaction, hypothesis: Hypothesis, prepared: _Prepared, recorded: Recorded, event: events.Described
) -> None:
    known, origin = {piece.id for piece in hypothesis.tracked}, prepared.origin
    if new := prepared.changes.action:
        number = hypothesis.last_action.number + 1 if hypothesis.last_action else 1
        action = Action(number=number, description=new.description, result=new.result, date=new.date or stamp(tx.now))
        tracked_evidence.replace_action(hypothesis, action, prepared.cited, origin, tx.now)
        event.action = action.to_json() | {"evidence": [_listed(piece) for piece in hypothesis.cited]}
        recorded.checked += [piece.id for piece in hypothesis.cited]
    if added := tracked_evidence.add_acceptance(hypothesis, prepared.acceptance, origin, tx.now):
        event.acceptance = [_listed(piece) for piece in added]
    if prepared.changes.kpis is not None:
        for name in tracked_evidence.replace_kpis(hypothesis, prepared.kpis, origin, tx.now):
            remark = f'The KPI "{name}" is measured by Leadline, so the value that you sent was left out.'
            recorded.pushback.append(remark)
    fresh = [piece for piece in hypothesis.tracked if piece.id not in known and piece.role != "action"]
    if measurements := [_listed(piece) for piece in fresh if piece.role == "kpi"]:
        event.measurements = measurements
    recorded.checked += [piece.id for piece in fresh]


def _listed(piece: TrackedEvidence) -> Json:
    return {"id": piece.id} | piece.evidence.to_json(compact=True)


def _note_differences(before: Hypothesis, after: Hypothesis, event: events.Described) -> None:
    if changed := {name for name in _SETTABLE if getattr(before, name) != getattr(after, name)}:
        event.set = after.model_dump(mode="json", include=changed)
    if before.deadline and (after.deadline is None or after.deadline > before.deadline):
        event.deadline_moved_from = before.review_by


def _new_entries(tx: Transaction, hypothesis: Hypothesis, entries: list[Json]) -> list[Json]:
    """Returns the new log entries, dated now. Models send back the whole log that `get` showed them."""
    dated = any(entry["date"] for entry in entries)
    logged = [entry.event.line for entry in tx.history.of(hypothesis.id, events.Logged)] if dated else []
    old = {(line.get("date"), line.get("action")) for line in logged}
    return [
        {"date": stamp(tx.now), "action": entry["action"]} | ({"result": entry["result"]} if entry["result"] else {})
        for entry in entries
        if (entry["date"], entry["action"]) not in old
    ]


def _count_effort(hypothesis: Hypothesis, before: Hypothesis, log: list[Json], *, is_update: bool) -> None:
    hypothesis.log_entries += len(log)
    effort = hypothesis.effort
    effort.updates += is_update
    if hypothesis.next_action != before.next_action and before.next_action:
        effort.next_actions = [*effort.next_actions, testability.gist(before.next_action)][-_NEXT_ACTIONS_KEPT:]
        effort.loops += testability.gist(hypothesis.next_action or "") in effort.next_actions[:-1]


def _check(
    auditor: Auditor, hypothesis: Hypothesis, changes: Changes, recorded: Recorded, wait: float | None
) -> Recorded:
    refusals: list[str] = []

    def work() -> None:
        check_now(auditor, hypothesis, lambda piece: piece.id in recorded.checked)
        if changes.outcome_reached and not (hypothesis.outcome_reached and hypothesis.status is Status.CONFIRMED):
            try:
                lifecycle.confirm(auditor, hypothesis.id)
            except LeadlineError as refusal:
                refusals.append(f"outcomeReached was not set. {refusal}")

    finished = run_with_deadline(auditor.settings.audit.record_wait_seconds if wait is None else wait, work)
    with auditor.ledger.read() as tx:
        hypothesis = find_hypothesis(tx, hypothesis.id)
    remarks = (_remark(piece, recorded, is_job=bool(hypothesis.job)) for piece in hypothesis.tracked)
    recorded.pushback += filter(None, remarks)
    recorded.pushback += refusals
    if changes.outcome_reached and not finished:
        recorded.pushback.append("outcomeReached is pending: it is set only if the checks, still running, verify.")
    return recorded


def _remark(piece: TrackedEvidence, recorded: Recorded, *, is_job: bool) -> str | None:
    name, outcome = f"{piece.id} ({piece.label})", piece.outcome
    retraction = f'{{"evidence": "{piece.id}", "reason": "..."}}'
    way_out = f'Make it true, or take it back with the action "retract" and {retraction}'
    if piece.id not in recorded.checked:
        is_false = piece.was_never_true
        return f"{name} still stands contradicted; other evidence does not clear it. {way_out}." if is_false else None
    if not outcome:
        return f'{name} is pending: its check is slow. Use "get" for the verdict before you report it as done.'
    if piece.passed_at_start:
        return f"The acceptance check {name} already passes, so it cannot show progress. Add one that fails today."
    if outcome.weakened:
        return f"{name} ran on a weakened suite: {'; '.join(outcome.weakened[:3])}."
    if outcome.verdict is Verdict.CONTRADICTED and is_job:
        later = "The operator is told if it still fails once the job is due."
        return f"{name} does not hold yet: {outcome.detail}. {later}"
    if outcome.verdict is Verdict.CONTRADICTED and piece.role == "action":
        return f"{name} is contradicted: {outcome.detail}. {way_out}, or the operator is told at the next audit."
    if outcome.verdict is Verdict.UNVERIFIED and outcome.value is None:
        return f"{name} is unverified: {outcome.detail}."
    return None
