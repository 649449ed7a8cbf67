"""A turn of a conversation or a job, as it is logged for the operator to look back on."""

from typing import Literal

from pydantic import Field

from leadline.bridges.base.document import Document, Moment

JobEnding = Literal["", "ok", "delivered", "undelivered", "failed"]


class LoggedAnswer(Document):
    text: str
    reply: str = ""
    """The record of its claims, if it made any."""


class TurnWords(Document):
    request: str = ""
    answers: list[LoggedAnswer] = Field(default_factory=list)
    error: str = ""
    """Why a job failed, or its report reached nobody."""


class LoggedTurn(Document):
    number: int
    at: Moment
    agent: str
    conversation: str
    """The job, or else the chat, or else the session."""
    place: str
    job: str
    session: str
    run: str
    parent: str
    """For a delegate's turn, the session that started it."""
    ending: JobEnding
    """How the scheduler says that a job's run ended."""
    words: TurnWords
    """Empty once they have been dropped, or if they were never kept."""

    @property
    def title(self) -> str:
        return self.place or (f"the job {self.job}" if self.job else self.session) or "an unnamed conversation"
