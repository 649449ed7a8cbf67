"""The FastAPI application. Every error is `{"error": text}`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from leadline import __version__
from leadline.auditor.model import Json
from leadline.bridges.errors import LeadlineError, NotFoundError
from leadline.bridges.secrets import mask
from leadline.bridges.text import one_line
from leadline.plugin.app import App
from leadline.plugin.service.attachment import Attachment
from leadline.plugin.service.auth import Gate, Tokens
from leadline.plugin.service.routes import agent_routes, link_routes, operator_routes


def create_api(app: App, attachment: Attachment, tokens: Tokens) -> FastAPI:
    api = FastAPI(title="Leadline", version=__version__, openapi_url="/v1/openapi.json", docs_url=None, redoc_url=None)
    api.add_middleware(Gate, tokens=tokens)
    for kind in (LeadlineError, HTTPException, RequestValidationError, Exception):
        api.add_exception_handler(kind, _error_response)
    for router in (agent_routes(app, attachment), operator_routes(app), link_routes(app, attachment)):
        api.include_router(router, prefix="/v1")

    @api.get("/healthz")
    async def healthz() -> Json:
        return {"ok": True}

    return api


async def _error_response(_request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, LeadlineError):
        status, text = 404 if isinstance(error, NotFoundError) else 400, str(error)
    elif isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status = 400
        text = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
    else:
        status, text = 500, f"Leadline failed with {type(error).__name__}. Its log has the details."
    return JSONResponse({"error": one_line(mask(text), 2000)}, status)
