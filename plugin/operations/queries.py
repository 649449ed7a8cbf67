"""The queries behind the portal, the JSON API and the metrics."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from leadline.auditor.gate import coverage
from leadline.auditor.ledger import pages
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.pages import ListPage
from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.reports import ranks, trends, trust
from leadline.bridges.base.document import Json
from leadline.plugin.app.app import App
from leadline.plugin.operations.result_cache import ResultCache

STANDINGS = {
    "failing": "Failing",
    "attention": "To look at",
    "unproven": "Unproven",
    "verified": "Verified",
    "concluded": "Concluded",
}
"""The name and label of each standing, in the order of `ranks.group`."""
GroupName = Literal["", "failing", "attention", "unproven", "verified", "concluded"]
StatusName = Literal["", "active", "blocked", "confirmed", "refuted", "abandoned", "archived"]


@dataclass(frozen=True)
class HypothesisRow:
    hypothesis: Hypothesis
    findings: list[Finding]

    @property
    def standing(self) -> str:
        return list(STANDINGS)[ranks.group(ranks.rank_of(self.hypothesis, self.findings))]


@dataclass(frozen=True)
class Health:
    standings: dict[str, int]
    audited_at: datetime | None
    audit_is_late: bool
    delivery_problems: list[str]


class Queries:
    def __init__(self, app: App) -> None:
        self._app, self._cache = app, ResultCache()

    def row(self, tx: Transaction, hypothesis: Hypothesis) -> HypothesisRow:
        incidents = tx.incidents.live(hypothesis=hypothesis.id)
        return HypothesisRow(hypothesis, ranks.findings_of(hypothesis, incidents, self._app.config, tx.now))

    def hypotheses(
        self, page: int, *, search: str = "", group: str = "", status: str = "", agent: str = ""
    ) -> ListPage[HypothesisRow]:
        """Returns one page, worst first. As in chat, a search looks through archived work too."""
        search = search.strip()
        with self._app.ledger.read() as tx:
            known = self._groups(tx)
            names = [name for name, its in known.items() if group in ("", its)]
            if search or status or agent:
                matches = set(pages.matching_hypotheses(tx, search, status=status, agent=agent))
                names = [name for name in names if name in matches]
                if (search or status) and group in ("", "concluded"):
                    names += sorted(matches - known.keys())
            cut = ListPage.cut(names, page)
            rows = [self.row(tx, hypothesis) for hypothesis in tx.hypotheses.each(cut.items)]
        return ListPage(rows, cut.number, cut.has_more, cut.total)

    def agents(self) -> list[str]:
        with self._app.ledger.read() as tx:
            return self._cache.get("agents", tx.history.head, lambda: sorted(tx.hypotheses.distinct("agent")))

    def count_waiting(self) -> int:
        with self._app.ledger.read() as tx:
            return pages.count_waiting(tx)

    def count_first_verdicts(self) -> list[tuple[str, str, int]]:
        with self._app.ledger.read() as tx:
            return self._cache.get("claims", tx.history.head, tx.history.count_first_verdicts)

    def health(self) -> Health:
        """Tells how the hypotheses stand, and whether audits and alerts work."""
        with self._app.ledger.read() as tx:
            counts, last = Counter(self._groups(tx).values()), tx.meta.get("audit")
        audited_at = datetime.fromisoformat(last["at"]) if last else None
        patience = timedelta(minutes=2 * self._app.config.audit_interval_minutes + 10)
        is_late = bool(audited_at and tx.now - audited_at > patience)
        return Health({name: counts[name] for name in STANDINGS}, audited_at, is_late, self._app.delivery_problems())

    def agent_trends(self, days: int) -> Json:
        """Returns what `leadline hypothesis trends` prints, without the row for each hypothesis."""
        zone = self._app.config.alerts.zone
        with self._app.ledger.read() as tx:

            def measure() -> Json:
                found = trends.measure(tx, days, zone)
                document = trends.Trends(found.days, found.agents, {}, found.gate).to_json()
                return {key: document[key] for key in ("days", "agents", "gate")}

            return self._cache.get(f"trends {days}", (tx.history.head, tx.now.astimezone(zone).date()), measure)

    def trust(self, days: int) -> trust.Trust:
        zone = self._app.config.alerts.zone
        with self._app.ledger.read() as tx:
            version = tx.history.head, tx.now.astimezone(zone).date()
            return self._cache.get(f"trust {days}", version, lambda: trust.measure(tx, zone, days))

    def coverage(self, days: int = coverage.DAYS) -> list[coverage.Coverage]:
        with self._app.ledger.read() as tx:
            return coverage.measure(tx, self._app.config.alerts.zone, days)

    def _groups(self, tx: Transaction) -> dict[str, str]:
        """Returns the standing of every hypothesis that is not archived, worst first."""

        def read() -> dict[str, str]:
            names, board = list(STANDINGS), ranks.RankBoard(tx, self._app.config)
            return {name: names[ranks.group(state)] for name, state in board.worst_first()}

        return self._cache.get("standings", (tx.history.head, tx.meta.get("audit")), read)
