"""One `/planner` command: who sent it, and the words after its verb."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from leadline.auditor.decisions import Decisions, IncidentChoice, Operator
from leadline.auditor.records.circles import Sight
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.text import one_line
from leadline.plugin.app.app import App
from leadline.plugin.operations.sender import Sender

DECIDE_ELSEWHERE = (
    "This host does not say who sent a command, so decide in Leadline's own bot, in the portal, "
    "or with `leadline planner` in a terminal."
)


@dataclass(frozen=True)
class ChatCommand:
    app: App
    sender: Sender
    verb: str
    rest: str

    @property
    def sight(self) -> Sight:
        return self.sender.sight(self.app.config)

    @property
    def view(self) -> App:
        """Returns the app through which to read whatever is shown, so that no other conversation is quoted."""
        return self.app.seen_with(self.sight)

    def require_privacy(self) -> None:
        """Refuses unless the sender may see everything. It guards records that have no circle."""
        if self.sight is not None:
            raise LeadlineError("That may quote private conversations, so only an operator can ask, in a direct chat.")

    @property
    def subject(self) -> str:
        if not self.rest:
            raise LeadlineError(f"Say which one, as in /planner {self.verb} ID. /planner help shows the commands.")
        return self.rest.split()[0]

    @property
    def reason(self) -> str | None:
        return "".join(self.rest.split(maxsplit=1)[1:]) or None

    @property
    def page(self) -> int:
        return int(self.rest) if re.fullmatch(r"\d{1,6}", self.rest) else 1

    def require_operator(self) -> Operator:
        if operator := self.sender.as_operator(self.app.config):
            return operator
        if self.sender.via == "reader":
            raise LeadlineError(f"Only an operator may do that. {DECIDE_ELSEWHERE}")
        who = f'To make you one, add "{self.sender.address}" to "operators" in the config.' if self.sender.id else ""
        raise LeadlineError(f"Only an operator may do that. {who}".strip())

    def decide(self, decision: Callable[[Decisions], str]) -> str:
        decisions = Decisions(self.app.auditor, self.require_operator(), self.sight)
        try:
            return decision(decisions)
        except NotFoundError:
            if self.sight is None:
                raise
            # The error would suggest like names, which may come from other chats.
            raise NotFoundError(f'"{one_line(self.subject, 40)}" was not found.') from None

    @property
    def names_a_number(self) -> bool:
        return self.subject.lstrip("#").isdigit()

    @property
    def target(self) -> IncidentChoice:
        """Chooses the incident with that number, or all incidents, or all those of that hypothesis."""
        if self.names_a_number:
            return IncidentChoice(number=self.subject)
        return IncidentChoice() if self.subject.lower() == "all" else IncidentChoice(hypothesis=self.subject)
