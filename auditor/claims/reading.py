"""Finds the claims in a reply: a phrase of some kind, said as a fact about the agent's own work."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from leadline.auditor.claims.language import Language, blanked, languages_of, says
from leadline.auditor.claims.prose import Prose, Sentence

MAX_CLAIMS = 60


@dataclass(frozen=True)
class Clause:
    sentence: Sentence
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]

    @cached_property
    def words(self) -> str:
        return self.sentence.words[self.start : self.end]

    def marked(self, marker: str) -> list[str]:
        return self.sentence.marked(marker, self.start, self.end)


@dataclass(frozen=True)
class Claim:
    kind: str
    clause: Clause
    match: re.Match[str]
    """In the clause's words."""
    firm: bool
    """Plainly about the agent's own work. Otherwise the mere lack of a call does not contradict it."""

    @property
    def sentence(self) -> Sentence:
        return self.clause.sentence

    def part(self, group: str) -> str:
        """What a named group of the phrase matched, as it was written."""
        found = self.match.groupdict().get(group)
        return self.clause.text[slice(*self.match.span(group))].strip("`\"' ") if found else ""

    def marked(self, marker: str) -> list[str]:
        """The paths, say, inside the phrase."""
        return self.sentence.marked(marker, *(self.clause.start + at for at in self.match.span()))

    def says(self, term: str) -> bool:
        return says(term, self.clause.words)


def clauses(sentence: Sentence) -> Iterator[Clause]:
    turns = [
        turn for language in languages_of(sentence.words) for turn in language.term("turn").finditer(sentence.words)
    ]
    start = 0
    for begin, end in [*sorted(turn.span() for turn in turns), (len(sentence.words),) * 2]:
        if sentence.words[start:begin].strip():
            yield Clause(sentence, begin - len(sentence.words[start:begin].lstrip()), begin)
        start = max(start, end)


def read_claims(prose: Prose) -> list[Claim]:
    claims: list[Claim] = []
    for sentence in dict.fromkeys(prose.sentences):
        context = f"{sentence.heading} {sentence.words}"
        cued = [
            (language, kind)
            for language in languages_of(context)
            for kind, phrases in language.data["claims"].items()
            if re.search(phrases["cue"], context)
        ]
        if cued and not is_set_aside(sentence):
            for clause in clauses(sentence):
                found: dict[str, list[Claim]] = {}
                for language, kind in cued:
                    found[kind] = found.get(kind) or _claims_in(clause, language, kind)
                claims += [claim for of_kind in found.values() for claim in of_kind]
        if len(claims) >= MAX_CLAIMS:
            break
    return claims[:MAX_CLAIMS]


def is_set_aside(sentence: Sentence) -> bool:
    """A question, a supposition, an unticked box, or an item in a list of plans or of what others said."""
    words = sentence.words
    if words.rstrip("!) ").endswith("?") and not says("tag_question", words):
        return True
    return words.startswith(("❌", "⬜", "☐", "⏳")) or says("supposing", words) or says("aside", sentence.heading)


def _claims_in(clause: Clause, language: Language, kind: str) -> list[Claim]:
    phrases, words = language.data["claims"][kind], blanked("other_sense", clause.words)
    rules = [(source, True) for source in phrases["firm"]]
    sentence = clause.sentence
    context = f"{sentence.previous} {sentence.heading} {sentence.words[: clause.start]}"
    fitting = [rule for rule in phrases.get("under", []) if language.pattern(rule["context"]).search(context)]
    rules += [(rule["phrase"], True) for rule in fitting] + [(source, False) for source in phrases.get("soft", [])]
    claims = []
    for source, firm in rules:
        for match in language.pattern(source).finditer(words):
            if _is_asserted(match, clause, language):
                claims.append(Claim(kind, clause, match, firm))
                if not phrases.get("several"):
                    return claims
    return claims


def _is_asserted(match: re.Match[str], clause: Clause, language: Language) -> bool:
    words = blanked("harmless", match.string)
    before, inside, after = words[: match.start()], words[match.start() : match.end()], words[match.end() :]
    if match.groupdict().get("joined") and not language.has("own_work", clause.sentence.words[: clause.start] + before):
        return False
    near = re.split(r"[,:(]", before)[-1]
    near = language.term("and").split(near)[-1]
    if says("negation", near if match.groupdict().get("denial") else near + inside):
        return False
    if says("hedge", before + inside) or language.term("hedge_after").match(after):
        return False
    return not (language.has("sequence", near) and language.has("plan", after))
