"""Reads and writes the TinyDB file that holds one kind of record."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from tinydb import TinyDB
from tinydb.middlewares import CachingMiddleware
from tinydb.storages import Storage

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json, read_json, write_atomically, write_json
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.experience.records import ExperienceRecord

R = TypeVar("R", bound=ExperienceRecord)
Tables = dict[str, dict[str, Any]]


class DamagedError(LeadlineError):
    """A file of the store cannot be read. It is left as it is."""

    def __init__(self, problem: str) -> None:
        advice = "It was left as it is. Repair it, or go back with `leadline experience revert --to STEP`."
        super().__init__(f"The body is damaged: {problem.rstrip('.')}. {advice}")


class _AtomicStorage(Storage):
    """Replaces the file atomically. TinyDB's own storage overwrites in place, so a kill can leave it unreadable."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Tables | None:
        try:
            return _tables(read_json(self._path), self._path) if os.path.lexists(self._path) else None
        except LeadlineError as error:
            raise DamagedError(str(error)) from None

    def write(self, data: Tables) -> None:
        write_json(self._path, data)


def _tables(data: Any, path: Path) -> Tables:
    table = data.get(path.stem, None if data else {}) if isinstance(data, dict) else None
    if not isinstance(table, dict) or not all(n.isdecimal() and isinstance(row, dict) for n, row in table.items()):
        raise LeadlineError(f'{path} should hold a TinyDB table "{path.stem}" of numbered objects')
    return dict(data)


def _record(kind: type[R], row: Any, path: Path) -> R:
    try:
        return kind.model_validate(row)
    except ValidationError as error:
        raise DamagedError(f"in {path}, {explain(error)}") from None


def records_in(kind: type[R], text: str | None) -> dict[str, R]:
    """Parses the records in an earlier version of a file."""
    path = Path(f"{kind.table}.json")
    rows = _tables(parse_json(text, f"That step's {path}"), path).get(kind.table, {}) if text else {}
    return {record.id: record for record in (_record(kind, row, path) for row in rows.values())}


class RecordFile(Generic[R]):
    """The records of one kind. Open it anew for each change: a TinyDB handle goes stale if another process writes."""

    def __init__(self, folder: Path, kind: type[R]) -> None:
        self._folder, self._kind = folder, kind
        path = folder / f"{kind.table}.json"
        self._db = TinyDB(path, storage=CachingMiddleware(_AtomicStorage))  # type: ignore[no-untyped-call]
        rows = self._db.table(kind.table).all()
        self._records = {record.id: record for record in (_record(kind, row, path) for row in rows)}
        if len(self._records) != len(rows) or "" in self._records:
            raise DamagedError(f"in {path}, each record needs an id of its own")
        self._numbers = {name: row.doc_id for name, row in zip(self._records, rows, strict=True)}
        self._stored = dict(zip(self._records, rows, strict=True))
        self._touched: dict[str, None] = {}

    def __iter__(self) -> Iterator[R]:
        """Yields the records, the oldest first."""
        return iter(list(self._records.values()))

    @property
    def has_changed(self) -> bool:
        return bool(self._touched)

    def get(self, name: str) -> R | None:
        return self._records.get(name)

    def put(self, record: R) -> R:
        while not record.id:
            name = f"{record.letter}-{os.urandom(3).hex()}"
            record.id = "" if name in self._records else name
        self._records[record.id], self._touched[record.id] = record, None
        return record

    def remove(self, name: str) -> None:
        if self._records.pop(name, None):
            self._touched[name] = None

    def save(self) -> None:
        """Writes the changes. Every text is masked here, so that no caller can store a secret."""
        rows = {name: mask_all(self._records[name].to_json()) for name in self._touched if name in self._records}
        old = [name for name in self._touched if name in self._numbers]
        self._write_files(self._files([self._stored[name] for name in old]), self._files(list(rows.values())))
        table = self._db.table(self._kind.table)
        table.remove(doc_ids=[self._numbers[name] for name in old if name not in rows])
        table.update(lambda row: row.update(rows[row["id"]]), doc_ids=[self._numbers[n] for n in old if n in rows])
        table.insert_multiple(row for name, row in rows.items() if name not in self._numbers)
        self._db.close()

    def _files(self, rows: list[Any]) -> dict[str, str]:
        return {path: text for row in rows for path, text in self._kind.model_validate(row).files().items()}

    def _write_files(self, before: dict[str, str], after: dict[str, str]) -> None:
        for name in before | after:
            path = self._folder / name
            if ".." in path.relative_to(self._folder).parts:
                raise DamagedError(f"{self._kind.table}.json names a file outside the body, {json.dumps(name)}")
            if name not in after:
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()
            elif before.get(name) != after[name]:
                write_atomically(path, after[name])
