"""Decides what the operator is told, and when. Each message joins the outbox in the caller's transaction."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.incidents import transitions, wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.circles import OPERATORS, Sight, sees
from leadline.auditor.records.finding import Severity
from leadline.auditor.records.incident import Incident, IncidentState
from leadline.auditor.records.settings import AlertSettings, read_span
from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.base.text import counted
from leadline.bridges.channels.channel import Button, Message

LONGEST_SNOOZE = timedelta(days=90)
_NOTES_KEPT, _NOTES_SHOWN = 1000, 8
_REQUESTS_APART = 3
_REQUEST_GAP = timedelta(minutes=10)
_REMINDER_FACTOR, _LONGEST_REMINDER_GAP = 3, timedelta(days=7)


def is_quiet(settings: AlertSettings, now: datetime) -> bool:
    if not settings.quiet_hours:
        return False
    (start, end), clock = read_span(settings.quiet_hours), now.astimezone(settings.zone).time()
    return start <= clock < end if start <= end else clock >= start or clock < end


def tell(
    tx: Transaction,
    auditor: Auditor,
    kind: str,
    text: str,
    incidents: Sequence[Incident] = (),
    buttons: tuple[tuple[Button, ...], ...] = (),
) -> None:
    details = mask_all({"incidents": [wording.summary(incident) for incident in incidents[:500]]})
    tx.outbox.add(auditor.routes, Message(mask(text), buttons, kind=kind, details=details))


def tell_operators(
    tx: Transaction, auditor: Auditor, kind: str, text: str, instead: str, buttons: tuple[tuple[Button, ...], ...] = ()
) -> None:
    """Queues a message. Where others read the alerts too, they get `instead`, which quotes nothing."""
    is_private = auditor.alert_sight is None
    tell(tx, auditor, kind, text if is_private else instead, buttons=buttons if is_private else ())


def notify_operators(auditor: Auditor, text: str, instead: str) -> None:
    """Works like `tell_operators`, for news that comes with no change to the ledger."""
    with auditor.ledger.write() as tx:
        tell_operators(tx, auditor, "notice", text, instead)


def note(tx: Transaction, line: str, circle: str = OPERATORS) -> None:
    """Keeps news that needs no decision for the next cycle's message."""
    notes = tx.meta.get("notes", [])
    if [line, circle] not in notes:
        tx.meta.set("notes", [*notes, [line, circle]][-_NOTES_KEPT:])


def _take_notes(tx: Transaction, sight: Sight) -> list[str]:
    notes = ([one, OPERATORS] if isinstance(one, str) else one for one in tx.meta.pop("notes", []))
    return [line for line, circle in notes if sees(sight, circle)]


def note_recoveries(tx: Transaction, ended: Sequence[Incident]) -> None:
    told = (incident for incident in ended if incident.announced and incident.severity is Severity.CRITICAL)
    lines = [[f"✅ {wording.name(i)}{i.place and f', {i.place}'}: {i.resolution}", i.circle] for i in told]
    if lines:
        tx.meta.set("notes", [*tx.meta.get("notes", []), *lines][-_NOTES_KEPT:])


def ask_now(tx: Transaction, auditor: Auditor, incident: Incident) -> None:
    """Sends a request without waiting for the cycle, since the agent waits. Not if one has just gone out."""
    last = tx.meta.get("askedAt")
    rested = not last or abs(tx.now - datetime.fromisoformat(last)) >= _REQUEST_GAP
    if auditor.routes and rested and not is_quiet(auditor.settings.alerts, tx.now):
        _ask(tx, auditor, incident)


def _ask(tx: Transaction, auditor: Auditor, incident: Incident) -> None:
    buttons: tuple[tuple[Button, ...], ...]
    seen = incident.seen_with(auditor.alert_sight)
    if seen is not incident:
        # Nobody should grant what they have not read.
        how, buttons = "", ()
    elif incident.request:
        how = f"/planner approve {incident.id} or /planner reject {incident.id}"
        buttons = wording.request_buttons(incident)
    else:
        how = f"/planner show {incident.hypothesis}"
        buttons = wording.alert_buttons(tx.alerts.add([incident.id]), [incident])
    text = f"🙋 Leadline: an agent needs you\n\n{wording.in_full(seen, auditor.settings.alerts.zone)}\n\n{how}"
    tell(tx, auditor, "request", text.strip(), [incident], buttons)
    tx.meta.set("askedAt", tx.now.isoformat())
    _mark_told(tx, auditor.settings.alerts, [incident])


def announce(tx: Transaction, auditor: Auditor, imported: str | None = None) -> None:
    """Queues one message for the cycle: what is new, what is still waiting, and what has ended."""
    settings = auditor.settings.alerts
    incidents = sorted((i for i in tx.incidents.live() if i.is_open), key=lambda incident: incident.finding.order)
    _wake(tx, settings, incidents)
    if not auditor.routes:
        tx.meta.pop("notes")
        return
    waiting = (incident for incident in incidents if incident.state is IncidentState.OPEN)
    pressing = [i for i in waiting if i.severity is Severity.CRITICAL or i.code == "NEEDS_OPERATOR"]
    new = [incident for incident in pressing if not incident.announced]
    if is_quiet(settings, tx.now):
        new, due = [incident for incident in new if incident.severity is Severity.CRITICAL], []
        if not new:
            if imported:
                note(tx, imported)
            return
    else:
        # During an outage reminders would only pile up behind the alert that they repeat.
        backlog = any(tx.outbox.next_waiting(route) for route in auditor.routes[:1])
        due = [i for i in pressing if i.announced and _is_time(i, settings, tx.now) and not backlog]
        requests = [incident for incident in new if incident.code == "NEEDS_OPERATOR"]
        if len(requests) <= _REQUESTS_APART:
            new = [incident for incident in new if incident.code != "NEEDS_OPERATOR"]
            for incident in requests:
                _ask(tx, auditor, incident)
    notes = _take_notes(tx, auditor.alert_sight)
    if new or due or notes or imported:
        _send_cycle(tx, auditor, new, due, notes, imported)


def _send_cycle(
    tx: Transaction, auditor: Auditor, new: list[Incident], due: list[Incident], notes: list[str], imported: str | None
) -> None:
    def seen(incidents: list[Incident]) -> list[Incident]:
        return [incident.seen_with(auditor.alert_sight) for incident in incidents]

    zone = auditor.settings.alerts.zone
    if new:
        kind, headline = "alert", f"🔴 Leadline: {wording.headline(new)}"
    elif due:
        kind, headline = "reminder", f"⏰ Leadline: {counted(len(due), 'incident')} still open"
    else:
        kind, headline = "notice", "Leadline: no action needed"
    paragraphs = [headline, *([imported] if imported else []), *wording.listing(seen(new or due), zone)]
    if new and due:
        paragraphs.append(f"Still open:\n{wording.brief_listing(seen(due))}")
    if notes:
        paragraphs.append(wording.capped(notes, _NOTES_SHOWN))
    about = new + due
    buttons = wording.alert_buttons(tx.alerts.add([incident.id for incident in about]), seen(about)) if about else ()
    tell(tx, auditor, kind, "\n\n".join(paragraphs), about, buttons)
    _mark_told(tx, auditor.settings.alerts, about)


def _mark_told(tx: Transaction, settings: AlertSettings, incidents: list[Incident]) -> None:
    for incident in incidents:
        incident.reminders += incident.announced
        first = timedelta(hours=settings.first_reminder_hours)
        gap = min(first * _REMINDER_FACTOR ** min(incident.reminders, 10), max(first, _LONGEST_REMINDER_GAP))
        incident.announced, incident.remind_at = True, tx.now + gap
        transitions.save(tx, incident, "announced")


def _is_time(incident: Incident, settings: AlertSettings, now: datetime) -> bool:
    """Tells whether a reminder is due. One that is impossibly far off was stored by a wrong clock, and is due."""
    if incident.state is IncidentState.SNOOZED:
        longest = max(LONGEST_SNOOZE, timedelta(hours=settings.snooze_hours))
    else:
        longest = max(_LONGEST_REMINDER_GAP, timedelta(hours=settings.first_reminder_hours))
    return incident.remind_at is not None and not now < incident.remind_at <= now + longest + timedelta(days=1)


def _wake(tx: Transaction, settings: AlertSettings, incidents: list[Incident]) -> None:
    for incident in incidents:
        if incident.state is IncidentState.SNOOZED and _is_time(incident, settings, tx.now):
            incident.state, incident.remind_at = IncidentState.OPEN, tx.now
            transitions.save(tx, incident, "woke")
