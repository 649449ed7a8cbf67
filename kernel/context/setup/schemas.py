"""JSON Schemas for editors. Validation has the same rules built in, and never reads these."""

from collections.abc import Sequence

from leadline.bridges.base.files import Json
from leadline.kernel.context.formats import adrs, facts, state, workspaces
from leadline.kernel.context.formats.rows import SLUG

_TEXT: Json = {"type": "string", "pattern": r"\S"}
_TEXTS: Json = {"type": "array", "items": {"type": "string"}}
_TIME: Json = {"type": "string", "pattern": r"^\d{4}-\d{2}-\d{2}(T.+)?$"}
_SLUG: Json = {"type": "string", "pattern": f"^{SLUG.pattern}$"}


def _enum(options: Sequence[str]) -> Json:
    return {"enum": list(options)}


def _object(required: Json, **optional: Json) -> Json:
    return {"type": "object", "required": list(required), "properties": required | optional}


_RECORD = {"id": _TEXT, "summary": _TEXT, "updated_at": _TIME}
_LINKS = {"files": _TEXTS, "challenges": _TEXTS, "fixes": _TEXTS}
_ADR_ID: Json = {"type": "string", "pattern": r"^ADR-\d{4}$"}
_WORKSPACE = _object(
    {"slug": _SLUG, "title": _TEXT, "paths": _TEXTS, "routes": _TEXTS}, aliases=_TEXTS, depends_on=_TEXTS
)
_SHAPES = {
    "adr": _object(
        {"id": _ADR_ID, "title": _TEXT, "status": _enum(adrs.STATUSES), "date": _TIME}, supersedes=_TEXTS, tags=_TEXTS
    ),
    "fact": _object(
        dict.fromkeys(("id", "subject", "predicate", "object"), _TEXT)
        | {
            "src": _TEXTS | {"minItems": 1},
            "status": _enum(facts.STATUSES),
            "kind": _enum(facts.KINDS),
            "updated_at": _TIME,
        },
        confidence=_enum(facts.CONFIDENCES),
        tags=_TEXTS,
        supersedes={"anyOf": [{"type": "string"}, _TEXTS]},
        confirmed_at=_TIME,
        places=_TEXTS | {"description": "Symbols or lines of the files in src, such as src/a.py#Session.expire."},
        watched={"description": "Hashes of what the fact cites, by file. `leadline context fact confirm` writes them."},
        evidence={"description": "One object such as {kind, value, expect}, or an array of them."},
    ),
    "route": _object({"slug": _TEXT, "score": {"type": "number"}, "reason": {"type": "string"}}),
    "workspace": _object(
        {"version": {"const": 1}, "workspaces": {"type": "array", "items": _WORKSPACE}},
        selection=_object({}, mode=_enum(workspaces.MODES)),
    ),
    "work-state": _object(
        _RECORD | {"status": _enum(state.HANDOFF_STATUSES)}, files=_TEXTS, tests=_TEXTS, fixes=_TEXTS
    ),
    "strategy": _object(_RECORD, status=_TEXT, **_LINKS),
    "failure": _object(
        _RECORD | {"status": _enum(state.FAILURE_STATUSES), "expected": _TEXT, "actual": _TEXT},
        kind={"const": "validation_failure"},
        observed_at=_TIME,
        reporter=_TEXT,
        **_LINKS,
    ),
}
SCHEMAS = {
    name: {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": name} | shape
    for name, shape in _SHAPES.items()
}
