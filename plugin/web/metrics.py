"""`/metrics`, read from the ledger at each scrape, so that counters survive a restart."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from leadline import __version__
from leadline.plugin.operations import health, lists
from leadline.plugin.web.portal.site import TheSite

router = APIRouter()

_CLAIMS = """SELECT agent, json_extract(data, '$.verdict'), count(*) FROM history
    WHERE kind IN ('verdict', 'claim') AND json_valid(data) AND json_extract(data, '$.first')
    AND coalesce(json_extract(data, '$.role'), 'action') = 'action' GROUP BY 1, 2"""
_INCIDENTS = """SELECT json_extract(doc, '$.severity'), coalesce(json_extract(doc, '$.state'), 'open'), count(*)
    FROM incidents WHERE live = 1 AND json_valid(doc) GROUP BY 1, 2"""


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(site: TheSite) -> Response:
    """Prometheus's text format."""
    from prometheus_client import CollectorRegistry, Gauge, generate_latest
    from prometheus_client.core import CounterMetricFamily

    state, registry = health.health(site), CollectorRegistry()

    def gauge(name: str, about: str, labels: list[str], values: Mapping[Any, float]) -> None:
        made = Gauge(f"leadline_{name}", about, labels, registry=registry)
        for key, value in values.items():
            (made.labels(*key) if labels else made).set(value)

    with site.app.ledger.read() as tx:
        claims = site.reused("claims", tx.history.head, lambda: tx.db.execute(_CLAIMS).fetchall())
        live = {(severity, how): count for severity, how, count in tx.db.execute(_INCIDENTS)}
        runs = {(status,): count for status, count in tx.db.execute("SELECT status, count(*) FROM runs GROUP BY 1")}
        requests, promises = lists.incidents(tx, "requests", 1).total, lists.promises(tx, "open", 1).total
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
