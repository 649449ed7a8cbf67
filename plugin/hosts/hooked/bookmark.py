"""The note that lets a hook's next process go on where the last one stopped."""

from typing import Literal

from pydantic import Field

from leadline.bridges.base.document import Document


class Bookmark(Document):
    """How far a conversation has been taken in."""

    version: Literal[1] = 1
    run: str
    offset: int = 0
    """The bytes of its transcript that were read."""
    check: int = 0
    """A checksum of the last of them, which shows that the file has only grown since."""
    delegates: list[str] = Field(default_factory=list)
    """Those that were still working."""
