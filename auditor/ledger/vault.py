"""Keeps secrets out of stored records.

Text is masked for good. Evidence has to be run again as it was sent, so its masked form is stored with an encrypted
copy. The key lies beside the ledger, and is in no backup.
"""

import base64
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.auditor.records.evidence import SEALED
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import write_atomically
from leadline.bridges.base.secrets import mask_all

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

KEY_FILE = "seal.key"
_KEY_BYTES = 64
_SEAL_IN_JSON = f'"{SEALED}":"'
# These address a chat or a record, and some look like tokens.
_ADDRESSES = frozenset((
    "id", "agent", "workspace", "circle", "speaker", "session", "subject", "identity", "proof", "task", "tasks", SEALED,
))  # fmt: skip
compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def masked_json(data: Any) -> str:
    return compact_json(mask_all(data, _ADDRESSES))


def is_sealed(doc: object) -> bool:
    return isinstance(doc, str) and _SEAL_IN_JSON in doc


class Vault:
    def __init__(self, folder: Path | None) -> None:
        """Without a folder, for a ledger in memory, records are left as they are."""
        self._key_file = folder and folder / KEY_FILE

    def conceal(self, doc: str, *, masks_text: bool = True) -> str:
        """Returns a record's JSON as it is stored."""
        if not self._key_file:
            return doc
        sealed = _each_evidence(data := json.loads(doc), self._seal)
        masked = mask_all(sealed, _ADDRESSES) if masks_text else sealed
        return doc if masked == data else compact_json(masked)

    def reveal(self, doc: str) -> str:
        """Returns stored JSON with its evidence as it was sent. Evidence stays sealed if the key is gone."""
        if is_sealed(doc):
            with suppress(ValueError):
                return compact_json(_each_evidence(json.loads(doc), self._unseal))
        return doc

    def _seal(self, evidence: Json) -> Json:
        if SEALED in evidence or (masked := mask_all(evidence)) == evidence:
            return evidence
        try:
            sealed = self._cipher(may_create=True).encrypt(compact_json(evidence).encode(), None)
        except (OSError, ValueError) as error:
            raise LeadlineError(f"That evidence holds a secret, and {self._key_file} cannot be used: {error}") from None
        return {**masked, SEALED: base64.b64encode(sealed).decode()}

    def _unseal(self, evidence: Json) -> Json:
        from cryptography.exceptions import InvalidTag

        with suppress(KeyError, TypeError, OSError, ValueError, InvalidTag):
            return dict(json.loads(self._cipher(may_create=False).decrypt(base64.b64decode(evidence[SEALED]), None)))
        return evidence

    def _cipher(self, *, may_create: bool) -> "AESSIV":
        """SIV gives the same bytes for the same evidence, so a record that is saved unchanged keeps its digest."""
        from cryptography.hazmat.primitives.ciphers.aead import AESSIV

        assert self._key_file
        # Only a writer creates the key, and writers hold the ledger's lock.
        if may_create and not self._key_file.exists():
            write_atomically(self._key_file, os.urandom(_KEY_BYTES).hex(), mode=0o600)
        return AESSIV(bytes.fromhex(self._key_file.read_text(encoding="ascii")))


def _each_evidence(value: Any, change: Callable[[Json], Json], is_evidence: bool = False) -> Any:
    if isinstance(value, list):
        return [_each_evidence(inner, change, is_evidence) for inner in value]
    if not isinstance(value, dict):
        return value
    if is_evidence and "kind" in value and "value" in value:
        return change(value)
    return {key: _each_evidence(inner, change, key in ("evidence", "keptChecks")) for key, inner in value.items()}
