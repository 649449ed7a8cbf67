"""Filters records in SQLite and returns them a page at a time, so that only that page is parsed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.tables import R, Records
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Promise, Reply

T = TypeVar("T")

PAGE_SIZE = 25

IncidentView = Literal["open", "waiting", "requests", "closed"]
ReplyView = Literal["all", "contradicted"]
PromiseView = Literal["all", "open", "kept", "broken"]

_STATUS = "iif(live, coalesce(json_extract(doc, '$.status'), 'active'), 'archived')"
_SEARCHED = "id goal hypothesis outcome nextAction lastAction.description conclusion.reason agent tasks"
_TEXT = " || ' ' || ".join([_STATUS, *(f"coalesce(json_extract(doc, '$.{key}'), '')" for key in _SEARCHED.split())])
_STATE = "coalesce(json_extract(doc, '$.state'), 'open')"
_IS_REQUEST = "json_extract(doc, '$.request') IS NOT NULL"
_INCIDENTS = {
    "open": f"live AND {_STATE} != 'dismissed'",
    "waiting": f"live AND {_STATE} = 'open'",
    "requests": f"live AND {_STATE} != 'dismissed' AND {_IS_REQUEST}",
    "closed": f"(NOT live OR {_STATE} = 'dismissed')",
}
_PRESSING = f"{_STATE} != 'open', NOT {_IS_REQUEST}, json_extract(doc, '$.severity') != 'critical', position DESC"


@dataclass(frozen=True)
class ListPage(Generic[T]):
    items: Sequence[T]
    number: int
    has_more: bool
    total: int | None = None

    @classmethod
    def cut(cls, everything: Sequence[T], number: int) -> "ListPage[T]":
        """Cuts out a page. Past the end it gives the last page, since deciding on items shortens a list."""
        number = _existing_page(number, len(everything))
        items = everything[skipped(number) : number * PAGE_SIZE]
        return cls(items, number, number * PAGE_SIZE < len(everything), len(everything))

    @classmethod
    def fetched(cls, items: Sequence[T], number: int) -> "ListPage[T]":
        """Makes a page from a source that was asked for one item more than a page."""
        return cls(items[:PAGE_SIZE], number, len(items) > PAGE_SIZE)

    @property
    def first(self) -> int:
        return skipped(self.number) + 1


def skipped(number: int) -> int:
    return (number - 1) * PAGE_SIZE


def _existing_page(number: int, total: int) -> int:
    return max(1, min(number, -(-total // PAGE_SIZE)))


def matching_hypotheses(tx: Transaction, search: str = "", *, status: str = "", agent: str = "") -> list[str]:
    """Returns the ids of the hypotheses, archived ones too, that hold every word of `search`. The oldest is first."""
    words = search.casefold().split()
    tx.db.create_function("has_words", 1, lambda text: all(map(text.casefold().__contains__, words)))
    wanted = {_STATUS: status, "json_extract(doc, '$.agent')": agent, f"has_words({_TEXT})": bool(words)}
    where = " AND ".join(f"{term} = ?" for term, value in wanted.items() if value) or "1"
    query = f"SELECT id FROM {_readable('hypotheses')} WHERE {where} ORDER BY position"
    return [name for (name,) in tx.db.execute(query, [value for value in wanted.values() if value])]


def incidents(tx: Transaction, view: IncidentView, page: int) -> ListPage[Incident]:
    """Lists open incidents with requests first and then the worst, or closed ones with the newest first."""
    return _paged(tx, "incidents", tx.incidents, _INCIDENTS[view], page, _PRESSING if view != "closed" else None)


def count_waiting(tx: Transaction) -> int:
    return _count(tx, "incidents", _INCIDENTS["waiting"])


def replies(tx: Transaction, view: ReplyView, page: int) -> ListPage[Reply]:
    # Inside a text, these quotes would be escaped.
    verdict = '"verdict":"contradicted"' if view == "contradicted" else '"verdict":"'
    return _paged(tx, "replies", tx.replies, f"instr(doc, '{verdict}')", page)


def promises(tx: Transaction, view: PromiseView, page: int) -> ListPage[Promise]:
    where = {"all": "1", "open": "live", "kept": f"{_STATE} = 'kept'", "broken": f"{_STATE} = 'broken'"}[view]
    return _paged(tx, "promises", tx.promises, where, page, "NOT live, position DESC")


def _readable(table: str) -> str:
    return f"(SELECT rowid AS position, id, live, iif(json_valid(doc), doc, '{{}}') AS doc FROM {table})"


def _count(tx: Transaction, table: str, where: str) -> int:
    return int(tx.db.execute(f"SELECT count(*) FROM {_readable(table)} WHERE {where}").fetchone()[0])


def _paged(
    tx: Transaction, table: str, records: Records[R], where: str, page: int, order: str | None = None
) -> ListPage[R]:
    total = _count(tx, table, where)
    page = _existing_page(page, total)
    query = f"SELECT id FROM {_readable(table)} WHERE {where} ORDER BY {order or 'position DESC'} LIMIT ? OFFSET ?"
    names = [name for (name,) in tx.db.execute(query, (PAGE_SIZE, skipped(page)))]
    return ListPage(records.each(names), page, page * PAGE_SIZE < total, total)
