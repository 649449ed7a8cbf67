"""The tokens that identify a caller. The agent token records and reads; only the operator token can decide."""

import secrets
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import decode, write_atomically
from leadline.bridges.base.secrets import remember
from leadline.plugin.app.app import App

MAX_BODY_BYTES = 4 * 1024 * 1024


class Role(StrEnum):
    AGENT = "agent"
    OPERATOR = "operator"


def new_token() -> str:
    token = secrets.token_urlsafe(32)
    remember(token)
    return token


def lasting_token(home: Path, role: Role, configured: str | None) -> str:
    """Returns the token from the config, or else the one in the home, which is made on first use."""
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

    @classmethod
    def of(cls, app: App, agent: tuple[str, ...] = (), operator: tuple[str, ...] = ()) -> "Tokens":
        """Returns these tokens together with the home's lasting ones."""
        agent += (lasting_token(app.home, Role.AGENT, app.config.agent_token),)
        return cls(agent, (*operator, lasting_token(app.home, Role.OPERATOR, app.config.operator_token)))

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


async def _is_operator(request: Request) -> bool:
    return request.state.role is Role.OPERATOR


IsOperator = Annotated[bool, Depends(_is_operator)]


async def require_operator(is_operator: IsOperator) -> None:
    if not is_operator:
        raise HTTPException(403, "This needs operatorToken. The agent token can only record and read.")
