"""Describes each event in a hypothesis's history."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from leadline.auditor.incidents import wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.history import HistoryEntry
from leadline.auditor.ledger.pages import PAGE_SIZE, ListPage
from leadline.auditor.records import events
from leadline.auditor.records.incident import APPROVED, REJECTED
from leadline.bridges.base.document import Json

_UPDATES_READ = 500


class EventView(NamedTuple):
    title: str
    facts: dict[str, object]
    word: str = ""
    """The word that chooses its colour."""


def _flat(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(str(_flat(item)) for item in value)
    if isinstance(value, dict):
        named = " ".join(str(value[key]) for key in ("kind", "value", "name", "current") if value.get(key))
        return named or json.dumps(value, ensure_ascii=False)
    return value


def _described(event: events.Described, title: str, changed: Json) -> EventView:
    action = event.action or {}
    facts = {"Result": action.get("result"), "Evidence": action.get("evidence"), "Acceptance": event.acceptance}
    facts |= changed | {"Deadline was": event.deadline_moved_from}
    return EventView(f"{title}: {event.description}" if event.description else title, facts)


def _verdict(event: events.VerdictChanged) -> EventView:
    word = "not met" if event.role != "action" and event.verdict == "contradicted" else event.verdict.value
    facts: Json = {"expected": event.expected, "observed": event.observed}
    return EventView(f"{word.capitalize()}: {event.evidence}", facts, word)


def _incident(event: events.IncidentChanged) -> EventView:
    what = event.kind.removeprefix("incident.")
    word = {"opened": "warning", "resolved": "resolved"}.get(what, "")
    if event.code == "NEEDS_OPERATOR" and what in ("opened", "resolved"):
        answer, _, reason = (event.detail or "").partition(": ")
        if what == "resolved" and answer in (APPROVED, REJECTED):
            return EventView(f"Request {answer}", {"reason": reason}, answer)
        return EventView("Asked for you" if what == "opened" else "No longer waiting", {"detail": event.detail}, word)
    return EventView(f"Incident {what}: {wording.title(event.code)}", {"detail": event.detail}, word)


_VIEWS: dict[type[events.Event], Callable[[Any], EventView]] = {
    events.Created: lambda event: _described(event, "Created", {}),
    events.Updated: lambda event: _described(event, "Updated", event.set),
    events.Imported: lambda event: EventView("Imported from Barnacle", {}),
    events.Logged: lambda event: EventView(f"Log: {event.line.get('action')}", {"result": event.line.get("result")}),
    events.VerdictChanged: _verdict,
    events.Concluded: lambda e: EventView(e.status.capitalize(), {"reason": e.reason}, e.status),
    events.Refused: lambda event: EventView("Confirmation refused", {"reason": event.reason}, "failed"),
    events.Blocked: lambda event: EventView("Blocked", {"reason": event.reason}, "blocked"),
    events.Reopened: lambda event: EventView("Reopened", {"was": event.was}),
    events.Archived: lambda event: EventView("Archived", {}),
    events.Retracted: lambda event: EventView(f"Taken back: {event.evidence}", {"reason": event.reason}),
    events.Unlocked: lambda event: EventView("Request granted", {"granted": event.granted}),
    events.TaskLinked: lambda event: EventView(f"Linked to the task {event.task}", {}),
    events.TaskClosed: lambda e: EventView(f"The task {e.task} was closed", {"result": e.result}, e.result),
    events.IncidentChanged: _incident,
}


def timeline(tx: Transaction, hypothesis: str, page: int) -> ListPage[tuple[HistoryEntry[events.Event], EventView]]:
    """Returns one page of entries, newest first."""
    entries = tx.history.of(hypothesis, *_VIEWS, events.Unreadable, last=page * PAGE_SIZE + 1)
    return ListPage.fetched([(entry, _view(entry)) for entry in entries[::-1][(page - 1) * PAGE_SIZE :]], page)


def _view(entry: HistoryEntry[events.Event]) -> EventView:
    if isinstance(event := entry.event, events.Unreadable):
        # An entry that was tampered with is what the operator has come to see.
        return EventView(event.kind, {"Entry": json.dumps(entry.data, ensure_ascii=False)})
    view = _VIEWS[type(event)](event)
    return view._replace(facts={key: _flat(value) for key, value in view.facts.items() if value})


def last_stated(tx: Transaction, hypothesis: str) -> dict[str, datetime]:
    """Returns when the agent first gave each KPI the figure that it has now."""
    figures: dict[str, object] = {}
    stated = {}
    for entry in tx.history.of(hypothesis, events.Created, events.Updated, last=_UPDATES_READ):
        for kpi in entry.event.set.get("kpis") or ():
            if isinstance(kpi, dict) and kpi.get("current") not in (None, figures.get(name := str(kpi.get("name")))):
                figures[name], stated[name] = kpi["current"], datetime.fromisoformat(entry.at)
    return stated
