"""The JSON API for the auditor's records and the operator's decisions."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Depends
from pydantic import Field

from leadline.auditor.decisions import find_incident
from leadline.auditor.incidents import wording
from leadline.auditor.ledger import pages
from leadline.auditor.ledger.pages import ListPage
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Promise, Reply
from leadline.auditor.reports import hypothesis_json, trends
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.secrets import mask, mask_all
from leadline.plugin.operations import actions, queries
from leadline.plugin.operations.request_body import RequestBody
from leadline.plugin.web.auth import require_operator
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal.site import CurrentSite

T = TypeVar("T")
router = APIRouter(prefix="/v1")
_OPERATOR = [Depends(require_operator)]


class Listed(RequestBody):
    items: list[Json]
    page: int
    has_more: bool
    total: int | None = Field(description="Null where it is not counted.")


class Grounds(RequestBody):
    reason: str = Field("", max_length=4000, description='For "snooze", how long, such as "8h".')


class Decided(RequestBody):
    text: str


class SignInLink(RequestBody):
    path: str = Field(description="It signs one browser in, within ten minutes.")


def listed(page: ListPage[T], view: Callable[[T], Json]) -> Listed:
    items = mask_all(list(map(view, page.items)))
    return Listed(items=items, page=page.number, has_more=page.has_more, total=page.total)


def _incident(incident: Incident) -> Json:
    return wording.summary(incident) | {"isRequest": incident.request is not None}


@router.post("/sign-in-links", dependencies=_OPERATOR)
def make_sign_in_link(site: CurrentSite) -> SignInLink:
    """Makes a sign-in link for `leadline web`. Operator only."""
    return SignInLink(path=site.sessions.link())


@router.get("/overview")
def overview(site: CurrentSite) -> Json:
    """Counts hypotheses by standing and waiting incidents, and tells whether audits and alerts work."""
    state = site.queries.health()
    return {
        "standings": state.standings,
        "waiting": site.queries.count_waiting(),
        "lastAudit": state.audited_at and stamp(state.audited_at),
        "auditIsLate": state.audit_is_late,
        "deliveryProblems": mask_all(state.delivery_problems),
    }


@router.get("/trends")
def agent_trends(site: CurrentSite, window: str = "7d") -> Json:
    """Returns each agent's verified and contradicted work by day."""
    return site.queries.agent_trends(trends.read_window(window))


@router.get("/hypotheses")
def list_hypotheses(
    site: CurrentSite,
    q: Words = "",
    standing: queries.GroupName = "",
    status: queries.StatusName = "",
    agent: Words = "",
    page: PageNumber = 1,
) -> Listed:
    """Lists hypotheses, worst first."""

    def view(row: queries.HypothesisRow) -> Json:
        findings = [finding.to_json() for finding in row.findings]
        more = {"agent": row.hypothesis.agent, "standing": row.standing, "findings": findings}
        return hypothesis_json.row_json(row.hypothesis, row.findings) | more

    return listed(site.queries.hypotheses(page, search=q, group=standing, status=status, agent=agent), view)


@router.get("/hypotheses/{name}")
def get_hypothesis(site: CurrentSite, name: str) -> Json:
    """Returns what `leadline hypothesis get` prints."""
    return dict(mask_all(hypothesis_json.get(site.app.auditor, name)))


@router.get("/hypotheses/{name}/history")
def get_history(site: CurrentSite, name: str, page: PageNumber = 1) -> Listed:
    """Lists a hypothesis's history, oldest first."""
    return listed(ListPage.cut(hypothesis_json.history(site.app.auditor, name), page), dict)


@router.post("/hypotheses/{name}/{action}", dependencies=_OPERATOR)
def decide_hypothesis(
    site: CurrentSite, name: str, action: actions.HypothesisAction, why: Grounds | None = None
) -> Decided:
    """Operator only. A decision is announced in chat."""
    return Decided(text=mask(actions.on_hypothesis(site.app, name, action, why.reason if why else "")))


@router.get("/incidents")
def list_incidents(site: CurrentSite, view: pages.IncidentView = "open", page: PageNumber = 1) -> Listed:
    """Lists incidents. `waiting` leaves out those that were acknowledged or snoozed."""
    with site.app.ledger.read() as tx:
        return listed(pages.incidents(tx, view, page), _incident)


@router.get("/incidents/{number}")
def get_incident(site: CurrentSite, number: str) -> Json:
    with site.app.ledger.read() as tx:
        return dict(mask_all(_incident(find_incident(tx, number))))


@router.post("/incidents/{number}/{action}", dependencies=_OPERATOR)
def decide_incident(
    site: CurrentSite, number: str, action: actions.IncidentAction, why: Grounds | None = None
) -> Decided:
    """Operator only. A decision is announced in chat."""
    return Decided(text=mask(actions.on_incident(site.app, number, action, why.reason if why else "")))


@router.get("/claims")
def list_claims(site: CurrentSite, view: pages.ReplyView = "all", page: PageNumber = 1) -> Listed:
    """Lists the replies that made claims, newest first."""
    with site.app.ledger.read() as tx:
        return listed(pages.replies(tx, view, page), Reply.public_json)


@router.post("/claims/{number}/false-alarm", dependencies=_OPERATOR)
def mark_false_alarm(site: CurrentSite, number: str) -> Decided:
    """Records that a reply was true after all. Operator only."""
    return Decided(text=actions.decisions_of(site.app).false_alarm(number))


@router.get("/promises")
def list_promises(site: CurrentSite, view: pages.PromiseView = "all", page: PageNumber = 1) -> Listed:
    with site.app.ledger.read() as tx:
        return listed(pages.promises(tx, view, page), Promise.public_json)
