"""The routes that sign a browser in and out."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from leadline.plugin.web.portal.site import CurrentSite
from leadline.plugin.web.portal.visit import Posting
from leadline.plugin.web.sessions import COOKIE, SESSION_LIFE, SIGN_IN

router = APIRouter()


@router.get(SIGN_IN + "{code}")
def sign_in(site: CurrentSite, code: str) -> Response:
    if not (signed := site.sessions.sign_in(code)):
        raise HTTPException(401, "That link has been used, or has expired.")
    session, page = signed
    response = RedirectResponse(session.base + page, 303)
    seconds = int(SESSION_LIFE.total_seconds())
    response.set_cookie(COOKIE, session.cookie, max_age=seconds, path=session.base, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
def sign_out(visit: Posting) -> Response:
    response = RedirectResponse("/", 303)
    if visit.session:
        visit.site.sessions.sign_out(visit.session)
        response.delete_cookie(COOKIE, path=visit.session.base)
    return response
