"""Authenticates every request before its body is read, so that a new route cannot be left open."""

import re
from collections.abc import Callable

from fastapi import HTTPException, Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leadline import __version__
from leadline.bridges.base.text import one_line
from leadline.plugin.web.address import PROTOCOL
from leadline.plugin.web.auth import MAX_BODY_BYTES, Role, Tokens
from leadline.plugin.web.sessions import COOKIE, PASS, SESSION, SIGN_IN, Sessions

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    # Under no-referrer, a form's Origin would be "null".
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
# Any port, so that an SSH tunnel works.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?", re.I)
_NO_TOKEN = (
    "The token is missing or wrong. Send agentToken or operatorToken as `Authorization: Bearer`, "
    "or run `leadline web` to sign a browser in."
)


class AuthMiddleware:
    def __init__(
        self, app: ASGIApp, tokens: Tokens, sessions: Sessions, refuse: Callable[[Request, Exception], Response]
    ) -> None:
        self._app, self._tokens, self._sessions, self._refuse = app, tokens, sessions, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, answer = Request(scope), self._app
        request.state.role = request.state.session = None
        try:
            _check_place(request.headers)
            if scope["path"] != "/healthz" and not scope["path"].startswith(("/static/", SIGN_IN)):
                request.state.role = self._admit(request)
                _check_form(request.headers)
        except HTTPException as refusal:
            answer = self._refuse(request, refusal)
        await answer(scope, receive, send_hardened)

    def _admit(self, request: Request) -> Role:
        """Returns the caller's role, or raises. It rewrites a session's or a pass's path to the route behind it."""
        scope, is_reading = request.scope, request.method == "GET"
        if scope["path"].startswith(SESSION):
            name, _, rest = scope["path"].removeprefix(SESSION).partition("/")
            # Another port can set a cookie of the same name, and must not sign the operator out by it.
            offered = re.findall(rf"(?:^|; ?){COOKIE}=(\w+)", request.headers.get("cookie", ""))
            if session := next(filter(None, (self._sessions.find(name, cookie) for cookie in offered)), None):
                if not is_reading and ("origin" not in request.headers or rest.startswith("v1/")):
                    raise HTTPException(403, "A browser's session changes things only through the portal's forms.")
                scope["path"], request.state.session = f"/{rest}", session
                return Role.OPERATOR
        elif scope["path"].startswith(PASS):
            if is_reading and (address := self._sessions.passed(scope["path"].removeprefix(PASS))):
                scope["path"], _, query = address.partition("?")
                scope["query_string"] = query.encode()
                return Role.OPERATOR
        elif role := self._tokens.role_of(request.headers.get("authorization", "")):
            return role
        raise HTTPException(401, _NO_TOKEN)


def _check_place(headers: Headers) -> None:
    if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
        raise HTTPException(403, "Leadline answers only as 127.0.0.1 or localhost.")
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
        raise HTTPException(403, "The request came from another site's page.")


def _check_form(headers: Headers) -> None:
    if (spoken := headers.get("leadline-protocol", str(PROTOCOL))) != str(PROTOCOL):
        shim = one_line(f"{headers.get('leadline-shim', 'unknown')} (protocol {spoken})", 60)
        advice = "Run `leadline setup openclaw`, then restart both."
        versions = f"The shim is version {shim} and the service is {__version__} (protocol {PROTOCOL})."
        raise HTTPException(409, f"{versions} {advice}")
    if "transfer-encoding" in headers:
        raise HTTPException(411, "Send the body with a Content-Length.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise HTTPException(413, f"The request is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB.")
