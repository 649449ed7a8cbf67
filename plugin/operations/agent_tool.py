"""The agent's tool. It can record, read and conclude; it can never approve, acknowledge, unlock or configure.

The shim's contract.json has its description and schema. The schema is loose on purpose, since the host would refuse
sloppy arguments before Leadline could read or explain them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.hypotheses import lifecycle, updates
from leadline.auditor.hypotheses.intake.changes import text
from leadline.auditor.records.circles import EVERYONE, for_people
from leadline.auditor.records.evidence import Origin
from leadline.auditor.records.hypothesis import Status
from leadline.auditor.reports import hypothesis_json, ranks
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import enforce_limits, fold_key, parse_if_json, respell
from leadline.bridges.base.secrets import mask_all
from leadline.bridges.base.text import safe_line
from leadline.plugin.app.app import App

_RECENT, _LISTED = 10, 100
_READING = ("get", "list")
_CONCLUSIONS = {
    spelling: status
    for status in (Status.CONFIRMED, Status.REFUTED, Status.ABANDONED)
    for spelling in (status.value, status.value[:-1], status.value[:-2])
}


@dataclass(frozen=True)
class ToolRequest:
    app: App
    origin: Origin
    id: object = None
    data: Any = None
    recent: int | None = _RECENT
    """How much of long lists to return. None is all."""
    wait: float | None = None
    """Seconds to wait for checks, if not the configured time."""

    @property
    def name(self) -> str:
        if not isinstance(self.id, str | int) or not str(self.id).strip():
            raise LeadlineError('"id" is missing; send the id of the hypothesis. "list" shows them.')
        return str(self.id)

    def word(self, key: str, *aliases: str) -> str | None:
        data = enforce_limits(parse_if_json(self.data, "data"), "data")
        fields = respell(data, [key], dict.fromkeys(aliases, key))[0] if isinstance(data, dict) else {}
        return text(fields.get(key), key)

    def project(self) -> Json:
        with self.app.ledger.read() as tx:
            project = hypothesis_json.project_json(tx, find_hypothesis(tx, self.name), self.recent)
            return {"project": project, "pushback": []}


def create(call: ToolRequest) -> Json:
    result = updates.create(call.app.auditor, call.id, call.data, call.origin, wait=call.wait)
    return {"created": True} | hypothesis_json.recorded(call.app.auditor, result, call.recent)


def update(call: ToolRequest) -> Json:
    result = updates.update(call.app.auditor, call.name, call.data, call.origin, wait=call.wait)
    return {"updated": True} | hypothesis_json.recorded(call.app.auditor, result, call.recent)


def watch(call: ToolRequest) -> Json:
    data = enforce_limits(parse_if_json(call.data, "data"), "data")
    evidence = data.get("evidence", data or None) if isinstance(data, dict) else data
    result = updates.watch_job(call.app.auditor, call.name, evidence, call.origin, wait=call.wait)
    return hypothesis_json.recorded(call.app.auditor, result, call.recent)


def get(call: ToolRequest) -> Json:
    return hypothesis_json.get(call.app.auditor, call.name, call.recent)


def list_all(call: ToolRequest) -> Json:
    archived, search = call.word("archived", "all") == "true", call.word("search", "query")
    found = hypothesis_json.survey(call.app.auditor, archived=archived, search=search)
    pushback = []
    if call.recent and len(found) > _LISTED:
        advice = 'Narrow it with {"search": "words"}.'
        pushback.append(f"Only the {_LISTED} most pressing of {len(found):,} are shown. {advice}")
        found = sorted(found, key=lambda pair: ranks.rank_of(*pair).order)[:_LISTED]
    return {"projects": [hypothesis_json.row_json(*pair) for pair in found], "pushback": pushback}


def conclude(call: ToolRequest) -> Json:
    status = _CONCLUSIONS.get(fold_key(call.word("as", "status", "conclusion", "result")))
    if not status:
        raise LeadlineError('Send {"as": "confirmed"}, or "refuted" or "abandoned" with a "reason".')
    auditor, reason = call.app.auditor, call.word("reason")
    if status is not Status.CONFIRMED:
        lifecycle.take(auditor, lifecycle.give_up, call.name, status, reason)
        return call.project()
    wait = auditor.settings.audit.record_wait_seconds if call.wait is None else call.wait
    if run_with_deadline(wait, lambda: lifecycle.confirm(auditor, call.name, reason)):
        return call.project()
    waiting = 'Not confirmed yet: its checks are still running. It is confirmed only if they verify; use "get" to see.'
    return call.project() | {"pending": True, "pushback": [waiting]}


def retract(call: ToolRequest) -> Json:
    evidence = call.word("evidence", "evidenceid", "value")
    lifecycle.take(call.app.auditor, lifecycle.retract, call.name, evidence, call.word("reason"))
    return call.project()


def block(call: ToolRequest) -> Json:
    lifecycle.take(call.app.auditor, lifecycle.block, call.app.auditor, call.name, call.word("reason"))
    return call.project()


def reopen(call: ToolRequest) -> Json:
    lifecycle.take(call.app.auditor, lifecycle.reopen, call.name)
    return call.project()


def archive(call: ToolRequest) -> Json:
    lifecycle.take(call.app.auditor, lifecycle.archive, call.name, call.app.config)
    return call.project()


ACTIONS: dict[str, Callable[[ToolRequest], Json]] = {
    "create": create,
    "update": update,
    "get": get,
    "list": list_all,
    "conclude": conclude,
    "retract": retract,
    "block": block,
    "watch": watch,
    "reopen": reopen,
    "archive": archive,
}


def call_tool(app: App, params: Any, origin: Origin, *, leaves_no_record: bool = False) -> Json:
    try:
        reply: Json = mask_all(_dispatch(app, params, origin, leaves_no_record))
    except LeadlineError as error:
        reply = mask_all({"error": str(error)})
    return reply


def _dispatch(app: App, params: Any, origin: Origin, leaves_no_record: bool) -> Json:
    params = parse_if_json(params, "The arguments")
    if not isinstance(params, dict):
        raise LeadlineError('Send an object, such as {"action": "list"}.')
    sent, beside = respell(params, ("action", "id", "data"))
    action, data = fold_key(sent.get("action") or ""), parse_if_json(sent.get("data"), "data")
    if isinstance(data, dict) or not data:
        # Fields often arrive beside `data` rather than in it, and the id inside it.
        data = beside | (data or {})
        sent["id"] = sent.get("id") or data.get("id")
        if action in _CONCLUSIONS:
            action, data = "conclude", data | {"as": action}
    if action not in ACTIONS:
        raise LeadlineError(f'"{safe_line(action, 40)}" is not an action. Send one of: {", ".join(ACTIONS)}.')
    call = ToolRequest(app, origin, sent.get("id"), data)
    if action not in _READING and leaves_no_record:
        raise LeadlineError("Leadline records nothing from an incognito conversation.")
    return ACTIONS[action](call if origin.circle == EVERYONE else _within_circle(call, action))


def _within_circle(call: ToolRequest, action: str) -> ToolRequest:
    """Limits the call to hypotheses that its conversation may see. What it writes stays in that circle."""
    view = call.app.seen_with(for_people(call.origin.circle))
    if action in _READING:
        return replace(call, app=view)
    if action != "create":
        with view.ledger.read() as tx:
            name = updates.watch_id(call.name) if action == "watch" else find_hypothesis(tx, call.name).id
        lifecycle.take(call.app.auditor, lifecycle.admit_words, name, call.origin.circle)
    return call
