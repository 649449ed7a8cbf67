"""Learns what each job usually does. Alerts if runs succeed without doing that, or if a report is not delivered."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.judges.act import EXPECTED
from leadline.auditor.gate import instant_alerts
from leadline.auditor.gate.host import JobRun
from leadline.auditor.gate.transcript import Transcript
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.acts import CHANGES, EVERY_ACT, Act, Subject
from leadline.auditor.records.finding import Finding, Severity
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.text import counted, safe_line

_RUNS_KEPT, _FORGOTTEN_AFTER = 30, timedelta(days=400)
_FEWEST_RUNS, _USUALLY = 3, 0.8
_MISSES_IF_ALWAYS, _MISSES_IF_USUALLY, _IF_FREQUENT = 2, 4, 3
_SILENT = "silent"
_LOOK, _SCRIPT = "a look-up of", "a run of"


def observe(tx: Transaction, auditor: Auditor, run: JobRun) -> None:
    speaker = run.speaker
    if run.was_delivered is False:
        reason = safe_line(run.delivery_error, 200) or "no reason was given"
        detail = f"It ran, but its report reached nobody: {reason}"
        _report(tx, auditor, run, "JOB_NOT_DELIVERED", detail)
    elif run.was_delivered:
        _recover(tx, run, "JOB_NOT_DELIVERED", "its report arrives again")
    turn = Transcript(tx, speaker.session).turn([speaker.run], "", None)
    if not run.is_green or not turn.complete:
        return
    record, _ = ToolRecord.of_turn(turn, auditor.effects)
    did = {doing for receipt in record.receipts(EVERY_ACT) for doing in _doings(receipt)}
    runs = _add(tx, run, did | ({_SILENT} if run.was_silent else set()))
    factor = _IF_FREQUENT if run.is_frequent else 1
    if dropped := _dropped(runs, factor):
        doing, misses, times, before = dropped
        detail = f"Its last {counted(misses, 'run')} counted as a success without {doing}. "
        detail += f"Before that, {times} of {before} runs had it."
        _report(tx, auditor, run, "JOB_STOPPED_WORKING", detail, doing)
    elif any(i.expected in did for i in tx.incidents.live(code="JOB_STOPPED_WORKING", subject=f"job {speaker.job}")):
        _recover(tx, run, "JOB_STOPPED_WORKING", "it does its work again")


def _doings(receipt: Receipt) -> list[str]:
    """Returns what a call did, coarsely, since models vary: its act, or its script if no table knows the act."""
    if receipt.state in (CallState.FAILED, CallState.SKIPPED):
        return []
    if receipt.basis is Basis.UNNAMED or (receipt.basis is Basis.POSSIBLE and receipt.acts >= CHANGES):
        return [f"{_SCRIPT} `{receipt.name.partition(' ')[0].rpartition('/')[2]}`"] if receipt.name else []
    if not receipt.is_attempt:
        return []
    looked_at = receipt.subjects - {Subject.FILES, Subject.MEMORIES} if Act.LOOKUP in receipt.acts else ()
    acts = receipt.acts - {Act.LOOKUP, Act.RUN, Act.MEMORY}
    return [EXPECTED.get(act, f"a {act} step") for act in acts] + [f"{_LOOK} {subject}" for subject in looked_at]


def _add(tx: Transaction, run: JobRun, did: set[str]) -> list[set[str]]:
    """Stores this run, and returns what each of the job's runs did, oldest first."""
    job, instructions = run.speaker.job, hashlib.sha256(run.instructions.encode(errors="replace")).hexdigest()[:16]
    row = job, stamp(tx.now), instructions, json.dumps(sorted(did))
    tx.db.execute("INSERT INTO job_runs VALUES (?, ?, ?, ?)", row)
    latest = "SELECT rowid FROM job_runs WHERE job = ?1 AND instructions = ?2 ORDER BY rowid DESC LIMIT ?3"
    prune = f"DELETE FROM job_runs WHERE (job = ?1 AND rowid NOT IN ({latest})) OR at < ?4"
    tx.db.execute(prune, (job, instructions, _RUNS_KEPT, stamp(tx.now - _FORGOTTEN_AFTER)))
    rows = tx.db.execute("SELECT did FROM job_runs WHERE job = ? ORDER BY rowid", (job,))
    return [set(json.loads(did)) for (did,) in rows]


def _dropped(runs: Sequence[set[str]], factor: int) -> tuple[str, int, int, int] | None:
    """Finds a habit that just stopped. Returns it, the runs without it, and the earlier runs with it and in all."""
    for misses, least in ((_MISSES_IF_ALWAYS * factor, 1.0), (_MISSES_IF_USUALLY * factor, _USUALLY)):
        before, since = runs[:-misses], runs[-misses:]
        counts = Counter(doing for did in before for doing in did - {_SILENT})
        usual = {doing for doing, times in counts.items() if times >= max(_FEWEST_RUNS, least * len(before))}
        # A job that still looks, and has nothing to say, is meant to be quiet.
        is_quiet = all(_SILENT in did and any(one.startswith((_LOOK, _SCRIPT)) for one in did & usual) for did in since)
        for doing in sorted(usual - set().union(*since)):
            is_new = doing in before[-1] and (least == 1 or counts[doing] < len(before))
            if is_new and not (is_quiet and not doing.startswith((_LOOK, _SCRIPT))):
                return doing, misses, counts[doing], len(before)
    return None


def _report(tx: Transaction, auditor: Auditor, run: JobRun, code: str, detail: str, doing: str = "") -> None:
    subject = f"job {run.speaker.job}"
    if not tx.incidents.live(code=code, subject=subject):
        instant_alerts.raise_for(
            tx, auditor, run.speaker, Finding(code, Severity.CRITICAL, detail, None, subject, "", doing)
        )


def _recover(tx: Transaction, run: JobRun, code: str, resolution: str) -> None:
    ended = tx.incidents.live(code=code, subject=f"job {run.speaker.job}")
    for incident in ended:
        transitions.resolve(tx, incident, resolution)
    announcements.note_recoveries(tx, ended)
