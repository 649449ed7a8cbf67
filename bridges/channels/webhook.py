"""Posts messages as JSON, signed as the Standard Webhooks specification describes."""

import asyncio
import base64
import contextlib
import hashlib
import hmac
import json
import re
import uuid
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
from pydantic_core import to_jsonable_python

from leadline.bridges.base import secrets
from leadline.bridges.base.clock import Clock, stamp, system_clock
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.channels.channel import DeliveryError, Message
from leadline.bridges.http.unlogged import unlogged

SCHEMA_VERSION = 1
CALL_SECONDS = 20.0
_LONGEST_PAUSE_SECONDS = 24 * 3600.0
_SECRET_PREFIX = "whsec_"
# No full stop: it separates the signed fields.
_FIT_FOR_HEADER = re.compile(r"[A-Za-z0-9_:-]{1,128}")


def _address(url: str) -> httpx.URL:
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        address = httpx.URL(url.strip())
        if address.scheme in ("http", "https") and address.host:
            return address
    raise LeadlineError("The webhook's URL must be a whole address that starts with https:// or http://.")


def _signing_key(secret: str) -> bytes:
    """Decodes a secret in the specification's form, `whsec_` and base64. Any other text is itself the key."""
    key = secret.encode()
    if secret.startswith(_SECRET_PREFIX):
        encoded = secret.removeprefix(_SECRET_PREFIX).rstrip("=")
        try:
            key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except ValueError:
            raise LeadlineError(f"The webhook's secret must be base64 after {_SECRET_PREFIX}.") from None
    if not key:
        raise LeadlineError("The webhook's secret is empty; set it to the one that the receiver checks.")
    return key


def _webhook_id(message: Message) -> str:
    if _FIT_FOR_HEADER.fullmatch(message.id):
        return message.id
    return hashlib.sha256(message.id.encode()).hexdigest()[:32] if message.id else uuid.uuid4().hex


def _retry_seconds(retry_after: str, now: datetime) -> float | None:
    """Returns the seconds to wait, from a Retry-After header that holds seconds or a date."""
    try:
        if re.fullmatch(r"\d+(\.\d+)?", retry_after):
            seconds = float(retry_after)
        else:
            moment = parsedate_to_datetime(retry_after)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), _LONGEST_PAUSE_SECONDS)


class WebhookChannel:
    """Posts to a webhook. Errors name only the host, since the rest of the URL is often a password."""

    def __init__(self, url: str, secret: str, clock: Clock = system_clock) -> None:
        self._url, self._signing_key, self._clock = _address(url), _signing_key(secret.strip()), clock
        self._name = f"The webhook at {self._url.netloc.decode()}"
        secrets.remember(secret.strip())

    def send(self, message: Message) -> None:
        now, webhook_id = self._clock(), _webhook_id(message)
        document = {
            "schemaVersion": SCHEMA_VERSION,
            "id": message.id or webhook_id,
            "kind": message.kind,
            "text": message.text,
            "details": to_jsonable_python(dict(message.details), inf_nan_mode="null", fallback=str),
            "timestamp": stamp(now),
        }
        body, seconds = json.dumps(document).encode(), str(int(now.timestamp()))
        signature = hmac.digest(self._signing_key, f"{webhook_id}.{seconds}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "user-agent": "Leadline",
            "webhook-id": webhook_id,
            "webhook-timestamp": seconds,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        # Asynchronous so that one deadline covers the call. httpx's own timeouts restart with every byte.
        if failure := asyncio.run(self._post(body, headers)):
            raise failure

    async def _post(self, body: bytes, headers: dict[str, str]) -> DeliveryError | None:
        """Returns a failure instead of raising it, so that it has no cause or context that holds the URL."""
        try:
            with unlogged():
                async with (
                    asyncio.timeout(CALL_SECONDS),
                    httpx.AsyncClient(timeout=None, follow_redirects=False) as client,
                    client.stream("POST", self._url, content=body, headers=headers) as response,
                ):
                    return None if response.is_success else self._refusal(response)
        except TimeoutError:
            return DeliveryError(f"{self._name} did not answer within {CALL_SECONDS:g} s.")
        except Exception as error:
            return DeliveryError(f"{self._name} cannot be reached ({type(error).__name__}).")

    def _refusal(self, response: httpx.Response) -> DeliveryError:
        status = response.status_code
        reason = f"{self._name} answered HTTP {status}."
        if response.is_redirect:
            return DeliveryError(f"{reason} Redirects are not followed; set the final address.", permanent=True)
        if response.is_client_error and status not in (408, 429):
            return DeliveryError(f"{reason} Check its URL and secret.", permanent=True)
        return DeliveryError(reason, retry_after=_retry_seconds(response.headers.get("retry-after", ""), self._clock()))
