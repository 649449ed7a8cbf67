"""A draft, which is a proposal whose source checked out, and the local file in which drafts wait."""

import hashlib
from dataclasses import asdict, dataclass, field, fields

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, indented_json, parse_json
from leadline.bridges.base.text import counted
from leadline.kernel.context.formats.facts import KINDS
from leadline.kernel.context.formats.rows import SLUG, is_texts
from leadline.kernel.context.tree import STATE, ContextTree

FILE = f"{STATE}/drafts.json"
_VERSION = 1


@dataclass(frozen=True)
class FactDraft:
    id: str
    route: str
    subject: str
    predicate: str
    object: str
    kind: str
    path: str
    place: str
    quote: str
    digest: str
    """A hash of what was cited when it was drafted."""
    by: str
    """`rules` or `model`."""
    supersedes: str = ""
    """The ID of the fact that it brings up to date."""

    @property
    def text(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    @property
    def cited(self) -> str:
        return f"{self.path}#{self.place}"

    def to_row(self) -> Json:
        """Returns what `new_row` takes."""
        said = {"id": self.id, "subject": self.subject, "predicate": self.predicate, "object": self.object}
        grounds = {"places": [self.cited], "evidence": [{"kind": "file", "value": self.path, "expect": self.quote}]}
        confidence = "medium" if self.by == "model" else "high"
        return (
            said
            | {"src": [self.path], "kind": self.kind, "confidence": confidence, "supersedes": self.supersedes}
            | grounds
        )

    def to_json(self) -> Json:
        return {key: value for key, value in asdict(self).items() if key != "digest"}


def draft_id(rule: str, path: str, about: str) -> str:
    """Returns the same ID on every run and machine, which is how a draft is known again."""
    return f"{rule}-{hashlib.sha256(ascii((path, about)).encode()).hexdigest()[:8]}"


@dataclass
class DraftStore:
    waiting: list[FactDraft] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)
    """The IDs that were accepted or rejected here. Neither is proposed again."""
    read_by_model: list[str] = field(default_factory=list)
    """The fingerprints of the files that a model was asked about."""

    @classmethod
    def read(cls, tree: ContextTree) -> "DraftStore":
        if (text := tree.read(FILE)) is None:
            return cls()
        stored = parse_json(text, FILE)
        if isinstance(stored, dict) and isinstance(stored.get("version"), int) and stored["version"] > _VERSION:
            raise LeadlineError(f"{FILE} is from a newer Leadline; upgrade this one.")
        lists = [stored.get(key, []) for key in ("settled", "read_by_model")] if isinstance(stored, dict) else []
        if not (lists and all(map(is_texts, lists)) and isinstance(stored.get("waiting"), list)):
            raise LeadlineError(f"{FILE} does not hold Leadline's drafts; delete it, and draft again.")
        return cls([_draft(number, row) for number, row in enumerate(stored["waiting"], 1)], *lists)

    def write(self, tree: ContextTree) -> None:
        tree.write(FILE, indented_json({"version": _VERSION} | asdict(self)))


def _draft(number: int, row: object) -> FactDraft:
    given = row if isinstance(row, dict) else {}
    values = {each.name: given.get(each.name) for each in fields(FactDraft) if each.name != "supersedes"}
    wrong = [key for key, value in values.items() if not isinstance(value, str) or not value.strip()]
    wrong = wrong or ["route"] * (not SLUG.fullmatch(given["route"])) + ["kind"] * (given["kind"] not in KINDS)
    if wrong:
        raise LeadlineError(f"In {FILE}, draft {number} has no valid {wrong[0]}; correct it, or delete the draft.")
    return FactDraft(
        **{key: str(value) for key, value in values.items()}, supersedes=str(given.get("supersedes") or "")
    )


def waiting_advice(count: int) -> str:
    return (
        f"Waiting: {counted(count, 'draft')}. Decide with `leadline context draft --accept all`, "
        "or give IDs or packs to --accept and --reject."
    )


def reminder(tree: ContextTree) -> str | None:
    """Says how to accept the drafts that wait, if any do. `draft` is the command that reports a damaged file."""
    try:
        return waiting_advice(count) if (count := len(DraftStore.read(tree).waiting)) else None
    except LeadlineError:
        return None
