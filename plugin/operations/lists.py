"""Lists from the ledger, for pages and the JSON API. SQLite filters them, and only one page of records is parsed."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeVar

from fastapi import Query

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.tables import R, Records
from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Promise, Reply
from leadline.auditor.reports import ranks
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.web.portal.site import Site

T = TypeVar("T")
PAGE_SIZE = 25
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
Words = Annotated[str, Query(max_length=500)]

STANDINGS = {
    "failing": "Failing",
    "attention": "To look at",
    "unproven": "Unproven",
    "verified": "Verified",
    "concluded": "Concluded",
}
"""In the order of `standing.group`."""
StandingName = Literal["", "failing", "attention", "unproven", "verified", "concluded"]
StatusName = Literal["", "active", "blocked", "confirmed", "refuted", "abandoned", "archived"]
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
        """Past the end it is the last page, since deciding on a list's items shortens it."""
        number = _within(number, len(everything))
        items = everything[skipped(number) : number * PAGE_SIZE]
        return cls(items, number, number * PAGE_SIZE < len(everything), len(everything))

    @classmethod
    def fetched(cls, items: Sequence[T], number: int) -> "ListPage[T]":
        """From a source that was asked for one more than a page."""
        return cls(items[:PAGE_SIZE], number, len(items) > PAGE_SIZE)

    @property
    def first(self) -> int:
        return skipped(self.number) + 1


def skipped(number: int) -> int:
    return (number - 1) * PAGE_SIZE


def _within(number: int, total: int) -> int:
    return max(1, min(number, -(-total // PAGE_SIZE)))


@dataclass(frozen=True)
class Row:
    hypothesis: Hypothesis
    findings: list[Finding]

    @classmethod
    def of(cls, site: Site, tx: Transaction, hypothesis: Hypothesis) -> "Row":
        incidents = tx.incidents.live(hypothesis=hypothesis.id)
        return cls(hypothesis, ranks.findings_of(hypothesis, incidents, site.app.config, tx.now))

    @property
    def standing(self) -> str:
        return list(STANDINGS)[ranks.group(ranks.standing_of(self.hypothesis, self.findings))]


def standings(site: Site, tx: Transaction) -> dict[str, str]:
    """Of every hypothesis that is not archived, worst first."""

    def read() -> dict[str, str]:
        names = list(STANDINGS)
        return {name: names[ranks.group(state)] for name, state in ranks.RankBoard(tx, site.app.config).worst_first()}

    return site.reused("standings", (tx.history.head, tx.meta.get("audit")), read)


def hypotheses(
    site: Site, page: int, *, search: str = "", group: str = "", status: str = "", agent: str = ""
) -> ListPage[Row]:
    """Worst first. As in chat, a search looks through archived work too."""
    words = search.casefold().split()
    with site.app.ledger.read() as tx:
        known = standings(site, tx)
        names = [name for name, its in known.items() if group in ("", its)]
        if words or status or agent:
            tx.db.create_function("has_words", 1, lambda text: all(map(text.casefold().__contains__, words)))
            wanted = {_STATUS: status, "json_extract(doc, '$.agent')": agent, f"has_words({_TEXT})": bool(words)}
            where = " AND ".join(f"{term} = ?" for term, value in wanted.items() if value)
            query = f"SELECT id, live FROM {_readable('hypotheses')} WHERE {where} ORDER BY id"
            matches = dict(tx.db.execute(query, [value for value in wanted.values() if value]))
            names = [name for name in names if name in matches]
            if (words or status) and not group:
                names += [name for name in matches if name not in known]
        cut = ListPage.cut(names, page)
        rows = [Row.of(site, tx, hypothesis) for hypothesis in _load(tx.hypotheses, cut.items)]
    return ListPage(rows, cut.number, cut.has_more, cut.total)


def incidents(tx: Transaction, view: IncidentView, page: int) -> ListPage[Incident]:
    """Open ones with requests first and then the worst; closed ones with the newest first."""
    return _paged(tx, "incidents", tx.incidents, _INCIDENTS[view], page, _PRESSING if view != "closed" else None)


def count_waiting(site: Site) -> int:
    with site.app.ledger.read() as tx:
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
    page = _within(page, total)
    query = f"SELECT id FROM {_readable(table)} WHERE {where} ORDER BY {order or 'position DESC'} LIMIT ? OFFSET ?"
    names = [name for (name,) in tx.db.execute(query, (PAGE_SIZE, skipped(page)))]
    return ListPage(_load(records, names), page, page * PAGE_SIZE < total, total)


def _load(records: Records[R], names: Sequence[str]) -> list[R]:
    """A damaged record is left out, so that it cannot hide the rest. The audit reports it."""
    found = []
    for name in names:
        with contextlib.suppress(LeadlineError):
            found.append(records.get(name))
    return [record for record in found if record]
