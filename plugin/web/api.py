"""The FastAPI application. Every error is `{"error": text}`, or a page for a browser."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from leadline import __version__
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line
from leadline.plugin.app.app import App
from leadline.plugin.hosts.openclaw.attachment import Attachment
from leadline.plugin.operations.request_body import RequestBody
from leadline.plugin.web import ledger_routes, metrics, portal, run_routes
from leadline.plugin.web.auth import Tokens
from leadline.plugin.web.auth_middleware import HEADERS, AuthMiddleware
from leadline.plugin.web.portal.pages import context, sign_in
from leadline.plugin.web.portal.pages.of_home import ROUTERS
from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.portal.visit import Visit
from leadline.plugin.web.routes import agent_routes, host_routes, link_routes, operator_routes


class HttpRefusal(RequestBody):
    error: str


def create_api(app: App, attachment: Attachment, tokens: Tokens) -> FastAPI:
    api = create_portal(Site(app, is_service=True), tokens)
    for router in (agent_routes(app, attachment), operator_routes(app), host_routes(app), link_routes(app, attachment)):
        api.include_router(router, prefix="/v1")
    return api


def create_portal(site: Site, tokens: Tokens) -> FastAPI:
    """Builds the application with every route but the shim's."""
    api = FastAPI(
        title="Leadline",
        version=__version__,
        description="Send agentToken or operatorToken as `Authorization: Bearer`. An error is `{error}`.",
        openapi_url="/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": HttpRefusal, "description": "Bad input, a wrong token, or a refusal."}},
    )
    api.state.site = site
    api.add_middleware(AuthMiddleware, tokens=tokens, sessions=site.sessions, refuse=_error_response)
    for kind in (LeadlineError, HTTPException, RequestValidationError, Exception):
        api.add_exception_handler(kind, _error_response)
    api.mount("/static", StaticFiles(directory=Path(portal.__file__).with_name("static")))
    for pages in (sign_in.router, context.router, *(ROUTERS if site.has_home else ())):
        api.include_router(pages, include_in_schema=False)
    if site.has_home:
        for routes in (ledger_routes, run_routes, metrics):
            api.include_router(routes.router)
    else:
        api.include_router(context.alone, include_in_schema=False)

    @api.get("/healthz")
    async def healthz() -> Json:
        return {"ok": True}

    return api


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, LeadlineError):
        status, text = 404 if isinstance(error, NotFoundError) else 400, str(error)
    elif isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status = 400
        text = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
    else:
        status, text = 500, f"Leadline failed with {type(error).__name__}. Its log has the details."
    text = one_line(mask(text), 2000)
    if "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/v1/"):
        response = Visit(request).render("error", status=status, text=text)
    else:
        response = JSONResponse({"error": text})
    response.status_code = status
    # An unexpected error is answered outside the middleware that adds these.
    response.headers.update(HEADERS)
    return response
