"""Reads the `data` of `create` and `update`."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from leadline.auditor.hypotheses.intake import dates
from leadline.auditor.hypotheses.intake.evidence import EXAMPLE, VERDICT_KEYS, read_evidence, read_evidence_list
from leadline.auditor.records.evidence import Evidence
from leadline.auditor.records.hypothesis import Kpi
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import enforce_limits, fold_key, json_names, parse_if_json, respell, suggestion
from leadline.bridges.base.text import safe_line

MAX_TEXT = 20_000
MAX_ITEMS = 100
MAX_ID = 100
TEXT_FIELDS = {
    "goal": "goal",
    "hypothesis": "hypothesis",
    "test": "test",
    "falsifier": "falsifier",
    "phase": "phase",
    "nextAction": "next_action",
    "outcome": "outcome",
}
KEYS = (
    *TEXT_FIELDS,
    *("reviewBy", "limitations", "outcomeReached", "kpis", "tasks", "log", "lastAction", "acceptance", "addAcceptance"),
)
_ALIASES = {
    "deadline": "reviewBy",
    "nextstep": "nextAction",
    "limitation": "limitations",
    "kpi": "kpis",
    "task": "tasks",
}
# What `get` returns beside the fields; models send it back.
_ECHOED = {"id", "agent", "job", "conclusion", "verifications"}
_ECHOED |= {"createdat", "updatedat", "earlierevidence", "logomitted"}
_ACTION_KEYS = ("description", "result", "date", "evidence")
_ACTION_ALIASES = {"action": "description", "summary": "description", "evidences": "evidence", "proof": "evidence"}


@dataclass
class NewAction:
    description: str | None
    result: str | None
    date: str | None
    evidence: list[Evidence]


@dataclass
class Changes:
    fields: Json = field(default_factory=dict)
    """New values for attributes of the hypothesis."""
    log: list[Json] = field(default_factory=list)
    action: NewAction | None = None
    acceptance: list[Evidence] | None = None
    added_acceptance: list[Evidence] = field(default_factory=list)
    kpis: list[tuple[Kpi, Evidence | None]] | None = None
    outcome_reached: bool | None = None
    ignored: Json = field(default_factory=dict)
    pushback: list[str] = field(default_factory=list)


def read_id(given: object) -> str:
    name = str(given).strip() if isinstance(given, str | int) else ""
    if not name:
        raise LeadlineError('"id" is missing; send a short name such as "faster-checkout".')
    if len(name) > MAX_ID or not re.fullmatch(r"\w[\w.:+-]*", name) or ".." in name:
        slug = "-".join(re.findall(r"\w+", name[:MAX_ID]))[:60] or "faster-checkout"
        raise LeadlineError(f'An id is one word of up to {MAX_ID} letters, digits, "-", "_" and "."; send "{slug}".')
    return name


def read_changes(given: Any, now: datetime, zone: tzinfo) -> Changes:
    data = enforce_limits(parse_if_json(given, "data"), "data") if given not in (None, "") else {}
    if not isinstance(data, dict):
        raise LeadlineError('data should be a JSON object, such as {"goal": "..."}.')
    sent, unknown = respell(data, (*KEYS, "evidence"), _ALIASES)
    changes = Changes(fields={name: text(sent[key], key) for key, name in TEXT_FIELDS.items() if key in sent})
    changes.fields = {k: v for k, v in changes.fields.items() if v or k not in ("goal", "phase")}
    if "reviewBy" in sent:
        changes.fields |= _deadline(sent["reviewBy"], now, zone)
    if "limitations" in sent:
        changes.fields["limitations"] = texts(sent["limitations"], "limitations")
    if "tasks" in sent:
        ids = (name for item in texts(sent["tasks"], "tasks") for name in re.split(r"[\s,]+", item) if name)
        changes.fields["tasks"] = list(dict.fromkeys(ids))
    if "kpis" in sent:
        changes.kpis = _kpis(sent["kpis"])
    if sent.get("acceptance") is not None:
        changes.acceptance = read_evidence_list(sent["acceptance"], "acceptance", MAX_ITEMS)
    changes.added_acceptance = read_evidence_list(sent.get("addAcceptance"), "addAcceptance", MAX_ITEMS)
    changes.outcome_reached = switch(sent.get("outcomeReached"), "outcomeReached")
    _read_activity(sent, changes, now, zone)
    _note_ignored(data, unknown, changes)
    return changes


def text(value: Any, where: str) -> str | None:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if isinstance(value, dict | list):
        raise LeadlineError(f"{where} should be text.")
    words = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()
    if len(words) > MAX_TEXT:
        raise LeadlineError(f"{where} has {len(words):,} characters; the limit is {MAX_TEXT:,}.")
    return words or None


def texts(value: Any, where: str) -> list[str]:
    return [words for item in _items(value, where) if (words := text(item, f"Each of {where}"))]


def switch(value: Any, where: str) -> bool | None:
    spellings = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "none": None, "": None}
    if fold_key(value) not in spellings:
        raise LeadlineError(f"{where} should be true or false.")
    return spellings[fold_key(value)]


def _items(value: Any, where: str) -> list[Any]:
    value = parse_if_json(value, where)
    items = value if isinstance(value, list) else [value] if value not in (None, "", {}) else []
    if len(items) > MAX_ITEMS:
        raise LeadlineError(f"{where} has {len(items):,} items; the limit is {MAX_ITEMS}.")
    return items


def _deadline(value: Any, now: datetime, zone: tzinfo) -> Json:
    if not (words := text(value, "reviewBy")):
        return {"review_by": None, "deadline": None}
    try:
        moment = dates.read_date(words, now, zone)
    except ValueError as error:
        raise LeadlineError(f'reviewBy "{safe_line(words, 60)}" {error}.') from None
    return {"review_by": dates.spelled(words, moment), "deadline": dates.end_of(moment, zone)}


def _kpis(value: Any) -> list[tuple[Kpi, Evidence | None]]:
    kpis: dict[str, tuple[Kpi, Evidence | None]] = {}
    for item in _items(value, "kpis"):
        item = {"name": item} if isinstance(item, str) else item
        aliases = {"evidence": "check", "command": "check"}
        fields = respell(item, (*json_names(Kpi), "check"), aliases)[0] if isinstance(item, dict) else {}
        check = fields.pop("metric") if isinstance(fields.get("metric"), dict) else fields.pop("check", None)
        words = {key: text(field, f"A KPI's {key}") for key, field in fields.items()}
        if not (name := words.get("name") or words.get("metric")) or name in kpis:
            raise LeadlineError('Each KPI needs a name of its own, as in {"name": "p95", "target": "< 200"}.')
        kpis[name] = Kpi.model_validate(words | {"name": name}), _measurement(check, name) if check else None
    return list(kpis.values())


def _measurement(check: Any, name: str) -> Evidence:
    where = f'The check of the KPI "{safe_line(name, 40)}"'
    is_command = isinstance(check, str) and not check.lstrip().startswith('{"')
    check = {"value": check} if is_command else parse_if_json(check, where)
    evidence = read_evidence({"kind": "metric"} | check if isinstance(check, dict) else check, where)
    if evidence.kind != "metric":
        raise LeadlineError(f'{where} should have the kind "metric": a command that prints a number.')
    return evidence


def _account(value: Any, where: str) -> Json:
    """Reads a log entry or an action. Both are a description with a result."""
    value = parse_if_json(value, where)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, str):
        value = {"description": value}
    if not isinstance(value, dict):
        raise LeadlineError(f'{where} should be an object, such as {{"description": "...", "result": "..."}}.')
    fields, unknown = respell(value, _ACTION_KEYS, _ACTION_ALIASES)
    for key in unknown:
        if fold_key(key) not in VERDICT_KEYS | {"status", "success"}:
            raise LeadlineError(f'{where} has no "{safe_line(key, 40)}"; {suggestion(key, _ACTION_KEYS)}')
    return fields | {key: text(fields.get(key), f"{where}.{key}") for key in ("description", "result", "date")}


def _read_activity(sent: Json, changes: Changes, now: datetime, zone: tzinfo) -> None:
    entries = [_account(entry, "log") for entry in _items(sent.get("log"), "log")]
    if any(not entry["description"] for entry in entries):
        raise LeadlineError('A log entry needs an "action", as in {"action": "...", "result": "..."}.')
    changes.log = [{"action": e["description"], "result": e["result"], "date": e["date"]} for e in entries]
    action = _account(sent["lastAction"], "lastAction") if sent.get("lastAction") else None
    # Evidence that was put beside the action, or in the log, is still meant to be checked.
    strays = [item for place in (sent, *entries) for item in _items(place.get("evidence"), "evidence")]
    if strays and not (action := action or (entries[-1] | {"evidence": None} if entries else None)):
        raise LeadlineError(
            f'Evidence belongs to an action: "lastAction": {{"description": "...", "evidence": [{EXAMPLE}]}}.'
        )
    if not action:
        return
    items = _items(action.get("evidence"), "lastAction.evidence") + strays
    evidence = read_evidence_list(items, "lastAction.evidence", MAX_ITEMS)
    day = action["date"]
    try:
        day = day and dates.spelled(day, dates.read_date(day, now, zone))
    except ValueError as error:
        raise LeadlineError(f'lastAction.date "{safe_line(day, 60)}" {error}, or leave it out.') from None
    if evidence or action["description"] or action["result"]:
        changes.action = NewAction(action["description"], action["result"], day, evidence)


def _note_ignored(data: Json, unknown: Json, changes: Changes) -> None:
    changes.ignored = {key: value for key, value in unknown.items() if fold_key(key) not in _ECHOED}
    for key, value in list(changes.ignored.items())[:5]:
        if fold_key(key) != "status":
            changes.pushback.append(f'"{safe_line(key, 40)}" is not a field and was left out; {suggestion(key, KEYS)}')
        elif fold_key(value) != "active":
            changes.pushback.append('"status" cannot be set here. Use the action "conclude" or "block".')
    if _claims_verdict(data) and not any(fold_key(key) == "updatedat" for key in data):
        changes.pushback.append("Only Leadline's checks give verdicts; the one that you sent was left out.")


def _claims_verdict(value: Any) -> bool:
    if isinstance(value, dict):
        return any(fold_key(key) in ("verified", "verdict") or _claims_verdict(inner) for key, inner in value.items())
    return isinstance(value, list) and any(map(_claims_verdict, value))
