"""Reads evidence from loosely written JSON."""

from typing import Any

from pydantic import ValidationError

from leadline.auditor.checks.registry import KINDS
from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.config_section import as_list
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain, fold_key, json_names, parse_if_json, respell, suggestion
from leadline.bridges.base.text import safe_line

EXAMPLE = '{"kind": "commit", "value": "HEAD"}'
_MOST_KEYS = 100
VERDICT_KEYS = frozenset(
    ("verified", "verifiedat", "verifyerror", "verdict", "detail", "observed", "receipt", "checkedat", "passed")
)
# Remarks, and what `get` adds. Any other unknown key may be a condition, and dropping one would verify too much.
_HARMLESS_KEYS = {
    *("description", "note", "notes", "label", "name", "title", "comment", "remark", "remarks"),
    *("id", "claim", "weakened", "flaky", "withdrawn", "passedwhendeclared"),
}
_ALIASES = {
    "contains": "expect",
    "expected": "expect",
    "expectedoutput": "expect",
    "repository": "repo",
    "repopath": "repo",
    "workdir": "cwd",
    "timeout": "timeoutSeconds",
}
_FURTHER_ALIASES = {"statuscode": "status", "expectstatus": "status", "expectedstatus": "status"}


def read_evidence_list(given: Any, where: str, limit: int) -> list[Evidence]:
    items = as_list(parse_if_json(given, where))
    assert isinstance(items, list)
    if len(items) > limit:
        raise LeadlineError(f"{where} has {len(items):,} items; the limit is {limit:,}.")
    return [read_evidence(item, f"{where}[{n}]" if len(items) > 1 else where) for n, item in enumerate(items)]


def read_evidence(given: Any, where: str) -> Evidence:
    given = parse_if_json(given, where)
    if isinstance(given, str) and given.startswith(("http://", "https://")) and len(given.split()) == 1:
        given = {"kind": "url", "value": given}
    if not isinstance(given, dict):
        raise LeadlineError(f"{where} should be an object such as {EXAMPLE}. The kinds are {', '.join(KINDS)}.")
    if len(given) > _MOST_KEYS:
        raise LeadlineError(f"{where} has {len(given):,} keys; the limit is {_MOST_KEYS}.")
    kind = _kind(given, where)
    model = KINDS[kind].check.model
    names = json_names(model)
    aliases = dict.fromkeys((kind, *KINDS[kind].aliases, "command"), "value") | _ALIASES
    aliases |= {alias: name for alias, name in _FURTHER_ALIASES.items() if name in names}
    fields, unknown = respell(given, names, aliases | {"type": "kind"})
    for key, value in unknown.items():
        if fold_key(key) not in VERDICT_KEYS | _HARMLESS_KEYS and value not in ("", [], False):
            raise LeadlineError(f'{where}: {kind} evidence has no "{safe_line(key, 40)}"; {suggestion(key, names)}')
    fields = {name: _tidied(name, value) for name, value in fields.items() if value not in (None, "", [])}
    if not fields.get("value"):
        raise LeadlineError(f'{where} needs a "value", as in {EXAMPLE}.')
    if any("\0" in str(value) for value in fields.values() if isinstance(value, str)):
        raise LeadlineError(f"{where} holds a NUL character; send plain text.")
    try:
        evidence: Evidence = model.model_validate(fields | {"kind": kind})
    except ValidationError as error:
        raise LeadlineError(explain(error, where)) from None
    return evidence


def _tidied(name: str, value: Any) -> Any:
    if name in ("value", "expect") and isinstance(value, int | float):
        return str(value).lower()
    return value.strip() if isinstance(value, str) else value


def _kind(given: Json, where: str) -> str:
    kinds = {spelling: name for name, kind in KINDS.items() for spelling in (name, f"{name}s", *kind.aliases)}
    stated = respell(given, ["kind"], {"type": "kind"})[0].get("kind")
    if stated is None:
        # As in {"commit": "abc1234"}.
        implied = {name for key in given if (name := fold_key(key)) in KINDS}
        if len(implied) == 1:
            return implied.pop()
        raise LeadlineError(f'{where} needs a "kind": one of {", ".join(KINDS)}. For example, {EXAMPLE}.')
    if fold_key(stated) not in kinds:
        raise LeadlineError(
            f'{where}: "{safe_line(str(stated), 40)}" is not a kind of evidence; use {", ".join(KINDS)}.'
        )
    return kinds[fold_key(stated)]
