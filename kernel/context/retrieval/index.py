"""Looks things up in the index, reading only the rows that a task needs."""

import contextlib
import json
import sqlite3
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import Issue
from leadline.kernel.context.formats.sources import Source
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.indexer import ADR_UNIT, UNIT_SHIFT, connect, index_file, sqlite_text
from leadline.kernel.context.tree import FEATURES, ContextTree

T = TypeVar("T")
_LAST_CHARACTER = "\U0010ffff"


@dataclass(frozen=True)
class PackEntry:
    slug: str
    title: str
    summary: str
    whole_tokens: int

    @property
    def dir(self) -> str:
        return f"{FEATURES}/{self.slug}"


def with_index(tree: ContextTree, work: Callable[["FactIndex"], T]) -> T:
    """Runs `work` on an up-to-date index. If the cache is damaged, busy or read-only, one is built in memory."""
    file = None
    with contextlib.suppress(OSError, LeadlineError):
        file = index_file(tree) if tree.has_context() else None
    if file:
        try:
            with contextlib.closing(FactIndex(connect(tree, file))) as index:
                return work(index)
        except (sqlite3.Error, ValueError) as error:
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                with contextlib.suppress(OSError):
                    file.unlink()
    with contextlib.closing(FactIndex(connect(tree, None))) as index:
        return work(index)


def pack_of(number: int) -> int:
    """Returns the number of a pack's own document, given the number of any document in the pack."""
    return number >> UNIT_SHIFT << UNIT_SHIFT


class FactIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._memos: dict[str, tuple[str, str]] = {}
        self._vectors: dict[str, bytes] = {}
        self.packs: dict[int, PackEntry] = {}
        self.issues: list[Issue] = []
        """The first few problems of each pack."""
        self.issue_count = 0
        self.counts, lengths = [0] * len(DocumentKind), [0] * len(DocumentKind)
        for unit, name, text in db.execute("SELECT id, name, about FROM units ORDER BY name"):
            about = json.loads(text)
            if name != ADR_UNIT:
                entry = PackEntry(name, about["title"], about["summary"], about["whole_tokens"])
                self.packs[unit << UNIT_SHIFT] = entry
            self.issues += [Issue(**issue) for issue in about["issues"]]
            self.issue_count += about["issue_count"]
            for kind in DocumentKind:
                self.counts[kind] += about["counts"][kind]
                lengths[kind] += about["lengths"][kind]
        self.mean_lengths = [length / count if count else 1 for length, count in zip(lengths, self.counts, strict=True)]

    def close(self) -> None:
        with contextlib.suppress(sqlite3.Error):
            self._db.execute("COMMIT")
            if self._memos or self._vectors:
                # Vectors cost more to work out again, so they wait longer for other readers to finish.
                self._db.executescript(f"PRAGMA busy_timeout = {1000 if self._vectors else 100}; BEGIN IMMEDIATE")
                rows = [(name, *cached) for name, cached in self._memos.items()]
                self._db.executemany("INSERT OR REPLACE INTO memo VALUES (?, ?, ?)", rows)
                if self._vectors:
                    self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", self._vectors.items())
                    self._db.execute("DELETE FROM vectors WHERE text NOT IN (SELECT text FROM passages)")
                self._db.execute("COMMIT")
        self._db.close()

    def postings(self, term: str) -> Iterator[tuple[int, int, "array[int]"]]:
        """Yields, for each pack and kind that has the term, the kind, the first document's number and the entries."""
        for kind, unit, blob in self._db.execute("SELECT kind, unit, entries FROM postings WHERE term = ?", (term,)):
            yield kind, unit << UNIT_SHIFT, array("I", blob)

    def has(self, term: str) -> bool:
        return self._db.execute("SELECT 1 FROM postings WHERE term = ? LIMIT 1", (term,)).fetchone() is not None

    def starting_with(self, prefix: str, limit: int) -> list[str]:
        sql = "SELECT DISTINCT term FROM postings WHERE term > ? AND term < ? LIMIT ?"
        prefix = sqlite_text(prefix)
        return [term for (term,) in self._db.execute(sql, (prefix, prefix + _LAST_CHARACTER, limit))]

    def with_key(self, key: str, kind: DocumentKind) -> list[int]:
        found = self.postings(sqlite_text(key))
        return [first + place for its_kind, first, entries in found if its_kind == kind for place in entries[::3]]

    def unread_passages(self, most_characters: int | None) -> list[str] | None:
        """Returns the passages that have no vector yet, or None if they hold more than `most_characters`."""
        unread, size = [], 0
        for (text,) in self._db.execute("SELECT text FROM passages WHERE text NOT IN (SELECT text FROM vectors)"):
            if text not in self._vectors:
                unread.append(text)
                size += len(text)
            if most_characters is not None and size > most_characters:
                return None
        return unread

    def sample(self) -> str:
        """Returns enough of the passages to tell their language."""
        return " ".join(text for (text,) in self._db.execute("SELECT text FROM passages LIMIT 200"))

    def keep_vectors(self, vectors: dict[str, bytes]) -> None:
        self._vectors |= vectors

    def passages(self) -> list[tuple[int, int, str, bytes]]:
        """Returns each passage's kind, document, text and vector. None of them may be unread."""
        rows = self._db.execute("SELECT kind, document, text, vector FROM passages LEFT JOIN vectors USING (text)")
        return [(kind, number, text, vector or self._vectors[text]) for kind, number, text, vector in rows]

    def _body(self, number: int) -> Any:
        return json.loads(self._db.execute("SELECT body FROM documents WHERE id = ?", (number,)).fetchone()[0])

    def fact(self, number: int) -> Fact:
        line, row, sources = self._body(number)
        return Fact(self.packs[pack_of(number)].slug, line, row, tuple(Source(*source) for source in sources))

    def adr(self, number: int) -> Adr:
        return Adr(**self._body(number))

    def memo(self, name: str, head: str, work: Callable[[], Any]) -> Any:
        """Caches an answer from git for as long as HEAD stays the same."""
        name = sqlite_text(name)
        if cached := self._db.execute("SELECT value FROM memo WHERE name = ? AND head = ?", (name, head)).fetchone():
            return json.loads(cached[0])
        value = work()
        self._memos[name] = head, json.dumps(value)
        return value
