"""Keeps the cached index up to date, one unit (a pack, or all the ADRs) at a time. Only changed units are parsed."""

import contextlib
import hashlib
import json
import os
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path

from leadline import __version__
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.kernel.context.formats.adrs import Adr, adr_files, paths_by_name, read_adrs
from leadline.kernel.context.formats.packs import Pack, pack_bytes, pack_slugs, parse_pack
from leadline.kernel.context.formats.rows import Issue
from leadline.kernel.context.retrieval import documents
from leadline.kernel.context.retrieval.budget import barry_tokens
from leadline.kernel.context.retrieval.documents import DocumentKind, IndexedDocument
from leadline.kernel.context.tree import CACHE, ContextTree

FORMAT = 3
"""Raise this when the tables, the documents, the terms or the sentence model change."""
ADR_UNIT = "/adrs"
UNIT_SHIFT = 24
"""A document's number is its unit's, shifted by this, plus its place in the unit."""
_MARKER = f"{CACHE}/seal"
_KEPT_ISSUES = 20
_WAIT_SECONDS = 10
_TABLES = (
    "units (id INTEGER PRIMARY KEY, name TEXT UNIQUE, digest TEXT, about TEXT)",
    "documents (id INTEGER PRIMARY KEY, body TEXT)",
    "postings (term TEXT, unit INTEGER, kind INTEGER, entries BLOB, PRIMARY KEY (term, unit, kind)) WITHOUT ROWID",
    "passages (document INTEGER, kind INTEGER, text TEXT)",
    # Not tied to a unit, so that editing one fact keeps the vectors of the others.
    "vectors (text TEXT PRIMARY KEY, vector BLOB)",
    "memo (name TEXT PRIMARY KEY, head TEXT, value TEXT)",
)


def index_file(tree: ContextTree) -> Path:
    """Returns the path of the index, which is named after the inode and change time of a file beside it.

    A clone or archive cannot preserve those, so an index that came with the repository is deleted unopened.
    """
    tree.make_folder_for(_MARKER)
    marker = tree.root / _MARKER
    with contextlib.suppress(FileExistsError):
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o644))
    status = marker.lstat()
    identity = f"{FORMAT} {__version__} {tree.root!a} {status.st_ino} {status.st_ctime_ns}"
    name = f"index-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.sqlite"
    for other in marker.parent.glob("index-*.sqlite*"):
        if not other.name.startswith(name):
            other.unlink(missing_ok=True)
    return tree.path(f"{CACHE}/{name}")


def connect(tree: ContextTree, file: Path | None) -> sqlite3.Connection:
    """Opens an up-to-date index, in a read transaction so that it cannot change. Without `file`, it is in memory."""
    db = sqlite3.connect(file or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        for table in _TABLES:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        _refresh(db, tree)
        db.execute("BEGIN")
    except BaseException:
        db.close()
        raise
    return db


def _refresh(db: sqlite3.Connection, tree: ContextTree) -> None:
    adr_digest = _digest(part for path in adr_files(tree) for part in (os.fsencode(path), _bytes_or_error(tree, path)))
    files = {slug: pack_bytes(tree, slug) for slug in pack_slugs(tree)}
    # A pack's documents quote its ADRs, so they are part of its digest.
    wanted = {slug: _digest([*raw, f"{issues!a}{adr_digest}".encode()]) for slug, (raw, issues) in files.items()}
    wanted[ADR_UNIT] = adr_digest
    if dict(db.execute("SELECT name, digest FROM units")) == wanted:
        return
    db.execute("BEGIN IMMEDIATE")
    stored = db.execute("SELECT id, name, digest FROM units").fetchall()
    _delete_units(db, [unit for unit, name, digest in stored if wanted.get(name) != digest])
    current = {name for _, name, digest in stored if wanted.get(name) == digest}
    issues: list[Issue] = []
    adrs = read_adrs(tree, issues)
    adr_paths = paths_by_name(adrs)
    if ADR_UNIT not in current:
        _store(db, ADR_UNIT, adr_digest, _issue_summary(issues), map(documents.adr_document, adrs))
    for slug in files:
        if slug not in current:
            _store_pack(db, parse_pack(slug, *files[slug], adr_paths), wanted[slug], adrs)
    db.execute("COMMIT")


def _bytes_or_error(tree: ContextTree, path: str) -> bytes:
    try:
        return tree.read_bytes(path) or b""
    except LeadlineError as error:
        return ascii(error).encode()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.hexdigest()


def _delete_units(db: sqlite3.Connection, units: list[int]) -> None:
    if units:
        listed = ",".join(map(str, units))
        columns = {"units": "id", "postings": "unit"}
        columns |= {"documents": f"id >> {UNIT_SHIFT}", "passages": f"document >> {UNIT_SHIFT}"}
        for table, unit in columns.items():
            db.execute(f"DELETE FROM {table} WHERE {unit} IN ({listed})")


def _issue_summary(issues: list[Issue]) -> Json:
    return {"issues": [asdict(issue) for issue in issues[:_KEPT_ISSUES]], "issue_count": len(issues)}


def _store_pack(db: sqlite3.Connection, pack: Pack, digest: str, adrs: list[Adr]) -> None:
    whole = barry_tokens(compact_json(documents.whole_pack(pack, adrs)))
    about = {"title": pack.title, "summary": pack.summary[:2000], "whole_tokens": whole} | _issue_summary(pack.issues)
    _store(db, pack.slug, digest, about, documents.pack_documents(pack, adrs))


def _store(db: sqlite3.Connection, name: str, digest: str, about: Json, contents: Iterable[IndexedDocument]) -> None:
    """Stores a unit. Each entry of a posting is the document's place, the term's weight in it, and its length."""
    postings: dict[DocumentKind, dict[str, array[int]]] = {
        kind: defaultdict(lambda: array("I")) for kind in DocumentKind
    }
    bodies, counts, lengths, key = [], [0] * len(DocumentKind), [0] * len(DocumentKind), cache(sqlite_text)
    passages = []
    for place, document in enumerate(contents):
        passages += [(place, int(document.kind), sqlite_text(text)) for text in document.passages]
        length, own = sum(document.weights.values()), postings[document.kind]
        for term, weight in document.weights.items():
            own[term].extend((place, weight, length))
        for term in dict.fromkeys(document.keys):
            own[key(term)].extend((place, 0, length))
        counts[document.kind] += bool(length)
        lengths[document.kind] += length
        bodies.append(json.dumps(document.body))
    row = (name, digest, json.dumps(about | {"counts": counts, "lengths": lengths}))
    unit = db.execute("INSERT INTO units (name, digest, about) VALUES (?, ?, ?)", row).lastrowid or 0
    db.executemany("INSERT INTO documents VALUES (?, ?)", enumerate(bodies, unit << UNIT_SHIFT))
    db.executemany(f"INSERT INTO passages VALUES ({unit << UNIT_SHIFT} + ?, ?, ?)", passages)
    entries = (
        (term, unit, int(kind), found.tobytes()) for kind in DocumentKind for term, found in postings[kind].items()
    )
    db.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", entries)


def sqlite_text(text: str) -> str:
    """Replaces lone surrogates, which JSON and arguments can hold and SQLite refuses."""
    return text.encode(errors="replace").decode()
