"""Stores local results: the hashes of a fact's sources when it was confirmed, and whether its evidence failed."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import rows_in
from leadline.kernel.context.tree import STATE, ContextTree

_CONFIRMATIONS = f"{STATE}/checks/confirmations.jsonl"
_VERDICTS = f"{STATE}/checks/verdicts.jsonl"


def fingerprint(tree: ContextTree, path: str) -> str | None:
    try:
        raw = tree.read_bytes(path)
    except LeadlineError:
        return None
    return None if raw is None else hashlib.sha256(raw.replace(b"\r\n", b"\n")).hexdigest()[:16]


def save_confirmations(tree: ContextTree, facts: Iterable[Fact]) -> None:
    rows = [
        {"schema_version": 1, "fact": fact.version, "sources": {path: fingerprint(tree, path) for path in fact.paths}}
        for fact in facts
    ]
    # git has the same information once the fact is committed, so an unwritable state folder is no reason to fail.
    with suppress(LeadlineError):
        tree.append_rows(_CONFIRMATIONS, rows)


def read_confirmations(tree: ContextTree) -> dict[str, Json]:
    """Maps the version of each confirmed fact to the fingerprints of its sources."""
    rows = (row for _, row in rows_in(tree, _CONFIRMATIONS, []) if isinstance(row.get("sources"), dict))
    return {str(row.get("fact")): row["sources"] for row in rows}


def evidence_key(fact: Fact) -> str:
    return hashlib.sha256(ascii([fact.key, fact.row.get("evidence")]).encode()).hexdigest()[:16]


def read_contradicted(tree: ContextTree) -> set[str]:
    """Returns the `evidence_key` of each fact whose evidence failed when it was last checked."""
    return {str(row.get("evidence")) for _, row in rows_in(tree, _VERDICTS, [])}


def save_contradicted(tree: ContextTree, keys: set[str]) -> None:
    if keys != read_contradicted(tree):
        rows = ({"schema_version": 1, "evidence": key} for key in sorted(keys))
        tree.write(_VERDICTS, "".join(compact_json(row) + "\n" for row in rows))
