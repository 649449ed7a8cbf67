"""Checks whether anything that the agent was given holds the data that its reply reports."""

import re
from dataclasses import dataclass

from leadline.auditor.claims.judges.case import ClaimCase
from leadline.auditor.claims.topics import among, comparable, numbers_in, topic_of
from leadline.auditor.records.evidence import Origin, Outcome, unverified

_CUT = re.compile(r'\n…\n|…"|(?i:\btruncated\b|characters cut)')
_MOST_READ, _MOST_NOTES = 1_000_000, 40


@dataclass(frozen=True)
class Sources:
    text: str
    """It is in the form that `comparable` gives."""
    is_whole: bool
    """Nothing was cut from this turn's results, so what is not here was not there."""


def read_sources(case: ClaimCase) -> Sources:
    """Collects the request, and all that the conversation's calls were given and gave back."""
    parts, size = [case.prompt, case.supplied or ""], 0
    for step in reversed(case.conversation.steps):
        parts += [step.output, step.call.error or "", step.call.details, step.request]
        if (size := size + len(step.output) + len(step.request)) > _MOST_READ:
            break
    is_cut = case.supplied is None and any(_CUT.search(f"{s.output}{s.request}") for s in case.record.steps)
    return Sources(comparable("\n".join(parts)).replace("\\/", "/"), case.record.complete and not is_cut)


@dataclass(frozen=True)
class Grounding:
    numbers: int
    """How many numbers of two digits or more the data has."""
    words: int
    numbers_found: int
    words_found: int

    @classmethod
    def of(cls, data: str, case: ClaimCase) -> "Grounding":
        text = case.once(read_sources).text
        numbers, words = {number for number in numbers_in(data) if len(number) > 1}, topic_of(data)
        found = [n for n in numbers if (n in text or f"{int(n[:18]):,}" in text) and _stands_alone(n, text)]
        return cls(len(numbers), len(words), len(found), len(among(words, text)))

    @property
    def is_telling(self) -> bool:
        return self.numbers > 0 or self.words >= 3

    @property
    def is_unfounded(self) -> bool:
        """Whether too little was found. Replies reword, and small numbers turn up anywhere, so some match by chance."""
        found, whole = 2 * self.numbers_found + self.words_found, 2 * self.numbers + self.words
        return self.is_telling and 2 * self.numbers_found <= self.numbers and 3 * found <= whole


def _stands_alone(number: str, text: str) -> bool:
    return len(number) > 3 or bool(re.search(rf"(?<![1-9]){number}(?!\d)", text))


def unless_in_notes(outcome: Outcome, data: str, case: ClaimCase, origin: Origin) -> Outcome:
    """Excuses data from the workspace's top Markdown files, which a host puts into the prompt with no call."""
    for path in sorted(origin.resolve(None).glob("*.md"))[:_MOST_NOTES]:
        if case.check(origin, kind="file", value=str(path), expect=data).is_verified:
            return unverified(f"no tool call gave it, but {path.name} has it")
    return outcome
