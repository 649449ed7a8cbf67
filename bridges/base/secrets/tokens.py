"""Finds secrets that their own shape gives away: providers' tokens, private keys and card numbers."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from leadline.bridges.base.secrets.values import Span, is_words

_LONG_WORD = re.compile(r"(?<![\w.+/=:-])[\w.+/=:%-]{20,}+", re.A)
_INSIDE = re.compile(r"(?<=[A-Za-z\d+/])")
# Hashes, and paths with no long part, are most of the long words that there are.
_PLAIN_WORD = re.compile(r"[0-9a-f]++|(?:[\w.:-]{0,15}+/)++[\w.-]{0,15}", re.A)
_LONGEST_TOKEN = 8000
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[\w\s+/=:,.\\]|-(?!-)){0,8000}+"
    r"(?:-----END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"
)
# The providers that the library lacks, or knows only at one length.
_PREFIXED = re.compile(
    r"(?<![0-9])[0-9]{6,12}(?::|%3A)(?![0-9a-f]{30})[\w-]{30,60}"
    r"|(?<![A-Za-z0-9])(?:(?:sk|xai|pplx|gl(?:pat|rt|dt|ptt)|xox[abeprs]|xapp|tskey|GOCSPX|PMAK|pypi|nvapi|tvly|xkeysib"
    r"|AGE-SECRET-KEY)-(?=[\w-]{0,200}[0-9])"
    r"|(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|gsk|hf|npm|r8|do[opr]_v1|shp(?:at|ss|ca)|whsec|lin_api|ntn|dckr_pat"
    r"|sntry[su]|figd|sbp|sb_secret|nfp|gl(?:sa|c)|pscale_(?:pw|tkn))_|(?:ya29|hv[sb]|dp\.(?:st|pt|ct))\.|ATATT|1//0"
    r"|AIza|dapi(?=[0-9a-f]{32})|key-(?=[0-9a-f]{32}))(?P<body>[\w-]{10,2000}(?:\.[\w-]{10,2000}){0,3}={0,2})",
    re.A,
)
_DETECTORS = {
    "artifactory": "ArtifactoryDetector",
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "twilio": "TwilioKeyDetector",
}
# Importing the library takes 0.4 s, which a text with only hashes and paths should not cost.
_WORTH_THE_LIBRARY = re.compile(r"[A-Z][A-Za-z\d_+-]{15}|[0-9a-z]{32}-us\d|sq0csp|eyJ|SG\.")
_CHECKSUM = re.compile(r"sha\d{1,3}[-:=]", re.I)
_CARD = re.compile(r"(?<![\w.-])(?:[2-6]\d{3}([ -])\d{4}\1\d{4}\1\d{4}|3\d{3}([ -])\d{6}\2\d{5})(?![\w-])")
_NAMED_CARD = re.compile(r"(?:card|visa|karte|carte|tarjeta|cartão|карт|卡)\D{0,30}([2-6]\d{14,15})(?!\d)", re.I)
_DIGITS = re.compile(r"\d{4}[ -]?\d{4,6}[ -]?\d{4}")


def find(text: str, lowered: str) -> Iterator[Span]:
    if "private key" in lowered:
        yield from (key.span() for key in _PRIVATE_KEY.finditer(text))
    for word in _LONG_WORD.finditer(text):
        found = _in_word(word[0][:_LONGEST_TOKEN])
        yield from ((word.start() + start, word.start() + end) for start, end in found)
    if _DIGITS.search(text):
        yield from (card.span() for card in _CARD.finditer(text) if _passes_luhn(card[0]))
        yield from (card.span(1) for card in _NAMED_CARD.finditer(text) if _passes_luhn(card[1]))


def _in_word(word: str) -> list[Span]:
    if _PLAIN_WORD.fullmatch(word):
        return []
    prefixed = [found.span() for found in _PREFIXED.finditer(word) if not _is_name(found["body"])]
    if prefixed or _CHECKSUM.match(word) or not _WORTH_THE_LIBRARY.search(word) or is_words(word):
        return prefixed
    matches = (found for pattern in _library_patterns() for found in pattern.finditer(word))
    # The patterns have no edges, so they would also match inside any long encoded text.
    starts = (found.start() for found in matches if not _INSIDE.match(word, found.start()))
    return [(start, len(word.rstrip(".:"))) for start in starts]


def _is_name(body: str | None) -> bool:
    """Tells `npm_config_userconfig` and `sk-learn-2` from a token."""
    return (
        body is not None
        and body.count("_") + body.count("-") > 0
        and (is_words(body.rstrip("=")) or body.startswith("xxx"))
    )


@cache
def _library_patterns() -> list[re.Pattern[str]]:
    detectors = (getattr(import_module(f"detect_secrets.plugins.{module}"), n) for module, n in _DETECTORS.items())
    return [pattern for detector in detectors for pattern in detector().denylist]


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
