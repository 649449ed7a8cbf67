"""Judges the close of a task, and comments, reopens or alerts accordingly."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.beads import task_checks
from leadline.auditor.beads.board import GIVEN_UP, FoundTask
from leadline.auditor.beads.task_checks import CheckedTask
from leadline.auditor.hypotheses import rechecks
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.task_watch import PendingWrite
from leadline.auditor.records.watching import is_old
from leadline.auditor.rules.registry import as_configured
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.text import safe_line

MOST_REOPENINGS = 2
# Tasks that were closed before Leadline could have watched them are history, not claims.
_BACKLOG = timedelta(days=1)
_WARNING_LASTS = timedelta(days=7)
_NOT_DONE = re.compile(r"\W*(duplicate|dup of|won'?t ?(fix|do)|obsolete|superseded|not planned|cancell?ed)\b", re.I)


@dataclass
class Close:
    item: FoundTask
    reason: str
    results: list[CheckedTask] = field(default_factory=list)
    finishes: list[str] = field(default_factory=list)
    """The hypotheses of which it was the last open task."""

    @property
    def failures(self) -> list[CheckedTask]:
        return [result for result in self.results if result.outcome.verdict is Verdict.CONTRADICTED]

    @property
    def doubts(self) -> list[CheckedTask]:
        return [r for r in self.results if r.outcome.verdict is Verdict.UNVERIFIED or r.outcome.weakened]

    @property
    def claims_done(self) -> bool:
        # `bd duplicate` and `bd supersede` give no reason. Their link outlasts a reopening, so a reason counts first.
        return not (_NOT_DONE.match(self.reason) if self.reason else self.item.task.is_replaced)


def mark_of(item: FoundTask) -> str:
    return f"{item.task.closed_at or ''} {item.task.close_reason[:200]}"


def needs_judging(item: FoundTask, auditor: Auditor, now: datetime, watched_since: datetime) -> bool:
    task, watch = item.task, item.watch
    if not task.closed or not item.is_current or watch.accepted_by:
        return False
    if watch.close == mark_of(item):
        # One that failed and stayed closed may be put right without being closed again.
        rested = watch.judged_at and now - watch.judged_at >= timedelta(hours=auditor.settings.commands.recheck_hours)
        return watch.result == "failed" and bool(watch.incident) and (not watch.costly or bool(rested))
    starts = [hypothesis.created_at for hypothesis in item.hypotheses if hypothesis.is_live] or [watched_since]
    if task.finished_at and task.finished_at < min(starts) - _BACKLOG:
        return False
    has_own = any(task_checks.declared(task)) or watch.kept_checks or task_checks.cited_hashes(task.close_reason)
    return bool(item.hypotheses or (has_own and task.finished_at))


def is_excused(item: FoundTask) -> bool:
    """Tells whether all its hypotheses were given up, in which case closing it claims nothing."""
    return bool(item.hypotheses) and all(hypothesis.status in GIVEN_UP for hypothesis in item.hypotheses)


def settle(tx: Transaction, auditor: Auditor, close: Close) -> None:
    """Acts on the results of a close. It changes the task's watch, which the caller saves."""
    item, watch = close.item, close.item.watch
    is_new = watch.close != mark_of(item)
    watch.costly = any(result.costly for result in close.results)
    if not is_new and (close.failures or close.doubts or not close.results):
        watch.judged_at = tx.now if watch.costly else watch.judged_at
        return
    watch.close, watch.judged_at = mark_of(item), tx.now
    if close.failures:
        account = _fail(tx, auditor, close)
    elif close.results and not close.doubts:
        account = _prove(tx, close)
    else:
        account = _warn(tx, auditor, close)
    if close.results and watch.result != "unproven":
        verdict = Verdict.CONTRADICTED if close.failures else Verdict.VERIFIED
        judged = events.ClaimJudged(act="task", text=item.task.id, verdict=verdict, first=is_new)
        tx.history.append(judged, **watch.about())
    for linked in item.hypotheses:
        _log(tx, linked.id, close, account)


def _log(tx: Transaction, name: str, close: Close, account: str) -> None:
    if not (hypothesis := tx.hypotheses.get(name)):
        return
    task, result = close.item.task, close.item.watch.result
    hypothesis.log_entries, hypothesis.updated_at = hypothesis.log_entries + 1, tx.now
    hypothesis.has_failed |= result == "failed"
    hypothesis.tasks_done = result == "proven" and name in close.finishes
    for checked in close.results if result == "proven" else ():
        if checked.key and not is_old(hypothesis, checked.outcome, _BACKLOG.days):
            identity = f"{checked.label.partition(' ')[0]}:{checked.outcome.identity or checked.key}"
            rechecks.note_progress(tx, hypothesis, identity, task.id, tx.now)
    tx.hypotheses.save(hypothesis, events.TaskClosed(task=task.id, result=result))
    action = f"Closed the task {task.id}: {safe_line(task.title, 120)}"
    line = {"date": stamp(tx.now), "action": action, "result": account}
    tx.history.append(events.Logged(line=line), **hypothesis.about())


def _lines(results: list[CheckedTask]) -> str:
    return "\n".join(f"- {r.label}: {'; '.join(r.outcome.weakened[:2]) or r.outcome.detail}" for r in results[:20])


def _prove(tx: Transaction, close: Close) -> str:
    watch = close.item.watch
    watch.result, watch.kept_checks = "proven", []
    asks = [f'\nThat was the last open task of {name}. Conclude it: action "conclude".' for name in close.finishes]
    comment = f"Leadline verified this close.\n{_lines(close.results)}{''.join(asks)}"
    watch.owed.append(PendingWrite(what="comment", text=comment))
    if incident := _live_incident(tx, close.item):
        transitions.resolve(tx, incident, f"{close.item.task.id} is closed with proof")
        announcements.note_recoveries(tx, [incident])
    for name in close.finishes:
        for earlier in tx.incidents.live(hypothesis=name, code="CLOSED_WITHOUT_PROOF", severity=Severity.WARNING):
            transitions.resolve(tx, earlier, "the hypothesis's last task was closed with proof")
    return f"verified: {'; '.join(result.label for result in close.results[:5])}"


def _warn(tx: Transaction, auditor: Auditor, close: Close) -> str:
    item = close.item
    why = f"{close.doubts[0].label}: {close.doubts[0].outcome.detail}" if close.doubts else "there was nothing to check"
    if item.watch.result != "failed" or not _live_incident(tx, item):
        item.watch.result = "unproven"
        if (close.doubts or any(h.is_open for h in item.hypotheses)) and not _live_incident(tx, item):
            _open(tx, auditor, item, _finding(item, Severity.WARNING, f"{item.task.id} is closed, but {why}"))
    return f"left closed, unverified: {why}"


def _fail(tx: Transaction, auditor: Auditor, close: Close) -> str:
    item, watch, first = close.item, close.item.watch, close.failures[0]
    watch.result, watch.failed_closes = "failed", watch.failed_closes + 1
    watch.kept_checks = list({c.key(): c for c in (*watch.kept_checks, *task_checks.declared(item.task)[0])}.values())
    escalates = watch.failed_closes == MOST_REOPENINGS + 1
    if watch.failed_closes > MOST_REOPENINGS:
        step = f"closed {watch.failed_closes} times without proof, and left closed for an operator"
    else:
        step = "reopened" if auditor.settings.beads.reopen and not item.snapshot.read_only else "left closed"
    comment = f"Leadline: this close is contradicted, so the task is {step}.\n{_lines(close.failures)}"
    comment += f"\nThe close reason was: {safe_line(close.reason, 15_000) or '(none)'}"
    watch.owed.append(PendingWrite(what="comment", text=comment))
    if step == "reopened":
        watch.owed.append(PendingWrite(what="reopen", text=mark_of(item)))
    incident = _live_incident(tx, item)
    if incident and (escalates or incident.severity is Severity.WARNING):
        transitions.resolve(tx, incident, "a later close replaced it")
    if not _live_incident(tx, item):
        detail = f"{item.task.id} was {step}: {first.label}: {first.outcome.detail}"
        finding = _finding(item, Severity.CRITICAL, detail, first)
        _open(tx, auditor, item, finding, f'{item.task.id} "{safe_line(item.task.title, 50)}" is done ({step})')
    return f"contradicted, {step}: {first.label}: {first.outcome.detail}"


def _finding(item: FoundTask, severity: Severity, detail: str, failure: CheckedTask | None = None) -> Finding:
    expected, observed = (failure.outcome.expected, failure.outcome.observed) if failure else ("", "")
    if failure and not failure.label.startswith(("file", "commit")):
        expected = f"{failure.label}: {expected}"
    name = next((hypothesis.id for hypothesis in item.hypotheses), None)
    return Finding("CLOSED_WITHOUT_PROOF", severity, detail, name, f"task {item.task.id}", "", expected, observed)


def _open(tx: Transaction, auditor: Auditor, item: FoundTask, finding: Finding, claim: str = "") -> None:
    for configured in as_configured([replace(finding, claim=claim)], auditor.settings):
        # The configured severity is that of a contradicted close. One that cannot be told is never more than a warning.
        mildest = min(finding.severity, configured.severity, key=lambda severity: severity.rank)
        incident = transitions.open_standalone(tx, replace(configured, severity=mildest), item.origin.agent)
        item.watch.incident = incident.id


def _live_incident(tx: Transaction, item: FoundTask) -> Incident | None:
    incident = tx.incidents.get(item.watch.incident) if item.watch.incident else None
    return incident if incident and incident.is_open else None


def follow_up(tx: Transaction, item: FoundTask) -> None:
    """Records an operator's acceptance, and ends a warning that no longer matters."""
    watch = item.watch
    if not item.task.closed and item.is_current:
        watch.close = None
    if not (incident := tx.incidents.get(watch.incident) if watch.incident else None):
        return
    if not incident.is_open:
        watch.incident = None
        watch.accepted_by = incident.decided_by if incident.closed_by_operator else watch.accepted_by
    elif watch.result == "unproven":
        concluded = item.hypotheses and not any(hypothesis.is_open for hypothesis in item.hypotheses)
        if not watch.close or concluded or tx.now - incident.opened_at > _WARNING_LASTS:
            transitions.resolve(tx, incident, "it no longer matters")
