"""The page on which the operator declares what their own tools and scripts do."""

from collections import Counter

from fastapi import APIRouter, Response

from leadline.plugin.operations import declarations
from leadline.plugin.operations.actions import decisions_of
from leadline.plugin.web.portal.visit import Posting, Reading

router = APIRouter(prefix="/effects")
_DAYS, _MOST_SUGGESTED = 30, 20


@router.get("")
def listed(visit: Reading) -> Response:
    declared = visit.site.app.config.gate.effects
    rested = sum((one.undeclared for one in visit.site.queries.coverage(_DAYS)), Counter[tuple[str, str]]())
    unknown = [(tool, act, times) for (tool, act), times in rested.most_common() if tool not in declared]
    return visit.render("effects", declared=declared, unknown=unknown[:_MOST_SUGGESTED], days=_DAYS)


@router.post("")
def declare(visit: Posting) -> Response:
    app = visit.site.app
    return visit.act(lambda: declarations.declare(app, decisions_of(app), visit.field("tool"), visit.field("effect")))


@router.post("/remove")
def remove(visit: Posting) -> Response:
    app = visit.site.app
    return visit.act(lambda: declarations.withdraw(app, decisions_of(app), visit.field("tool")))
