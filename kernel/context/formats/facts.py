"""A fact, which is one row of a pack's FACTS.jsonl."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from leadline.bridges.base.files import Json
from leadline.kernel.context.formats.rows import is_text, is_texts, parse_time, texts
from leadline.kernel.context.formats.sources import Source
from leadline.kernel.context.tree import FEATURES, repo_path

STATUSES = ("active", "superseded", "deprecated", "missing", "conflict")
RETIRED = ("superseded", "deprecated")
KINDS = ("implemented", "decision", "constraint", "test", "risk", "open-question")
CONFIDENCES = ("low", "medium", "high")
CLAIM = ("subject", "predicate", "object", "src", "places", "evidence", "watched")
"""The keys that say what a fact claims, and on what grounds."""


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

    def quotes_in(self, path: str) -> list[str]:
        """Returns what the fact's file evidence expects to find in that file."""
        return [
            item["expect"]
            for item in self.evidence
            if item.get("kind") == "file" and is_text(item.get("expect")) and repo_path(str(item.get("value"))) == path
        ]

    @property
    def evidence(self) -> list[Json]:
        """Returns the objects under `evidence`. Other tools may keep prose there, which is left out."""
        given = self.row.get("evidence")
        return [item for item in (given if isinstance(given, list) else [given]) if isinstance(item, dict)]


def facts_file(route: str) -> str:
    return f"{FEATURES}/{route}/FACTS.jsonl"


def sources_of(row: Json, resolve: Callable[[str], Source]) -> tuple[Source, ...]:
    """Resolves `src`. Each item of `places` narrows a whole file there, since Barry Cache takes `a.py#f` for a file."""
    sources = [resolve(ref) for ref in row["src"]]
    if not (places := [resolve(ref) for ref in texts(row.get("places"))]):
        return tuple(sources)
    narrowed = (
        [s._replace(place=p.place) for p in places if p.target == s.path and not s.place] or [s] for s in sources
    )
    return tuple(source for some in narrowed for source in some)


def claim_of(row: Json) -> Json:
    return {key: row[key] for key in CLAIM if key in row}


def identities(route: str, row: Json) -> list[str]:
    """Returns the names of one confirmation of a fact. It keeps one of them if its words, pack or ID are changed."""
    words = [" ".join(str(row.get(key)).split()) for key in ("subject", "predicate", "object")]
    pairs = (route, row.get("id")), (words, row.get("id")), (words, [route])
    return [hashlib.sha256(ascii((pair, row.get("confirmed_at"))).encode()).hexdigest()[:16] for pair in pairs]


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
