"""A deed: one thing that a tool call did or tried, in words for people. They are shown to people as receipts."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from leadline.auditor.records.acts import Act
from leadline.auditor.records.circles import OPERATORS
from leadline.bridges.base.document import Document, Moment

DeedState = Literal["done", "failed", "skipped", "pending", "unknown"]
MARKS: dict[DeedState, str] = {"done": "✓", "failed": "✗", "skipped": "✗", "pending": "⏳", "unknown": "?"}
_FILES_NAMED = 3


class Deed(Document):
    act: Act
    words: str
    """What was done, such as "sent mail", or if it did not work what was tried, such as "mail"."""
    target: str = ""
    """To whom or to what, such as "to Anna"."""
    state: DeedState
    reason: str = ""
    """Why it did not work, or a test run's counts."""

    @property
    def rank(self) -> int:
        """What did not work comes first, and last what a coding agent does by the hundred."""
        return 2 * (self.act in (Act.FILE, Act.RUN, Act.TESTS, Act.BUILD)) + (self.state == "done")

    def __str__(self) -> str:
        return " ".join(filter(None, (self.words, self.target, MARKS[self.state], self.reason)))


class LoggedDeed(Document):
    """A deed with the turn that it belongs to."""

    at: Moment
    deed: Deed
    agent: str
    session: str = ""
    run: str = ""
    circle: str = OPERATORS
    chat: str = ""
    """The chat's key, such as `telegram:1001`."""
    place: str = ""
    job: str = ""
    named: str = ""
    """As much of its target as the request named, since showing that in the same chat gives nothing away."""

    def shown(self, *, to_operator: bool) -> Deed:
        """Leaves out an address or a path that the agent found elsewhere, unless an operator looks in private."""
        deed = self.deed
        if to_operator:
            return deed
        # An error's own words may quote the same.
        is_safe = deed.state != "failed" or deed.reason.isdigit() or deed.act is Act.TESTS
        target = self.named or "a command" * (deed.words == "ran")
        return deed.model_copy(update={"target": target, "reason": deed.reason * is_safe})


def folded(deeds: Iterable[Deed]) -> list[str]:
    """Words the deeds of one turn. Files that were written one after another share a line, and so do repeats."""
    lines = []
    for is_writing, alike in groupby(deeds, lambda deed: deed.act is Act.FILE and deed.state == "done"):
        some = list(alike)
        if is_writing:
            names = list(dict.fromkeys(deed.target for deed in some if deed.target))
            more = f" and {len(names) - _FILES_NAMED:,} more" * (len(names) > _FILES_NAMED)
            lines.append(f"wrote {', '.join(names[:_FILES_NAMED]) or 'files'}{more} {MARKS['done']}")
        else:
            repeats = ((line, len(list(same))) for line, same in groupby(map(str, some)))
            lines += [line + f" ({times:,} times)" * (times > 1) for line, times in repeats]
    return lines
