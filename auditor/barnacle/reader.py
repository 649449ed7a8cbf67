"""Reads one Barnacle file. Barnacle validated nothing, so whatever can be kept is kept."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo
from pathlib import Path
from typing import Any

from leadline.auditor.checks.base import CheckBatch
from leadline.auditor.hypotheses.intake import dates
from leadline.auditor.hypotheses.intake.changes import TEXT_FIELDS
from leadline.auditor.hypotheses.intake.evidence import VERDICT_KEYS, read_evidence
from leadline.auditor.hypotheses.tracked_evidence import MAX_WATCHED, Pinned
from leadline.auditor.records.evidence import Evidence, Origin
from leadline.auditor.records.hypothesis import Action, Kpi
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json
from leadline.bridges.base.key_matching import fix_surrogates, fold_key, parse_if_json
from leadline.bridges.base.text import one_line

_BARNACLE_KEYS = {
    *TEXT_FIELDS,
    *("id", "reviewBy", "limitations", "outcomeReached", "kpis"),
    *("lastAction", "log", "verifications", "createdAt", "updatedAt"),
}
_WITHOUT_DATE = {
    "reviewBy": "it has no deadline",
    "createdAt": "its last update or this import counts as its start",
    "updatedAt": "its start or this import counts as its last update",
}


@dataclass(frozen=True)
class Project:
    id: str
    raw: Json
    now: datetime
    zone: tzinfo

    @classmethod
    def read(cls, path: Path, now: datetime, zone: tzinfo) -> "Project":
        if not path.is_file():
            raise LeadlineError("It is not a regular file.")
        raw = fix_surrogates(read_json(path))
        if not isinstance(raw, dict) or not raw.keys() & {"goal", "hypothesis"}:
            raise LeadlineError('It is not a Barnacle project: that is an object with an "id" and a "goal".')
        project = cls(one_line(_text(raw.get("id")) or path.stem, 200), raw, now, zone)
        if (count := len(_items(project._last_action.get("evidence")))) > MAX_WATCHED:
            raise LeadlineError(f"Its last action has {count:,} pieces of evidence; the limit is {MAX_WATCHED}.")
        return project

    @property
    def digest(self) -> str:
        """Hashes only what the agent wrote, since Barnacle's audits rewrite the rest of the file in every cycle."""
        written = _without_verdicts({key: value for key, value in self.raw.items() if key != "verifications"})
        return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def extra(self) -> Json:
        return {key: value for key, value in self.raw.items() if key not in _BARNACLE_KEYS}

    @property
    def fields(self) -> Json:
        fields: Json = {name: _text(self.raw.get(key)) for key, name in TEXT_FIELDS.items()}
        fields |= {
            "goal": fields["goal"] or "",
            "phase": fields["phase"] or "research",
            "review_by": _text(self.raw.get("reviewBy")),
            "deadline": None,
            "limitations": [words for item in _items(self.raw.get("limitations")) if (words := _text(item))],
            "outcome_reached": self.raw.get("outcomeReached") in (True, "true"),
            "kpis": [_kpi(item) for item in _items(self.raw.get("kpis"))],
            "updated_at": self.moment("updatedAt", "createdAt"),
        }
        with suppress(ValueError):
            deadline = dates.read_date(fields["review_by"], fields["updated_at"], self.zone)
            fields["deadline"] = dates.end_of(deadline, self.zone)
        return fields

    @property
    def unread_dates(self) -> list[str]:
        """Says, for each date that cannot be read, what follows from that."""
        problems = []
        for key, consequence in _WITHOUT_DATE.items():
            if text := one_line(_text(self.raw.get(key)) or "", 100):
                try:
                    dates.read_date(text, self.now, self.zone)
                except ValueError as error:
                    problems.append(f'Its {key}, "{text}", {str(error).partition(";")[0]}, so {consequence}.')
        return problems

    def moment(self, *keys: str) -> datetime:
        for key in keys:
            with suppress(ValueError):
                moment = dates.read_date(self.raw.get(key), self.now, UTC)
                return min(self.now, moment if isinstance(moment, datetime) else datetime.combine(moment, time(), UTC))
        return self.now

    @property
    def log(self) -> list[Json]:
        return [item if isinstance(item, dict) else {"action": _text(item)} for item in _items(self.raw.get("log"))]

    @property
    def work_logged(self) -> int:
        """Counts the log's entries, without the one with which Barnacle began every log."""
        opening = str(self.log[0].get("action")).lower() if self.log else ""
        return len(self.log) - ("created" in opening and len(opening.split()) <= 3)

    @property
    def _last_action(self) -> Json:
        action = next(iter(_items(self.raw.get("lastAction"))), None)
        return action if isinstance(action, dict) else {"description": action} if action else {}

    def action(self, number: int) -> Action | None:
        if not (action := self._last_action):
            return None
        description, result, day = (_text(action.get(key)) for key in ("description", "result", "date"))
        day = day or stamp(self.moment("updatedAt"))
        return Action(number=number, description=description, result=result, date=day)

    def evidence(self, origin: Origin, batch: CheckBatch) -> list[Pinned]:
        return [_pinned(item, origin, batch) for item in _items(self._last_action.get("evidence"))]


def _pinned(item: Any, origin: Origin, batch: CheckBatch) -> Pinned:
    """Pins evidence. What cannot be read is kept as it is, and is never verified."""
    fields = item if isinstance(item, dict) else {"value": item}
    basic = {key: fields[key] for key in ("kind", "value", "repo", "expect") if key in fields}
    for attempt in (item, basic):
        with suppress(LeadlineError):
            return Pinned.of(read_evidence(attempt, "evidence"), origin, batch)
    words = {key: (_text(value) or "")[:8000] for key, value in basic.items()}
    kept = Evidence.model_validate({"value": ""} | words | {"kind": f"unreadable {words.get('kind', '')[:40]}".strip()})
    return Pinned(kept, kept.key())


def _text(value: Any) -> str | None:
    return None if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _items(value: Any) -> list[Any]:
    with suppress(LeadlineError):
        value = parse_if_json(value, "a field")
    return [item for item in value if item is not None] if isinstance(value, list) else [value] if value else []


def _kpi(item: Any) -> Kpi:
    fields = {key: _text(value) for key, value in item.items()} if isinstance(item, dict) else {"name": _text(item)}
    return Kpi.model_validate(fields | {"name": fields.get("name") or ""})


def _without_verdicts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_verdicts(inner) for key, inner in value.items() if fold_key(key) not in VERDICT_KEYS}
    return list(map(_without_verdicts, value)) if isinstance(value, list) else value
