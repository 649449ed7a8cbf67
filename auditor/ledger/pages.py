"""Filters records in SQLite and returns them a page at a time, so that only that page is parsed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.tables import R, Records, sql_text
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Promise, Reply
from leadline.bridges.base.text import word_matcher

T = TypeVar("T")

PAGE_SIZE = 25

IncidentView = Literal["open", "waiting", "requests", "closed", "all"]
ReplyView = Literal["all", "contradicted", "unverified", "verified"]
PromiseView = Literal["all", "open", "kept", "broken"]

_STATUS = "coalesce(json_extract(doc, '$.status'), 'active')"
_ARCHIVED = "iif(live, '', 'archived')"
_ACTIONS = """coalesce((
    SELECT group_concat(json_extract(data, iif(kind = 'log', '$.line.action', '$.action.description')), ' ')
    FROM history WHERE hypothesis = id AND kind IN ('created', 'updated', 'log') AND json_valid(data)), '')"""
_NUMBERS = re.compile(r"#?(\d{1,9})(?:\s*(?:-|–|to|\.\.)\s*#?(\d{1,9}))?", re.I | re.A)
_STATE = "coalesce(json_extract(doc, '$.state'), 'open')"
_IS_REQUEST = "json_extract(doc, '$.code') = 'NEEDS_OPERATOR'"
_IS_CRITICAL = "json_extract(doc, '$.severity') = 'critical'"
_INCIDENTS = {
    "open": f"live AND {_STATE} != 'dismissed'",
    "waiting": f"live AND {_STATE} = 'open'",
    "requests": f"live AND {_STATE} != 'dismissed' AND {_IS_REQUEST}",
    "closed": f"(NOT live OR {_STATE} = 'dismissed')",
    "all": "1",
}
_PRESSING = f"{_STATE} != 'open', NOT {_IS_REQUEST}, NOT {_IS_CRITICAL}, position DESC"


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
    keys = "id goal hypothesis test falsifier outcome nextAction lastAction.description lastAction.result"
    text = _joined(f"{keys} conclusion.reason agent tasks", _STATUS, _ARCHIVED, _ACTIONS, _texts_in("$.kpis", "name"))
    where = _all_of(
        _holding(tx, text, search),
        status and f"{sql_text(status)} IN ({_STATUS}, {_ARCHIVED})",
        _equals("agent", agent),
    )
    query = f"SELECT id FROM {_readable('hypotheses')} WHERE {where} ORDER BY position"
    return [name for (name,) in tx.db.execute(query)]


def incidents(tx: Transaction, view: IncidentView, page: int, search: str = "") -> ListPage[Incident]:
    """Lists open incidents with requests first and then the worst, and others with the newest first.

    `search` is words, a number or a range such as "#38 to #47".
    """
    if numbers := _NUMBERS.fullmatch(search.strip()):
        low, high = sorted((int(numbers[1]), int(numbers[2] or numbers[1])))
        wanted = f"CAST(id AS INTEGER) BETWEEN {low} AND {high}"
    else:
        code = "replace(coalesce(json_extract(doc, '$.code'), ''), '_', ' ')"
        keys = "code detail hypothesis agent claim expected observed place resolution"
        wanted = _holding(tx, _joined(keys, code), search)
    order = None if view in ("closed", "all") else _PRESSING
    return _paged(tx, "incidents", tx.incidents, _all_of(_INCIDENTS[view], wanted), page, order)


def most_pressing(tx: Transaction, most: int) -> list[Incident]:
    """Returns waiting incidents. Neither requests nor critical findings can crowd the other kind out."""
    waiting, is_failure = _INCIDENTS["waiting"], f"{_IS_CRITICAL} AND NOT {_IS_REQUEST}"
    failures, rest = (
        _paged(tx, "incidents", tx.incidents, f"{waiting} AND {which}", 1, _PRESSING).items
        for which in (is_failure, f"NOT ({is_failure})")
    )
    requests = sum(incident.code == "NEEDS_OPERATOR" for incident in rest)
    return [*failures[: most - min(requests, most // 2)], *rest][:most]


def count_waiting(tx: Transaction) -> int:
    return _count(tx, "incidents", _INCIDENTS["waiting"])


def count_waiting_failures(tx: Transaction) -> int:
    return _count(tx, "incidents", f"{_INCIDENTS['waiting']} AND {_IS_CRITICAL}")


def replies(
    tx: Transaction, view: ReplyView, page: int, *, search: str = "", agent: str = "", job: str = ""
) -> ListPage[Reply]:
    # Inside a text, these quotes would be escaped.
    verdict = '"verdict":"' + ("" if view == "all" else f'{view}"')
    text = _joined("text secondText speaker.place", _texts_in("$.claims", "text"), _texts_in("$.claims", "tool"))
    wanted = _holding(tx, text, search), _equals("speaker.agent", agent, "main"), _equals("speaker.job", job)
    return _paged(tx, "replies", tx.replies, _all_of(f"instr(doc, '{verdict}')", *wanted), page)


def promises(tx: Transaction, view: PromiseView, page: int, search: str = "") -> ListPage[Promise]:
    where = {"all": "1", "open": "live", "kept": f"{_STATE} = 'kept'", "broken": f"{_STATE} = 'broken'"}[view]
    where = _all_of(where, _holding(tx, _joined("text context"), search))
    return _paged(tx, "promises", tx.promises, where, page, "NOT live, position DESC")


def _joined(keys: str, *others: str) -> str:
    return " || ' ' || ".join([*(f"coalesce(json_extract(doc, '$.{key}'), '')" for key in keys.split()), *others])


def _texts_in(path: str, key: str) -> str:
    return f"coalesce((SELECT group_concat(atom, ' ') FROM json_tree(doc, '{path}') WHERE key = '{key}'), '')"


def _holding(tx: Transaction, text: str, search: str) -> str:
    """Returns the condition that `text` has every word. Python compares them, since SQLite folds only ASCII."""
    if not search.strip():
        return ""
    tx.db.create_function("has_words", 1, word_matcher(search))
    return f"has_words({text})"


def _equals(key: str, value: str, default: str = "") -> str:
    return value and f"coalesce(json_extract(doc, '$.{key}'), '{default}') = {sql_text(value)}"


def _all_of(*conditions: str) -> str:
    return " AND ".join(filter(None, conditions)) or "1"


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
