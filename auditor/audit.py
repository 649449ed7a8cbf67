"""Runs one audit: checks what is due, applies the rules, updates incidents, queues a message and writes the report."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice

from leadline.auditor import upkeep
from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.barnacle import handover
from leadline.auditor.beads.sync import sync
from leadline.auditor.hypotheses import lifecycle, rechecks
from leadline.auditor.hypotheses.rechecks import RecheckResult
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.ledger.database import LedgerError, Transaction
from leadline.auditor.ledger.working_set import WorkingSet
from leadline.auditor.records.evidence import Outcome
from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.watching import is_forgotten, is_watched
from leadline.auditor.reports import digest, ranks
from leadline.auditor.reports.audit_report import Report, ReportEntry, write_reports
from leadline.auditor.rules.registry import with_incidents
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask_all

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
Seen = dict[tuple[str, str], RecheckResult]
# Results are stored in batches, so that an agent's own write never waits long for the ledger.
_BATCH = 1000
_LONGEST_WAIT_SECONDS = 3600


def audit(auditor: Auditor, *, everything: bool = False, progress: Progress | None = None) -> Report:
    """Runs the audit. `everything` also repeats the commands that are not yet due."""
    with _only_audit(auditor):
        inspection = upkeep.inspect(auditor)
        _sync_tasks(auditor)
        with auditor.ledger.read() as tx:
            working = WorkingSet(tx)
        seen, hypotheses = _check(auditor, working, everything, progress), working.hypotheses
        # The bulk of the work is done before the ledger is locked. Only what changed meanwhile is done again.
        with auditor.ledger.read() as tx, working.current(tx):
            findings = {name: ranks.rule_findings(h, auditor.settings, tx.now) for name, h in hypotheses.items()}
        with auditor.ledger.write() as tx, working.current(tx) as changed:
            for name in changed:
                findings[name] = ranks.rule_findings(hypotheses[name], auditor.settings, tx.now)
            may_prune = upkeep.trusts_clock(tx)
            report = _conclude(tx, auditor, hypotheses, findings, inspection.findings, seen, may_archive=may_prune)
            if may_prune:
                upkeep.prune(tx, auditor, inspection)
            tx.meta.set("audit", {"at": stamp(tx.now), "seq": tx.history.head[0]})
            old_folders, head = handover.report_folders(tx, auditor.environment.private.gateway[0]), tx.history.head
        try:
            inspection.record(auditor, head)
            write_reports(report, auditor.home / "reports", auditor.settings.audit.keep_reports_days, prunes=may_prune)
        except OSError as error:
            raise LeadlineError(f"The audit ran, but its report could not be written: {error}") from None
        handover.write_old_reports(report, old_folders)
        return report


@contextmanager
def _only_audit(auditor: Auditor) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(auditor.home / "audit.lock").acquire(timeout=_LONGEST_WAIT_SECONDS)
    except Timeout:
        raise LeadlineError("Another audit has been running for an hour; this one was not started.") from None
    except OSError as error:
        raise LeadlineError(f"Cannot write in {auditor.home}: {error.strerror}.") from None
    with lock:
        yield


def _sync_tasks(auditor: Auditor) -> None:
    try:
        sync(auditor)
    except LedgerError:
        raise
    except Exception as error:
        log.exception("Beads was not synced")
        with auditor.ledger.write() as tx:
            problem = f"the sync failed ({type(error).__name__})"
            tx.meta.set("beads", {"trackers": [{"folder": "", "problem": problem}]})


def _check(auditor: Auditor, working: WorkingSet, everything: bool, progress: Progress | None) -> Seen:
    settings, now = auditor.settings, auditor.environment.clock()
    due = [
        (name, piece)
        for name, hypothesis in working.hypotheses.items()
        for piece in hypothesis.tracked
        if rechecks.is_due(hypothesis, piece, settings, now)
        or (everything and is_watched(hypothesis, piece, settings, now))
    ]
    seen: Seen = {}

    def news() -> Iterator[RecheckResult]:
        for result in rechecks.check_pieces(auditor, due):
            seen[result.hypothesis, result.piece.id] = result
            if progress:
                progress(len(seen), len(due))
            if rechecks.is_news(result, settings):
                yield result

    arriving = news()
    while batch := list(islice(arriving, _BATCH)):
        with auditor.ledger.write() as tx, working.current(tx):
            for result in batch:
                if hypothesis := working.hypotheses.get(result.hypothesis):
                    rechecks.store_on(tx, hypothesis, result, settings)
    return seen


def _conclude(
    tx: Transaction,
    auditor: Auditor,
    hypotheses: dict[str, Hypothesis],
    findings: dict[str, list[Finding]],
    tampering: list[Finding],
    seen: Seen,
    *,
    may_archive: bool,
) -> Report:
    settings = auditor.settings
    upkeep.correct_future_dates(tx, hypotheses.values())
    found = [finding for name in hypotheses for finding in findings[name]] + tampering
    # A record that cannot be read has no findings, and that is no recovery.
    unreadable = {finding.hypothesis for finding in tampering} - hypotheses.keys()
    tracked = [i for i in tx.incidents.live() if i.hypothesis not in unreadable or i.code == "LEDGER_TAMPERED"]
    forgotten = {name for name, hypothesis in hypotheses.items() if is_forgotten(hypothesis, settings, tx.now)}
    found, tracked = transitions.fold_forgotten(tx, found, tracked, forgotten)
    ended = transitions.reconcile(tx, found, tracked, hypotheses, settings.audit.recovery_audits)
    announcements.note_recoveries(tx, ended)
    rested = tx.now - timedelta(days=min(settings.audit.archive_after_days, settings.audit.abandon_after_days))
    kept = (
        lifecycle.archive_if_finished(tx, h, settings) if may_archive and h.updated_at < rested else h
        for h in hypotheses.values()
    )
    audited = [hypothesis for hypothesis in kept if not hypothesis.archived]

    incidents = ranks.by_hypothesis(tx.incidents.live())
    for finding in tampering:
        findings.setdefault(finding.hypothesis or "", []).append(finding)
    final = {h.id: with_incidents(findings[h.id], incidents.pop(h.id, ())) for h in audited}
    elsewhere = [finding for finding in tampering if finding.hypothesis not in final]
    general = with_incidents(elsewhere, [incident for rest in incidents.values() for incident in rest])
    ranked = {h.id: ranks.rank_of(h, final[h.id]) for h in audited}
    audited.sort(key=lambda h: (ranked[h.id].order, h.id))
    entries = [ReportEntry(h.id, h.shown_status, final[h.id], _evidence(h, seen)) for h in audited]
    report = Report(tx.now, entries, general)

    announcements.announce(tx, auditor, handover.take_summary(tx, report, hypotheses))
    digest.send_if_due(tx, auditor, report.findings)
    tx.ranks.replace(ranked)
    tx.outbox.retry_lost_alerts()
    return report


def _evidence(hypothesis: Hypothesis, seen: Seen) -> list[Json]:
    rows = []
    for piece in hypothesis.tracked:
        result = seen.get((hypothesis.id, piece.id))
        if not piece.withdrawn and (piece.role == "action" or (piece.role == "acceptance" and not hypothesis.is_open)):
            is_current = result and result.outcome.verdict is piece.verdict
            outcome: Outcome | None = result.outcome if result and is_current else piece.outcome
            verdict = outcome.verdict.value if outcome else "pending"
            detail = outcome.detail if outcome else "its check is running"
            value = mask_all(piece.evidence.value)
            row = {"id": piece.id, "kind": piece.evidence.kind, "value": value}
            rows.append(row | {"verdict": verdict, "detail": detail})
    return rows


def recheck(auditor: Auditor, name: str, *, announce: bool) -> list[RecheckResult]:
    """Checks one hypothesis's evidence now, commands too, and ends the incidents that this settles."""
    settings = auditor.settings
    with auditor.ledger.read() as tx:
        hypothesis = find_hypothesis(tx, name)
    results = rechecks.check_now(auditor, hypothesis, lambda piece: not piece.withdrawn)
    with auditor.ledger.write() as tx:
        hypothesis = find_hypothesis(tx, hypothesis.id)
        incidents = [i for i in tx.incidents.live(hypothesis=hypothesis.id) if i.code != "LEDGER_TAMPERED"]
        findings = ranks.rule_findings(hypothesis, settings, tx.now)
        only = {hypothesis.id: hypothesis}
        ended = transitions.reconcile(tx, findings, incidents, only, settings.audit.recovery_audits)
        if announce:
            announcements.note_recoveries(tx, ended)
    return results
