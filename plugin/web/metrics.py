"""`/metrics`, read from the ledger at each scrape, so that counters survive a restart."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from leadline import __version__
from leadline.auditor.ledger import pages
from leadline.kernel.state.store import Store
from leadline.plugin.web.portal.site import CurrentSite

router = APIRouter()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(site: CurrentSite) -> Response:
    """Returns the metrics in Prometheus's text format."""
    from prometheus_client import CollectorRegistry, Gauge, generate_latest
    from prometheus_client.core import CounterMetricFamily

    state, registry = site.queries.health(), CollectorRegistry()

    def gauge(name: str, about: str, labels: list[str], values: Mapping[Any, float]) -> None:
        made = Gauge(f"leadline_{name}", about, labels, registry=registry)
        for key, value in values.items():
            (made.labels(*key) if labels else made).set(value)

    claims = site.queries.count_first_verdicts()
    with site.app.ledger.read() as tx:
        live = {(severity, how or "open"): count for severity, how, count in tx.incidents.count_by("severity", "state")}
        runs = {(status,): count for status, count in Store(tx).counts_by_status().items()}
        requests, promises = pages.incidents(tx, "requests", 1).total, pages.promises(tx, "open", 1).total
    kinds = [(severity, how) for severity in ("critical", "warning") for how in ("open", "acknowledged", "snoozed")]
    audited = state.audited_at.timestamp() if state.audited_at else 0
    gauge("build_info", "The version.", ["version"], {(__version__,): 1})
    gauge("hypotheses", "Hypotheses by standing.", ["standing"], {(k,): n for k, n in state.standings.items()})
    gauge("incidents", "Incidents that last.", ["severity", "state"], {kind: live.get(kind, 0) for kind in kinds})
    gauge("requests", "Requests that wait for an operator.", [], {(): requests or 0})
    gauge("promises_open", "Promises not yet kept or broken.", [], {(): promises or 0})
    gauge("runs", "Kernel runs by status.", ["status"], runs)
    gauge("last_audit_timestamp_seconds", "When the last audit ended; 0 if none has.", [], {(): audited})
    gauge("delivery_problems", "Reasons why alerts are not arriving.", [], {(): len(state.delivery_problems)})

    class Claims:
        def collect(self) -> list[CounterMetricFamily]:
            counter = CounterMetricFamily("leadline_claims", "Claims by first verdict.", labels=["agent", "verdict"])
            for agent, verdict, count in claims:
                counter.add_metric([agent, str(verdict)], count)
            return [counter]

    registry.register(Claims())
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4; charset=utf-8")
