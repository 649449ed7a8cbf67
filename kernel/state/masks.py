"""Masks that can be taken off again, so that the model can edit a file whose secrets it never sees."""

import hmac
import re
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import MASK, mask

_TAG = re.compile(r"\[secret#[0-9a-f]{8}\]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class Vault:
    """The secrets are held in memory only. A mask is the same in every process, so reading a file again finds it."""

    def __init__(self, salt: str) -> None:
        self._salt = salt.encode()
        self._secrets: dict[str, str] = {}
        self._given: set[str] = set()

    def veil(self, text: str, *, given: bool = False) -> str:
        """`given` is for what the operator or the model wrote, as against what a tool found."""
        pieces = _TAG.split(_SURROGATES.sub("\ufffd", text))
        tags = [*_TAG.findall(text), ""]
        return "".join(self._veil(piece, given) + tag for piece, tag in zip(pieces, tags, strict=True))

    def _veil(self, text: str, given: bool) -> str:
        first, *rest = mask(text).split(MASK)
        veiled, at = [first], len(first)
        for number, shown in enumerate(rest, 1):
            end = len(text) - len(shown) if number == len(rest) else text.find(shown, at + 1)
            secret, at = text[at:end], end + len(shown)
            tag = f"[secret#{hmac.digest(self._salt, secret.encode(), 'sha256').hex()[:8]}]"
            self._secrets[tag] = secret
            self._given |= {tag} if given else set()
            veiled += [MASK if secret == MASK else tag, shown]
        return "".join(veiled)

    def veil_all(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.veil(str(key), given=True): self.veil_all(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.veil_all(inner) for inner in value]
        return self.veil(value, given=True) if isinstance(value, str) else value

    def unveil(self, text: str, *, only_given: bool = False) -> str:
        def secret(match: re.Match[str]) -> str:
            if only_given and match[0] not in self._given:
                raise LeadlineError(f"{match[0]} stands for a secret, which may not be sent out.")
            if match[0] not in self._secrets:
                raise LeadlineError(f"{match[0]} is not a mask that is known here. Read the file that holds it again.")
            return self._secrets[match[0]]

        return _TAG.sub(secret, text)
