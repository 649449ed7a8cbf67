"""The file in which a running service records its address for the shim and the command line."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from leadline.bridges.base.document import Document
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json, write_json

PROTOCOL = 1
"""Changes only when a shim and a service of different versions can no longer work together."""


class Address(Document):
    """A service's URL and tokens. The tokens end with the process, so a leftover file gives nothing away."""

    version: Literal[1] = 1
    url: str
    pid: int | None = None
    agent_token: str
    operator_token: str | None = None

    @classmethod
    def read(cls, home: Path) -> "Address | None":
        try:
            return cls.model_validate(read_json(address_path(home)))
        except (LeadlineError, ValidationError):
            return None

    def write(self, home: Path) -> None:
        write_json(address_path(home), self.to_json())

    def ask(self, method: str, path: str, timeout: float = 10) -> Any:
        import httpx

        headers = {"authorization": f"Bearer {self.operator_token or self.agent_token}"}
        try:
            response = httpx.request(method, self.url + path, headers=headers, timeout=timeout, trust_env=False)
            reply = response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise LeadlineError(f"The service at {self.url} does not answer: {error}") from None
        if not response.is_success:
            reason = reply.get("error") if isinstance(reply, dict) else None
            raise LeadlineError(reason or f"{self.url} answered {response.status_code}; it may not be Leadline.")
        return reply


def address_path(home: Path) -> Path:
    return home / "service.json"
