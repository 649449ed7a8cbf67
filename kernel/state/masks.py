"""Replaces secrets with reversible masks, so that the model can edit a file whose secrets it never sees."""

import hmac
import re
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import MASK, mask

_TAG = re.compile(r"\[secret#[0-9a-f]{8}\]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class Masker:
    """Holds secrets in memory only. A mask is the same in every process, so reading a file again recovers it."""

    def __init__(self, salt: str) -> None:
        self._salt = salt.encode()
        self._secrets: dict[str, str] = {}
        self._given: set[str] = set()

    def mask(self, text: str, *, given: bool = False) -> str:
        """Masks the secrets in a text. `given` says that the operator or the model wrote it, and no tool found it."""
        pieces = _TAG.split(_SURROGATES.sub("\ufffd", text))
        tags = [*_TAG.findall(text), ""]
        return "".join(self._mask(piece, given) + tag for piece, tag in zip(pieces, tags, strict=True))

    def _mask(self, text: str, given: bool) -> str:
        first, *rest = mask(text).split(MASK)
        masked, at = [first], len(first)
        for number, shown in enumerate(rest, 1):
            end = len(text) - len(shown) if number == len(rest) else text.find(shown, at + 1)
            secret, at = text[at:end], end + len(shown)
            tag = f"[secret#{hmac.digest(self._salt, secret.encode(), 'sha256').hex()[:8]}]"
            self._secrets[tag] = secret
            self._given |= {tag} if given else set()
            masked += [MASK if secret == MASK else tag, shown]
        return "".join(masked)

    def mask_arguments(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.mask(str(key), given=True): self.mask_arguments(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.mask_arguments(inner) for inner in value]
        return self.mask(value, given=True) if isinstance(value, str) else value

    def unmask(self, text: str, *, only_given: bool = False) -> str:
        """Puts the secrets back. With `only_given`, for text that is sent out, it refuses those that a tool found."""

        def secret(match: re.Match[str]) -> str:
            if only_given and match[0] not in self._given:
                raise LeadlineError(f"{match[0]} stands for a secret, which may not be sent out.")
            if match[0] not in self._secrets:
                raise LeadlineError(f"{match[0]} is not a mask that is known here. Read the file that holds it again.")
            return self._secrets[match[0]]

        return _TAG.sub(secret, text)
