"""A hypothesis's history, in words."""

import json
from collections.abc import Callable
from typing import NamedTuple

from leadline.auditor.incidents import wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.history import HistoryEntry
from leadline.bridges.base.document import Json
from leadline.plugin.operations.lists import PAGE_SIZE, ListPage


class Told(NamedTuple):
    title: str
    facts: dict[str, object]
    word: str = ""
    """The one that gives it its colour."""


def _flat(value: object) -> object:
    if isinstance(value, list):
        return "; ".join(str(_flat(item)) for item in value)
    if isinstance(value, dict):
        named = " ".join(str(value[key]) for key in ("kind", "value", "name", "current") if value.get(key))
        return named or json.dumps(value, ensure_ascii=False)
    return value


def _recorded(data: Json, title: str) -> Told:
    action = data.get("action") or {}
    facts = {"Result": action.get("result"), "Evidence": action.get("evidence"), "Acceptance": data.get("acceptance")}
    facts |= data.get("set", {}) | {"Deadline was": data.get("deadlineMovedFrom")}
    return Told(f"{title}: {action['description']}" if action.get("description") else title, facts)


def _verdict(data: Json) -> Told:
    is_unmet = data["role"] != "action" and data["verdict"] == "contradicted"
    word = "not met" if is_unmet else data["verdict"]
    return Told(f"{word.capitalize()}: {data['evidence']}", _pick(data, "expected", "observed"), word)


def _incident(what: str, word: str) -> Callable[[Json], Told]:
    return lambda data: Told(f"Incident {what}: {wording.title(data['code'])}", _pick(data, "detail"), word)


def _pick(data: Json, *keys: str) -> dict[str, object]:
    return {key: data.get(key) for key in keys}


_TELLERS: dict[str, Callable[[Json], Told]] = {
    "created": lambda data: _recorded(data | {"set": {}}, "Created"),
    "updated": lambda data: _recorded(data, "Updated"),
    "imported": lambda data: Told("Imported from Barnacle", {}),
    "log": lambda data: Told(f"Log: {data.get('action')}", _pick(data, "result")),
    "verdict": _verdict,
    "concluded": lambda data: Told(data["as"].capitalize(), _pick(data, "by", "reason"), data["as"]),
    "refused": lambda data: Told("Confirmation refused", _pick(data, "reason"), "failed"),
    "blocked": lambda data: Told("Blocked", _pick(data, "reason"), "blocked"),
    "reopened": lambda data: Told("Reopened", _pick(data, "was")),
    "archived": lambda data: Told("Archived", {}),
    "retracted": lambda data: Told(f"Taken back: {data['evidence']}", _pick(data, "reason")),
    "unlocked": lambda data: Told("Request granted", _pick(data, "granted")),
    "linked": lambda data: Told(f"Linked to the task {data['task']}", {}),
    "task": lambda data: Told(f"The task {data['task']} was closed", _pick(data, "result"), data["result"]),
    "incident.opened": _incident("opened", "warning"),
    "incident.resolved": _incident("resolved", "resolved"),
    **{f"incident.{what}": _incident(what, "") for what in ("acknowledged", "snoozed", "dismissed")},
}


def timeline(tx: Transaction, hypothesis: str, page: int) -> ListPage[tuple[HistoryEntry, Told]]:
    """Newest first."""
    events = tx.history.of(hypothesis, *_TELLERS, last=page * PAGE_SIZE + 1)[::-1][(page - 1) * PAGE_SIZE :]
    return ListPage.fetched([(event, _tell(event)) for event in events], page)


def _tell(event: HistoryEntry) -> Told:
    try:
        told = _TELLERS[event.kind](event.data)
    except (KeyError, TypeError, AttributeError):
        # An entry that was tampered with is what the operator has come to see.
        told = Told(event.kind, {"Entry": json.dumps(event.data, ensure_ascii=False)})
    return told._replace(facts={key: _flat(value) for key, value in told.facts.items() if value})
