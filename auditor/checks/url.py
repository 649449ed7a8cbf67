"""Checks `url` evidence: an address answers as claimed."""

import html
import re
import time
from urllib.parse import urlsplit

from pydantic import Field

from leadline.auditor.checks.base import Check, CheckBatch
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, contradicted, unverified, verified
from leadline.bridges.base import expectation
from leadline.bridges.base.expectation import Presence
from leadline.bridges.http.acting_addresses import acts_on_get
from leadline.bridges.http.fetch import FetchedPage, Fetcher, FetchError
from leadline.bridges.http.guard import is_loopback

_RETRY_PAUSE_SECONDS = 0.5
_NEEDS_CREDENTIALS = (401, 403, 407)
_REASONS = {404: Reason.HTTP_NOT_FOUND, 405: Reason.HTTP_METHOD_NOT_ALLOWED}
_BARE_HOST = re.compile(r"(localhost|[\w-]+(?:\.[\w-]+)+)(:\d+)?(?:[/?].*)?")
_SIGN_IN_ADDRESS = re.compile(
    r"(?:^|[/._-])(?:log[_-]?[io]n|sign[_-]?[io]n|sso|saml2?|oauth2?|authorize|authenticate|sessions?/new)(?:$|[/.])"
    r"|/auth/?$|^(?:auth|accounts)\.",
    re.I,
)
_PASSWORD_FIELD = re.compile(r"<input\b[^<>]{0,500}\btype\s{0,3}=\s{0,3}[\"']?password", re.I)
_TITLE = re.compile(r"<(?:title|h1)\b[^<>]{0,200}>([^<]{0,200})", re.I)
_SIGN_IN_TITLE = re.compile(r"^\s*(?:please\s+)?(?:log|sign)[ -]?in\b|[|–—-]\s*(?:log|sign)[ -]?in\s*$", re.I)
_MISSING_TITLE = re.compile(r"^\s*(?:error\W{0,3})?404\b|^\s*(?:page |site )?not found\b", re.I)
_REFRESH = re.compile(r"http-equiv=[\"']?refresh[^<>]{0,100}url=([^\"'<>?]{1,300})", re.I)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|code|small|su[bp]|mark)\b[^<>]{0,2000}>|<!-- ?-->", re.I)
_TAG = re.compile(r"<[^<>]{0,2000}>")


class UrlEvidence(Evidence):
    status: int | None = Field(None, ge=100, le=599)


def pin(evidence: UrlEvidence, origin: Origin, batch: CheckBatch) -> UrlEvidence:
    address = evidence.value.strip("<>`'\" ")
    if bare := _BARE_HOST.fullmatch(address):
        address = f"{'http' if bare[2] or is_loopback(bare[1]) else 'https'}://{address}"
    return evidence.model_copy(update={"value": address})


def run(evidence: UrlEvidence, origin: Origin, batch: CheckBatch) -> Outcome:
    if not evidence.value.lower().startswith(("http://", "https://")):
        return unverified("only http and https addresses are checked")
    if acts_on_get(evidence.value):
        return unverified("the address was not fetched, since that would set something off; give one that only reads")
    settings = batch.environment.urls
    fetcher = batch.shared("fetcher", lambda: Fetcher(allow_private=settings.allow_private))
    timeout = min(evidence.timeout_seconds or settings.timeout_seconds, 300)
    outcome, worth_retrying = _attempt(evidence, fetcher, timeout)
    if worth_retrying:
        time.sleep(_RETRY_PAUSE_SECONDS)
        outcome, _ = _attempt(evidence, fetcher, timeout)
    if outcome.is_contradicted and origin.files_elsewhere and is_loopback(urlsplit(evidence.value).hostname or ""):
        return unverified(f"{outcome.observed}, but the agent's localhost is not Leadline's")
    return outcome


def _attempt(evidence: UrlEvidence, fetcher: Fetcher, timeout: float) -> tuple[Outcome, bool]:
    try:
        page = fetcher.get(evidence.value, timeout=timeout, stop_at=evidence.status)
    except FetchError as error:
        outcome = contradicted(_wanted(evidence), str(error)) if error.is_servers_fault else unverified(str(error))
        return outcome, error.may_retry
    outcome = _judge(evidence, page)
    return outcome, outcome.is_contradicted or page.status == 429 != evidence.status


def _wanted(evidence: UrlEvidence) -> str:
    return f"HTTP {evidence.status or '2xx'}" + (f' with "{evidence.expect}"' if evidence.expect else "")


def _judge(evidence: UrlEvidence, page: FetchedPage) -> Outcome:
    seen = f"HTTP {page.status}" + (f" at {page.url.copy_with(query=None, userinfo=b'')}" if page.redirected else "")
    text = page.text
    found = _presence(evidence.expect, text) if evidence.expect else Presence.ABSENT
    shows_expected = found is Presence.WHOLE
    if _is_sign_in(evidence, page, text, shows_expected):
        return unverified(f"{seen} is a sign-in page, so the page itself was not seen")
    if not (page.status == evidence.status if evidence.status else 200 <= page.status < 300):
        if page.status in _NEEDS_CREDENTIALS:
            return unverified(f"{seen}: it needs credentials that Leadline does not have")
        if page.status == 429:
            return unverified(f"{seen}: rate limited")
        return contradicted(_wanted(evidence), seen, _REASONS.get(page.status, Reason.HTTP_WRONG_ANSWER))
    if shows_expected:
        return verified(f'{seen} with "{evidence.expect}"')
    if not evidence.expect:
        if page.status == 200 and any(_MISSING_TITLE.search(title) for title in _titles(text)):
            return unverified(f'{seen}, but the page says that it was not found; send "expect" with text that it shows')
        if _fell_back_to_home(evidence, page):
            return unverified(f'{seen}: it led to the home page, as a missing page may; send "expect" with its text')
        return verified(seen)
    if found is Presence.DOUBTFUL:
        return unverified(expectation.why_doubtful(evidence.expect, "the page"))
    if not page.complete:
        return unverified(f'{seen}, but "{evidence.expect}" is not in the part of the body that could be read')
    if re.fullmatch(rf"(?:HTTP\s*)?{page.status}(?:\s*OK)?", evidence.expect, re.I):
        return unverified(f'{seen}, but "expect" is text in the body; send "status": {page.status} for a status')
    return contradicted(_wanted(evidence), f"{seen} without that text", Reason.HTTP_WRONG_ANSWER)


def _presence(expected: str, text: str) -> Presence:
    """Looks for the text as it was sent, and as a browser shows it."""
    if (found := expectation.presence(expected, text)) is Presence.WHOLE:
        return found
    shown = _TAG.sub(" ", _INLINE_TAG.sub("", text))
    return max(found, *(expectation.presence(expected, html.unescape(form)) for form in (text, shown)))


def _fell_back_to_home(evidence: UrlEvidence, page: FetchedPage) -> bool:
    asked = urlsplit(evidence.value).path.strip("/")
    return page.redirected and page.url.path == "/" and bool(asked) and not asked.startswith("index.")


def _titles(text: str) -> list[str]:
    return _TITLE.findall(text[:200_000])[:2]


def _is_sign_in(evidence: UrlEvidence, page: FetchedPage, text: str, shows_expected: bool) -> bool:
    asked = urlsplit(evidence.value)
    if _names_sign_in(asked.hostname or "", asked.path) or not 200 <= page.status < 300:
        return False
    if page.redirected and _names_sign_in(page.url.host, page.url.path):
        return True
    if (refresh := _REFRESH.search(text[:200_000])) and _names_sign_in("", refresh[1]):
        return True
    titled = any(_SIGN_IN_TITLE.search(title) for title in _titles(text))
    has_form = bool(_PASSWORD_FIELD.search(text))
    # A page that shows the expected text may well have a sign-in box in a corner.
    return has_form and titled if shows_expected else has_form or titled


def _names_sign_in(host: str, path: str) -> bool:
    return bool(_SIGN_IN_ADDRESS.search(host) or _SIGN_IN_ADDRESS.search(path))


CHECK = Check(UrlEvidence, pin, run)
