"""The daily digest: new warnings, the week's trend, and the head of the history chain."""

import hashlib
from collections import Counter
from datetime import datetime, timedelta

from leadline.auditor import trends
from leadline.auditor.context import Auditor
from leadline.auditor.finding import Finding, Severity
from leadline.auditor.incidents import announcing, wording
from leadline.auditor.incidents.incident import State
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.integrity import head_of
from leadline.auditor.settings import AlertSettings, read_time
from leadline.bridges.text import counted, one_line

_SHOWN = 8
# An installation should not be followed by a digest a moment later.
_SETTLING_TIME = timedelta(hours=6)


def send_if_due(tx: Transaction, auditor: Auditor, findings: list[Finding]) -> None:
    settings = auditor.settings.alerts
    if not settings.digest_at or not auditor.routes:
        return
    state = tx.meta.get("digest")
    if not state:
        tx.meta.set("digest", {"after": (tx.now + _SETTLING_TIME).isoformat(), "seq": 0, "told": []})
        return
    # Far in the future means that the clock was wrong when it was stored.
    after = datetime.fromisoformat(state["after"])
    if (tx.now < _next_time(settings, after) and after < tx.now + timedelta(days=1)) or announcing.is_quiet(
        settings, tx.now
    ):
        return
    hushed = {incident.finding.key for incident in tx.incidents.live() if incident.state is not State.OPEN}
    warnings = {_mark(f): f for f in findings if f.severity is Severity.WARNING and f.key not in hushed}
    told = set(state["told"])
    new = sorted((finding for mark, finding in warnings.items() if mark not in told), key=lambda f: f.order)
    # With no new warning and no work since the last one, a digest would only repeat it.
    if new or tx.history.after(state["seq"], "created", "updated", "concluded", "verdict", "claim", limit=1):
        announcing.tell(tx, auditor, "digest", _compose(tx, auditor, new, len(warnings), findings))
    tx.meta.set("digest", {"after": tx.now.isoformat(), "seq": tx.history.head[0], "told": sorted(warnings)})


def _next_time(settings: AlertSettings, after: datetime) -> datetime:
    local = after.astimezone(settings.zone)
    today = datetime.combine(local.date(), read_time(settings.digest_at or ""), settings.zone)
    return today if today > local else today + timedelta(days=1)


def _mark(finding: Finding) -> str:
    return hashlib.sha256(f"{finding.key}/{finding.code}".encode()).hexdigest()[:12]


def _compose(tx: Transaction, auditor: Auditor, new: list[Finding], warnings: int, findings: list[Finding]) -> str:
    paragraphs = ["📋 Leadline: daily digest"]
    if critical := sum(finding.severity is Severity.CRITICAL for finding in findings):
        paragraphs.append(f"🔴 {counted(critical, 'critical finding')} still open: /planner incidents")
    if new:
        counts = Counter(finding.hypothesis for finding in new)
        worst = {finding.hypothesis: finding for finding in reversed(new)}
        lines = [
            f"🟡 {name or 'ledger'}: {one_line(worst[name].detail, 110)}" + (f" (+{count - 1})" if count > 1 else "")
            for name, count in counts.items()
        ]
        paragraphs.append(f"{counted(len(new), 'new warning')}\n{wording.capped(lines, _SHOWN, '/planner')}")
    if older := warnings - len(new):
        paragraphs.append(f"{counted(older, 'earlier warning')} unchanged.")
    paragraphs.append(trends.brief(trends.measure(tx, 7, auditor.settings.alerts.zone)))
    paragraphs.append(f"To check the history against this message:\nleadline ledger verify --head {head_of(tx)}")
    return "\n\n".join(paragraphs)
