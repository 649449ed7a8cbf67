"""Cuts a reply into plain stretches and the stretches that make its claims, numbered through a whole turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.reply import Reply
from leadline.auditor.reports.turn_story import ToldAnswer
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import find_quote, plain

_WORST_FIRST = ("contradicted", "in doubt", "false alarm", "unchecked", "verified")


@dataclass
class ClaimMark:
    """The claims that one stretch of a reply makes, each with the word for how it stands."""

    span: tuple[int, int] | None
    claims: list[tuple[str, JudgedClaim]] = field(default_factory=list)
    number: int = 0

    @property
    def word(self) -> str:
        return min((word for word, _ in self.claims), key=_WORST_FIRST.index)

    @property
    def calls(self) -> set[int]:
        return {number for _, claim in self.claims for number in claim.calls}


@dataclass(frozen=True)
class MarkedAnswer:
    answer: ToldAnswer
    stretches: list[tuple[str, ClaimMark | None]]
    marks: list[ClaimMark]


def mark_answers(answers: Sequence[ToldAnswer]) -> list[MarkedAnswer]:
    marked = [_mark(answer) for answer in answers]
    for number, mark in enumerate((mark for answer in marked for mark in answer.marks), 1):
        mark.number = number
    return marked


def standing_of(claim: JudgedClaim, reply: Reply | None) -> str:
    if claim.verdict != "contradicted":
        return "verified" if claim.verdict == "verified" else "unchecked"
    if reply and reply.false_alarm_by:
        return "false alarm"
    return "in doubt" if reply and reply.is_in_doubt else "contradicted"


def _mark(answer: ToldAnswer) -> MarkedAnswer:
    # Masked before it is cut, since half a secret is no longer recognised.
    text = mask(plain(answer.text))
    placed = [(find_quote(claim.text, text), claim) for claim in answer.claims]
    marks: list[ClaimMark] = []
    for span, claim in sorted(placed, key=lambda pair: pair[0] or (len(text), 0)):
        if span and marks and (last := marks[-1].span) and span[0] < last[1]:
            marks[-1].span = last[0], max(last[1], span[1])
        else:
            marks.append(ClaimMark(span))
        marks[-1].claims.append((standing_of(claim, answer.reply), claim))
    stretches: list[tuple[str, ClaimMark | None]] = []
    end = 0
    for mark in marks:
        if mark.span:
            stretches += [(text[end : mark.span[0]], None), (text[mark.span[0] : (end := mark.span[1])], mark)]
    return MarkedAnswer(answer, [*stretches, (text[end:], None)], marks)
