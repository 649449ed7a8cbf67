"""Who is calling. The agent token records and reads; only the operator token speaks for a person."""

import secrets
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from leadline import __version__
from leadline.bridges.errors import LeadlineError
from leadline.bridges.files import decode, write_atomically
from leadline.bridges.secrets import remember
from leadline.bridges.text import one_line
from leadline.plugin.service.address import PROTOCOL

MAX_BODY_BYTES = 4 * 1024 * 1024
OPEN_PATHS = ("/healthz",)


class Role(StrEnum):
    AGENT = "agent"
    OPERATOR = "operator"


def new_token() -> str:
    token = secrets.token_urlsafe(32)
    remember(token)
    return token


def lasting_token(home: Path, role: Role, configured: str | None) -> str:
    """The token from the config, or else the one in the home, which is made on first use."""
    path = home / f"{role}.token"
    token = configured or (decode(path.read_bytes()).strip() if path.exists() else "")
    if not token:
        token = new_token()
        write_atomically(path, token + "\n")
    remember(token)
    return token


@dataclass(frozen=True)
class Tokens:
    agent: tuple[str, ...]
    operator: tuple[str, ...]

    def __post_init__(self) -> None:
        if set(self.agent) & set(self.operator):
            raise LeadlineError("agentToken and operatorToken are the same, so an agent could approve. Change one.")

    def role_of(self, authorization: str) -> Role | None:
        scheme, _, offered = authorization.partition(" ")
        for role, tokens in ((Role.OPERATOR, self.operator), (Role.AGENT, self.agent)):
            matches = (secrets.compare_digest(offered.strip().encode(), token.encode()) for token in tokens)
            if scheme.lower() == "bearer" and any(matches):
                return role
        return None


class Gate:
    """Stands before every route, so that a new one cannot be left open, and answers before any body is read."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in OPEN_PATHS:
            headers = Headers(scope=scope)
            role = self._tokens.role_of(headers.get("authorization", ""))
            if refusal := _refusal(role, headers):
                return await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
            scope.setdefault("state", {})["role"] = role
        await self._app(scope, receive, send)


def _refusal(role: Role | None, headers: Headers) -> tuple[int, str] | None:
    if role is None:
        return 401, "The token is missing or wrong. Send agentToken or operatorToken as `Authorization: Bearer`."
    if (spoken := headers.get("leadline-protocol", str(PROTOCOL))) != str(PROTOCOL):
        shim = one_line(f"{headers.get('leadline-shim', 'unknown')} (protocol {spoken})", 60)
        return 409, (
            f"The shim is version {shim} and the service is {__version__} (protocol {PROTOCOL}). "
            "Run `leadline setup openclaw`, then restart both."
        )
    if "transfer-encoding" in headers:
        return 411, "Send the body with a Content-Length."
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return 413, f"The request is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB."
    return None


async def _is_operator(request: Request) -> bool:
    return request.state.role is Role.OPERATOR


IsOperator = Annotated[bool, Depends(_is_operator)]


async def require_operator(is_operator: IsOperator) -> None:
    if not is_operator:
        raise HTTPException(403, "This needs operatorToken. The agent token can only record and read.")
