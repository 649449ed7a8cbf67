"""Stores local results: a fact and its sources when it was confirmed, and whether its evidence failed."""

import hashlib
import json
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from contextlib import suppress

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.bridges.base.secrets import mask
from leadline.kernel.context.formats.facts import Fact, claim_of, identities
from leadline.kernel.context.formats.rows import rows_in, texts
from leadline.kernel.context.tree import STATE, ContextTree, as_text

MAX_SOURCE_BYTES = 2**20
_COPIES = f"{STATE}/checks/sources-v1"
_CONFIRMATIONS = f"{STATE}/checks/confirmations.jsonl"
_VERDICTS = f"{STATE}/checks/verdicts.jsonl"


def fingerprint(tree: ContextTree, path: str) -> str | None:
    try:
        raw = tree.read_bytes(path)
    except LeadlineError:
        return None
    return None if raw is None else hashlib.sha256(raw.replace(b"\r\n", b"\n")).hexdigest()[:16]


def is_text_source(raw: bytes) -> bool:
    return len(raw) <= MAX_SOURCE_BYTES and (b"\0" not in raw or raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)))


def save_confirmations(tree: ContextTree, facts: Sequence[Fact]) -> None:
    """Notes what the facts say, and keeps a copy of each file, which git may never see in this state."""
    prints = {path: fingerprint(tree, path) for path in {path for fact in facts for path in fact.paths}}
    rows = [
        {"schema_version": 2, "key": fact.key, "names": identities(fact.route, fact.row), "claim": claim_of(fact.row)}
        | {"sources": {path: prints[path] for path in fact.paths}}
        for fact in facts
    ]
    # git has the same information once the fact is committed, so an unwritable state folder is no reason to fail.
    with suppress(LeadlineError, OSError):
        tree.append_rows(_CONFIRMATIONS, rows)
        for path, seen in prints.items():
            if seen and not has_copy(tree, seen) and is_text_source(raw := tree.read_bytes(path) or b""):
                tree.write(f"{_COPIES}/{seen}", mask(as_text(raw)), 0o600)
        latest = {str(row.get("key")): row["sources"] for row in _confirmation_rows(tree)}
        for name in set(tree.names_in(_COPIES)) - {str(seen) for each in latest.values() for seen in each.values()}:
            tree.path(f"{_COPIES}/{name}").unlink()


def has_copy(tree: ContextTree, seen: str) -> bool:
    return tree.exists(f"{_COPIES}/{seen}")


def read_copy(tree: ContextTree, seen: str) -> bytes | None:
    return tree.read_bytes(f"{_COPIES}/{seen}")


def _confirmation_rows(tree: ContextTree) -> list[Json]:
    return [row for _, row in rows_in(tree, _CONFIRMATIONS, []) if isinstance(row.get("sources"), dict)]


class Confirmations:
    def __init__(self, tree: ContextTree) -> None:
        self._rows = {
            name: row for row in _confirmation_rows(tree) for name in texts(row.get("names", row.get("fact")))
        }

    def of(self, fact: Fact) -> Json | None:
        """Returns the record of the fact's present confirmation, if that was made on this machine."""
        if not self._rows:
            return None
        # Version 1 named a fact by a hash of these keys, and kept neither its claim nor its files.
        said = [*map(fact.row.get, ("id", "subject", "predicate", "object", "src", "updated_at", "confirmed_at"))]
        names = *identities(fact.route, fact.row), hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]
        return next((self._rows[name] for name in names if name in self._rows), None)


def evidence_key(fact: Fact) -> str:
    return hashlib.sha256(ascii([fact.key, fact.row.get("evidence")]).encode()).hexdigest()[:16]


def read_contradicted(tree: ContextTree) -> set[str]:
    """Returns the `evidence_key` of each fact whose evidence failed when it was last checked."""
    return {str(row.get("evidence")) for _, row in rows_in(tree, _VERDICTS, [])}


def save_contradicted(tree: ContextTree, keys: set[str]) -> None:
    if keys != read_contradicted(tree):
        rows = ({"schema_version": 1, "evidence": key} for key in sorted(keys))
        tree.write(_VERDICTS, "".join(compact_json(row) + "\n" for row in rows))
