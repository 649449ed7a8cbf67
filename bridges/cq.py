"""A client for cq, Mozilla.ai's store of shared agent knowledge. It has no default address."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import httpx

from leadline.bridges.base import secrets
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, json_or_none
from leadline.bridges.base.text import one_line
from leadline.bridges.http.guard import is_loopback

TIMEOUT_SECONDS = 15.0
MAX_REPLY_BYTES = 4 * 1024 * 1024
MAX_PAGES = 5
PAGE_SIZE = 250
"""cq's own server has no pages: it sends this many units, the most trusted first."""


class CqError(LeadlineError):
    def __init__(self, message: str, status: int = 0, *, may_have_arrived: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.may_have_arrived = may_have_arrived
        """If true, do not resend unless the user asks: cq stores a proposal as often as it is sent."""


def safe_address(url: str) -> httpx.URL:
    """Parses `url`, and refuses it unless a key can safely be sent there: over TLS, or to this machine."""
    try:
        address = httpx.URL(url.strip())
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.userinfo or address.query:
        raise LeadlineError("cq's address should look like https://host, with no password or query in it.")
    if address.scheme == "http" and not is_loopback(address.host):
        raise LeadlineError(f"{address.host} would get the API key in plain text; use https://, or a loopback address.")
    return address


class Client:
    def __init__(self, url: str, api_key: str | None, timeout: float = TIMEOUT_SECONDS) -> None:
        self._address, self._key, self._timeout = safe_address(url), api_key, timeout
        self._name = f"cq at {self._address.netloc.decode()}"
        secrets.remember(api_key)
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise LeadlineError("The cq API key holds characters that no key has; log in again.")

    def query(self, domains: Sequence[str]) -> list[Json]:
        """Returns the knowledge units that are in any of the domains."""
        units: list[Json] = []
        cursors: list[str] = []
        for _ in range(MAX_PAGES):
            wanted = {"domains": list(domains), "limit": PAGE_SIZE} | ({"cursor": cursors[-1]} if cursors else {})
            page = self._get_with_retry(f"{self._api_root}/knowledge", params=wanted, headers=self._authorization)
            if not isinstance(page, dict) or not isinstance(page.get("data"), list):
                raise CqError(f"{self._name} did not answer with a list of knowledge units; check its address.")
            units += [unit for unit in page["data"] if isinstance(unit, dict)]
            if not isinstance(cursor := page.get("next_cursor"), str) or cursor in ("", *cursors):
                break
            cursors.append(cursor)
        return units

    def propose(self, proposal: Json) -> tuple[int, str | None]:
        """Sends the proposal, and never retries. Returns the HTTP status and the id that cq gave it."""
        status, reply = self._call("POST", f"{self._api_root}/knowledge", json=proposal, headers=self._authorization)
        if not isinstance(reply, dict):
            raise CqError(f"{self._name} answered HTTP {status}, but not as cq does.", status, may_have_arrived=True)
        name = (reply["data"] if isinstance(reply.get("data"), dict) else reply).get("id")
        return status, one_line(name, 100) if isinstance(name, str) else None

    @property
    def _authorization(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self._key}"} if self._key else {}

    @cached_property
    def _api_root(self) -> str:
        """Returns the root of the API, which a server may announce in a well-known file."""
        root = str(self._address).rstrip("/").removesuffix("/api/v1")
        try:
            node = self._get_with_retry(f"{root}/.well-known/cq-node.json")
        except CqError as error:
            if not error.status:
                raise
            node = None
        if not isinstance(node, dict) or not isinstance(node.get("api_base_url"), str):
            return f"{root}/api/v1"
        named, own = safe_address(node["api_base_url"]), self._address.host
        if named.host != own and not named.host.endswith(f".{own}"):
            raise CqError(
                f"{self._name} says that its API is on {named.host}; to trust that host, log in with its URL."
            )
        return str(named).rstrip("/")

    def _get_with_retry(self, url: str, **request: Any) -> Any:
        try:
            return self._call("GET", url, **request)[1]
        except CqError as error:
            if error.status not in (502, 503, 504):
                raise
        return self._call("GET", url, **request)[1]

    def _call(self, method: str, url: str, **request: Any) -> tuple[int, Any]:
        deadline, body, is_write = time.monotonic() + self._timeout, bytearray(), method == "POST"
        try:
            # A proxy from the environment would carry a request for loopback, and its key, off this machine.
            with (
                httpx.Client(timeout=self._timeout, trust_env=not is_loopback(self._address.host)) as client,
                client.stream(method, url, **request) as response,
            ):
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise CqError(
                            f"{self._name} sent a reply too large or too slow to read.", may_have_arrived=is_write
                        )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise CqError(f"{self._name} cannot be reached ({type(error).__name__}).") from None
        except httpx.HTTPError as error:
            raise CqError(f"{self._name} did not answer ({type(error).__name__}).", may_have_arrived=is_write) from None
        reply = json_or_none(body)
        if not response.is_success:
            raise self._refusal(response.status_code, reply, is_write)
        return response.status_code, reply

    def _refusal(self, status: int, reply: Any, is_write: bool) -> CqError:
        detail = reply.get("detail", "") if isinstance(reply, dict) else ""
        if isinstance(detail, list):
            detail = "; ".join(str(item.get("msg", item) if isinstance(item, dict) else item) for item in detail)
        said = f": {one_line(secrets.mask(str(detail)), 300)}" if detail else ""
        advice = " Log in again with a valid API key." if status in (401, 403) else ""
        advice += " Redirects are not followed; log in with the final address." if 300 <= status < 400 else ""
        return CqError(
            f"{self._name} answered HTTP {status}{said}.{advice}", status, may_have_arrived=is_write and status >= 500
        )
