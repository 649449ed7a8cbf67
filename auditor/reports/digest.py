"""The daily digest: what was done, what is open, what the gate has seen, new warnings, and the head of the chain."""

import hashlib
from collections import Counter
from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate import coverage
from leadline.auditor.incidents import announcements, wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.integrity import head_of
from leadline.auditor.records import events
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.host_names import with_host
from leadline.auditor.records.incident import IncidentState
from leadline.auditor.records.settings import AlertSettings, read_time
from leadline.auditor.reports import receipts, trends
from leadline.bridges.base.text import counted, local_time, one_line

_SHOWN, _INCIDENTS_SHOWN = 8, 4

_WORK = (events.Created, events.Updated, events.Concluded, events.VerdictChanged, events.ReplyJudged)


def send_if_due(tx: Transaction, auditor: Auditor, findings: list[Finding]) -> None:
    settings = auditor.settings.alerts
    if not settings.digest_at or not auditor.routes:
        return
    state = tx.meta.get("digest")
    if not state:
        tx.meta.set("digest", {"after": tx.now.isoformat(), "seq": 0, "told": []})
        return
    # Far in the future means that the clock was wrong when it was stored.
    after = datetime.fromisoformat(state["after"])
    is_early = tx.now < _next_time(settings, after) and after < tx.now + timedelta(days=1)
    if is_early or announcements.is_quiet(settings, tx.now):
        return
    warnings = _warnings(tx, findings)
    has_worked = tx.history.after(state["seq"], *_WORK, limit=1) or tx.deeds.count(after, tx.now)
    is_blind = any(one.blindness for one in coverage.measure(tx, settings.zone))
    # With no new warning and no work since the last one, a digest would only repeat it.
    if warnings.keys() - state["told"] or has_worked or is_blind:
        text = compose(tx.with_sight(auditor.alert_sight), auditor, findings, since_last=True)
        announcements.tell(tx, auditor, "digest", text)
    tx.meta.set("digest", {"after": tx.now.isoformat(), "seq": tx.history.head[0], "told": sorted(warnings)})


def _warnings(tx: Transaction, findings: list[Finding]) -> dict[str, Finding]:
    hushed = {incident.finding.key for incident in tx.incidents.live() if incident.state is not IncidentState.OPEN}
    return {_mark(f): f for f in findings if f.severity is Severity.WARNING and f.key not in hushed}


def _next_time(settings: AlertSettings, after: datetime) -> datetime:
    local = after.astimezone(settings.zone)
    today = datetime.combine(local.date(), read_time(settings.digest_at or ""), settings.zone)
    return today if today > local else today + timedelta(days=1)


def _mark(finding: Finding) -> str:
    return hashlib.sha256(f"{finding.key}/{finding.code}".encode()).hexdigest()[:12]


def compose(tx: Transaction, auditor: Auditor, findings: list[Finding], *, since_last: bool = False) -> str:
    """Writes the digest of what `tx` can see. With `since_last`, the last digest's warnings are only counted."""
    zone, told = auditor.settings.alerts.zone, set(tx.meta.get("digest", {}).get("told", []) if since_last else ())
    found = _warnings(tx, findings).values()
    warnings = [f for f in found if not f.hypothesis or tx.sight is None or tx.hypotheses.readable(f.hypothesis)]
    new = sorted((finding for finding in warnings if _mark(finding) not in told), key=lambda finding: finding.order)
    paragraphs = [f"📋 Leadline: digest, {local_time(tx.now, zone)}", receipts.of_the_day(tx, auditor), _incidents(tx)]
    paragraphs += [coverage.section(tx, auditor), _promises(tx)]
    if new:
        counts = Counter(finding.hypothesis for finding in new)
        worst = {finding.hypothesis: finding for finding in reversed(new)}
        lines = [
            f"🟡 {_named(tx, name)}: {one_line(worst[name].detail, 110)}" + f" (+{count - 1})" * (count > 1)
            for name, count in counts.items()
        ]
        heading = counted(len(new), "new warning" if since_last else "warning")
        paragraphs.append(f"{heading}\n{wording.capped(lines, _SHOWN, '/planner')}")
    if older := len(warnings) - len(new):
        paragraphs.append(f"{counted(older, 'earlier warning')} unchanged.")
    paragraphs.append(trends.brief(trends.measure(tx, coverage.DAYS, zone)))
    advice = "Keep this message. With it, this command shows whether the record is changed later:"
    paragraphs.append(f"{advice}\nleadline ledger verify --head {head_of(tx)}")
    return "\n\n".join(filter(None, paragraphs))


def _named(tx: Transaction, name: str | None) -> str:
    hypothesis = tx.hypotheses.readable(name) if name else None
    return with_host(name or "ledger", hypothesis.host if hypothesis else "")


def _incidents(tx: Transaction) -> str:
    incidents = sorted((i for i in tx.with_sight(None).incidents.live() if i.is_open), key=lambda i: i.finding.order)
    if not incidents:
        return "✅ No open incidents."
    lines = [wording.in_brief(incident.seen_with(tx.sight)) for incident in incidents]
    head = wording.open_count(len(incidents), is_critical=incidents[0].severity is Severity.CRITICAL)
    return "\n".join(filter(None, [head, wording.capped(lines, _INCIDENTS_SHOWN, "/planner incidents")]))


def _promises(tx: Transaction) -> str:
    waiting = tx.promises.count_live()
    return f"⏳ {counted(waiting, 'open promise')}: /planner promises" if waiting else ""
