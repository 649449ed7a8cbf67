"""Tables of current state. A record changes only together with a history entry that holds its digest."""

import hashlib
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Generic, Protocol, Self, TypeVar

from pydantic import ValidationError

from leadline.auditor.ledger.history import AUDITOR, History
from leadline.auditor.ledger.meta import Meta
from leadline.auditor.ledger.vault import Vault, is_sealed
from leadline.auditor.records.circles import OPERATORS, Sight
from leadline.auditor.records.events import Event
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError


class StoredRecord(Protocol):
    id: str

    @property
    def is_live(self) -> bool: ...

    def about(self) -> Json:
        """Returns the hypothesis and the agent that its history is filed under."""

    def model_dump_json(self, *, exclude_defaults: bool) -> str: ...

    @classmethod
    def model_validate_json(cls, json_data: str) -> Self: ...


R = TypeVar("R", bound=StoredRecord)


def state_digest(live: object, doc: object) -> str:
    return hashlib.sha256(f"{live}{doc}".encode(errors="replace")).hexdigest()[:32]


def _field(name: str) -> str:
    return f"iif(json_valid(doc), json_extract(doc, '$.{name}'), NULL)"


def sql_text(text: str) -> str:
    """Writes any text as an SQL value, in a form that needs no escaping."""
    return f"CAST(x'{text.encode(errors='replace').hex()}' AS TEXT)"


def in_sight(sight: Sight, field: str = "circle") -> str:
    """Returns the SQL condition for a row whose circle is in `sight`."""
    if sight is None:
        return "1"
    names = ", ".join(map(sql_text, sight))
    return f"coalesce({_field(field)}, '{OPERATORS}') IN ({names})"


class Records(Generic[R]):
    def __init__(
        self, db: sqlite3.Connection, history: History, vault: Vault, table: str, model: type[R], seen: str = "1"
    ) -> None:
        """Finds only the rows that meet the SQL condition `seen`."""
        self._vault = vault
        self._db, self._history, self._table, self._model, self._seen = db, history, table, model, seen

    def get(self, record_id: str) -> R | None:
        row = self._db.execute(f"SELECT doc FROM {self._table} WHERE id = ? AND {self._seen}", (record_id,)).fetchone()
        try:
            return self._model.model_validate_json(self._vault.reveal(row[0])) if row else None
        except ValidationError:
            raise LeadlineError(f"The stored record of {record_id} is damaged; run `leadline ledger verify`.") from None

    def readable(self, record_id: str) -> R | None:
        """Works like `get`, but takes a damaged record for absent, so that it cannot stop the rest."""
        try:
            return self.get(record_id)
        except LeadlineError:
            return None

    def each(self, ids: Iterable[str]) -> list[R]:
        return [record for record in map(self.readable, ids) if record]

    def id_like(self, record_id: str) -> str | None:
        """Returns the stored id that equals this one, ignoring case."""
        query = f"SELECT id FROM {self._table} WHERE id = ? COLLATE NOCASE AND {self._seen} LIMIT 1"
        row = self._db.execute(query, (record_id,)).fetchone()
        return row[0] if row else None

    def get_any_case(self, record_id: str) -> R | None:
        return self.get(record_id) or self.get(self.id_like(record_id) or record_id)

    def ids(self) -> list[str]:
        return [row[0] for row in self._db.execute(f"SELECT id FROM {self._table} WHERE {self._seen}")]

    def live(self, **fields: str | None) -> list[R]:
        return self._select("live = 1", fields)

    def all(self, **fields: str | None) -> list[R]:
        return self._select("1", fields)

    def latest(self, count: int, *, live: bool | None = None, **fields: str | None) -> list[R]:
        """Returns records, newest first."""
        return self._select("1" if live is None else f"live = {live:d}", fields, f"DESC LIMIT {count:d}")

    def count_live(self) -> int:
        query = f"SELECT count(*) FROM {self._table} WHERE live = 1 AND {self._seen}"
        return int(self._db.execute(query).fetchone()[0])

    def count_by(self, *names: str) -> list[tuple[Any, ...]]:
        """Returns each combination of these fields among the live records, followed by its count."""
        fields = ", ".join(map(_field, names))
        query = f"SELECT {fields}, count(*) FROM {self._table} WHERE live = 1 AND {self._seen} GROUP BY {fields}"
        return self._db.execute(query).fetchall()

    def since(self, moment: datetime, field: str) -> list[R]:
        """Returns records from this moment on, oldest first. The field must grow with the rows."""
        older = f"SELECT rowid FROM {self._table} WHERE {_field(field)} < '{stamp(moment)}' ORDER BY rowid DESC LIMIT 1"
        return self._select(f"rowid > coalesce(({older}), 0)", {})

    def having(self, name: str) -> list[R]:
        """Returns the records in which a field is not at its default."""
        return self._select(f"{_field(name)} IS NOT NULL", {})

    def distinct(self, name: str) -> list[str]:
        rows = self._db.execute(f"SELECT DISTINCT {_field(name)} FROM {self._table} WHERE live = 1")
        return [value for (value,) in rows if isinstance(value, str)]

    def _select(self, where: str, fields: dict[str, str | None], order: str = "") -> list[R]:
        """Selects records, oldest first. A damaged one is left out so that it stops nothing; `verify` reports it."""
        matches = "".join(f" AND {_field(name)} IS ?" for name in fields)
        query = f"SELECT doc FROM {self._table} WHERE {where} AND {self._seen}{matches} ORDER BY rowid {order}"
        records = []
        for (doc,) in self._db.execute(query, tuple(fields.values())):
            try:
                records.append(self._model.model_validate_json(self._vault.reveal(doc)))
            except ValidationError:
                continue
        return records

    def save(self, record: R, event: Event, *, actor: str = AUDITOR, adds_words: bool = True) -> None:
        """Saves a record with its history entry. A record without an id gets the next number.

        Without `adds_words`, all that is new in it is masked already, which spares an audit the search for secrets.
        """
        if not record.id:
            record.id = str(Meta(self._db).next_number(self._table))
        old = self._db.execute(f"SELECT live, doc FROM {self._table} WHERE id = ?", (record.id,)).fetchone()
        doc = record.model_dump_json(exclude_defaults=True)
        new = int(record.is_live), self._vault.conceal(doc) if adds_words or not old or is_sealed(old[1]) else doc
        query = f"INSERT INTO {self._table} VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET live = ?2, doc = ?3"
        self._db.execute(query, (record.id, *new))
        change = f"{self._table}/{record.id}", state_digest(*old) if old else "", state_digest(*new)
        self._history.append(event, actor=actor, change=change, **record.about())
