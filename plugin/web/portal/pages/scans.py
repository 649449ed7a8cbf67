"""The pages for scans of past conversations."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.scan import kept
from leadline.plugin.web.portal.visit import Posting, Reading

router = APIRouter(prefix="/scans")
PERIODS = {"30d": "The last 30 days", "7d": "The last 7 days", "90d": "The last 90 days", "all": "All history"}
# A report has its styles inline, and no script.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


@router.get("")
def listed(visit: Reading) -> Response:
    return visit.render("scans", scans=kept.latest(visit.site.app.home), periods=PERIODS, scan=visit.site.scan)


@router.post("")
def start(visit: Posting) -> Response:
    def work() -> str:
        site, since = visit.site, visit.field("since") or "30d"
        if since not in PERIODS:
            raise LeadlineError(f"Choose one of {', '.join(PERIODS)}.")
        paths = [site.demo / "history"] if site.demo else []
        has_ended = site.scan.start(lambda: kept.scan_apart(site.app.home, since, paths))
        if has_ended and site.scan.problem:
            raise LeadlineError(site.scan.problem)
        return "The scan has finished." if has_ended else "The scan goes on. Its report will show here."

    return visit.act(work)


@router.get("/{name}")
def report(visit: Reading, name: str) -> Response:
    back = Markup(' · <a href="{}">Back to the portal</a>').format(visit.href("/scans"))
    page = kept.page_of(visit.site.app.home, name).replace("<!-- back -->", back, 1)
    return HTMLResponse(page, headers={"content-security-policy": _REPORT_POLICY})
