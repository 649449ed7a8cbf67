"""A file beside the ledger that holds what audits found out about it: how far it is whole, and what it has lost."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.files import write_atomically

_NAME = "witness.json"


class Checkpoint(Document):
    """An entry up to which the history was found whole."""

    seq: int
    hash: str
    states: dict[str, str]
    """The digest of each live record at that entry."""
    walked_at: Moment
    """When the whole history was last walked."""


class Witness(Document):
    format: Literal[1] = 1
    checkpoint: Checkpoint | None = None
    losses: list[str] = Field(default_factory=list)
    """What was lost, kept until an operator closes the incident or restores a backup."""

    @classmethod
    def read(cls, home: Path) -> "Witness | None":
        with suppress(OSError, ValueError):
            return cls.model_validate_json((home / _NAME).read_bytes())
        return None

    def write(self, home: Path) -> None:
        write_atomically(home / _NAME, self.model_dump_json())
