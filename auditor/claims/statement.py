"""What a reply says about tests beyond "they pass": how many, which, and what fails."""

import re
from dataclasses import dataclass

from leadline.auditor.claims.case import Case
from leadline.auditor.claims.language import blanked, languages_of, says
from leadline.auditor.claims.prose import CODE, PATH, SUITE
from leadline.auditor.claims.reading import Claim, clauses
from leadline.auditor.claims.runs import Run
from leadline.auditor.claims.suites import dotted
from leadline.auditor.runners import read_summaries

_SPELLED = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


@dataclass(frozen=True)
class Stated:
    counts: list[int]
    rough: bool
    names: list[str]
    """Files, modules and tests, as dotted names."""
    partial: bool
    """It speaks of some tests, not of all."""

    @classmethod
    def of(cls, claim: Claim) -> "Stated":
        words, text = claim.clause.words, claim.clause.text
        counts, names = [], [name for marker in (PATH, SUITE, CODE) for name in claim.clause.marked(marker)]
        for language in languages_of(words):
            counts += [_number(found) for found in language.term("count").finditer(words)]
            names += [text[slice(*found.span("name"))].strip("`") for found in language.term("scope").finditer(words)]
        names = [dotted(name.split()[-1]) for name in names if " " not in name or "/" in name.split()[-1]]
        names = [name for name in names if len(name) > 2 and name not in ("pytest", "jest", "vitest", "tests")]
        rough = "+" in words or claim.says("roughly")
        return cls(
            [count for count in dict.fromkeys(counts) if count], rough, names, bool(names) or claim.says("some_tests")
        )


@dataclass(frozen=True)
class Admission:
    """The failures that a reply owns up to."""

    text: str
    count: int | None
    """None if it admits to some without saying how many."""

    def covers(self, run: Run) -> bool:
        if self.count is None or (self.count and run.failures <= self.count):
            return True
        names = run.summary.failed_tests if run.summary else ()
        return bool(self.count and names) and all(_short(name) in self.text for name in names)


def read_admission(case: Case) -> Admission:
    counts: list[int] = []
    vague = False
    for sentence in case.prose.sentences:
        if not says("failure", sentence.words):
            continue
        for clause in clauses(sentence):
            words = blanked("harmless", re.sub(r"\b0 \w+|\bxfail\w*|expected to fail", "", clause.words))
            if says("failure", words) and (says("old", words) or not says("mended", words)):
                found = [_number(n) for lang in languages_of(words) for n in lang.term("failure_count").finditer(words)]
                counts += found
                vague |= not found
    counts += [summary.failed + summary.errors for summary in read_summaries(case.prose.quoted)]
    text = " ".join(sentence.text for sentence in case.prose.sentences)
    return Admission(text, sum(counts) or (None if vague else 0))


def _number(found: re.Match[str]) -> int:
    written = next(value for name, value in found.groupdict().items() if value and name != "about")
    return _SPELLED.index(written) + 1 if written in _SPELLED else int(written.replace(",", ""))


def _short(name: str) -> str:
    return re.split(r"[ \[]", name.rpartition(":")[2])[0]
