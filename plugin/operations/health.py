"""Whether the auditor and its channels work, and how the agents have done."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from leadline.auditor.reports import trends
from leadline.bridges.base.document import Json
from leadline.plugin.operations import lists
from leadline.plugin.web.portal.site import Site


@dataclass(frozen=True)
class Health:
    standings: dict[str, int]
    audited_at: datetime | None
    audit_is_late: bool
    delivery_problems: list[str]


def health(site: Site) -> Health:
    app = site.app
    with app.ledger.read() as tx:
        counts, last = Counter(lists.standings(site, tx).values()), tx.meta.get("audit")
    audited_at = datetime.fromisoformat(last["at"]) if last else None
    patience = timedelta(minutes=2 * app.config.audit_interval_minutes + 10)
    is_late = bool(audited_at and tx.now - audited_at > patience)
    return Health({name: counts[name] for name in lists.STANDINGS}, audited_at, is_late, app.delivery_problems())


def agents_over(site: Site, days: int) -> Json:
    """`leadline trends`, without the row for each hypothesis."""
    zone = site.app.config.alerts.zone
    with site.app.ledger.read() as tx:

        def measure() -> Json:
            found = trends.measure(tx, days, zone)
            document = trends.Trends(found.days, found.agents, {}, found.gate).to_json()
            return {key: document[key] for key in ("days", "agents", "gate")}

        return site.reused(f"trends {days}", (tx.history.head, tx.now.astimezone(zone).date()), measure)
