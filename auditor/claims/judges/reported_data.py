"""Checks whether anything that the agent was given holds the data that its reply reports."""

import re
from dataclasses import dataclass

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, no_claim, unsupported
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
    for call in reversed(case.conversation.calls):
        parts += [call.output, call.raw.error or "", call.raw.details, call.request]
        if (size := size + len(call.output) + len(call.request)) > _MOST_READ:
            break
    is_cut = case.supplied is None and any(_CUT.search(f"{s.output}{s.request}") for s in case.record.calls)
    return Sources("\n".join(map(comparable, parts)).replace("\\/", "/"), case.record.complete and not is_cut)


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
    def is_unfounded(self) -> bool:
        """Whether too little was found. Replies reword, and small numbers turn up anywhere, so some match by chance."""
        found, whole = 2 * self.numbers_found + self.words_found, 2 * self.numbers + self.words
        is_telling = self.numbers > 0 or self.words >= 3
        return is_telling and 2 * self.numbers_found <= self.numbers and 3 * found <= whole


def _stands_alone(number: str, text: str) -> bool:
    return len(number) > 3 or bool(re.search(rf"(?<![1-9]){number}(?!\d)", text))


def _unless_in_notes(outcome: Outcome, data: str, case: ClaimCase, origin: Origin) -> Outcome:
    """Excuses data from the workspace's top Markdown files, which a host puts into the prompt with no call."""
    for path in sorted(origin.resolve(None).glob("*.md"))[:_MOST_NOTES]:
        if case.check(origin, kind="file", value=str(path), expect=data).is_verified:
            return unverified(f"no tool call gave it, but {path.name} has it")
    return outcome


def judge_reference(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    """Judges an id, a confirmation number or a source link, which only a tool or the user could have supplied."""
    sources = case.once(read_sources)
    key = _key(claim.shown, is_source=claim.target.url is not None)
    if key in sources.text and re.search(rf"(?<![1-9]){re.escape(key)}(?!\d)", sources.text):
        return no_claim()
    if not sources.is_whole:
        return unverified(f"{claim.shown} is in no result that was kept, but some were cut short")
    outcome = unsupported(f"{claim.shown} from a tool or from the user", "nothing supplied it")
    return case.in_world(lambda origin: _unless_in_notes(outcome, claim.shown, case, origin), outcome)


def _key(reference: str, *, is_source: bool) -> str:
    """Returns the part that must have been supplied. A link to new work may be put together from its id."""
    bare = re.sub(r"^https?://(?:www\.)?|(?<=.)[#?].*|^#", "", comparable(reference)).rstrip("/")
    last = bare.rpartition("/")[2]
    return bare if is_source and len(last) < 8 else last
