"""A fact, which is one row of a pack's FACTS.jsonl."""

import hashlib
import json
from dataclasses import dataclass

from leadline.bridges.base.files import Json
from leadline.kernel.context.formats.rows import is_text, is_texts, parse_time
from leadline.kernel.context.formats.sources import Source
from leadline.kernel.context.tree import FEATURES

STATUSES = ("active", "superseded", "deprecated", "missing", "conflict")
RETIRED = ("superseded", "deprecated")
KINDS = ("implemented", "decision", "constraint", "test", "risk", "open-question")
CONFIDENCES = ("low", "medium", "high")


@dataclass(frozen=True, slots=True)
class Fact:
    route: str
    line: int
    row: Json
    """The row as written, including unknown keys. It has no `schema_errors`."""
    sources: tuple[Source, ...]

    @property
    def id(self) -> str:
        return str(self.row["id"])

    @property
    def key(self) -> str:
        """Returns a name that is unique in the repository. An ID is unique only within its pack."""
        return f"{self.route}/{self.id}"

    @property
    def file(self) -> str:
        return facts_file(self.route)

    @property
    def text(self) -> str:
        return f"{self.row['subject']} {self.row['predicate']} {self.row['object']}"

    @property
    def retired(self) -> bool:
        return self.row["status"] in RETIRED

    @property
    def paths(self) -> list[str]:
        """Lists the repository's files that the fact cites."""
        return list(dict.fromkeys(source.path for source in self.sources if source.path))

    @property
    def version(self) -> str:
        return version_of(self.row)


def facts_file(route: str) -> str:
    return f"{FEATURES}/{route}/FACTS.jsonl"


def version_of(row: Json) -> str:
    """Returns a hash that changes when a fact is reworded or confirmed, but not when retagged or reformatted."""
    said = [row.get(key) for key in ("id", "subject", "predicate", "object", "src", "updated_at", "confirmed_at")]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]


def schema_errors(row: Json) -> list[str]:
    required = ("id", "subject", "predicate", "object")
    found = [f"{key} should be a non-empty string" for key in required if not is_text(row.get(key))]
    if not is_texts(row.get("src")) or not row["src"]:
        found.append("src should be a non-empty array of strings")
    for key, options in (("status", STATUSES), ("kind", KINDS)):
        if row.get(key) not in options:
            found.append(f"{key} should be one of {', '.join(options)}")
    if not parse_time(row.get("updated_at")):
        found.append("updated_at should be YYYY-MM-DD or a timestamp such as 2026-06-23T14:29:55Z")
    if row.get("confidence", "high") not in CONFIDENCES:
        found.append(f"confidence should be one of {', '.join(CONFIDENCES)}")
    if not is_texts(row.get("tags", [])):
        found.append("tags should be an array of strings")
    if not isinstance(row.get("supersedes", ""), str) and not is_texts(row["supersedes"]):
        found.append("supersedes should be an ID or an array of IDs")
    return found
