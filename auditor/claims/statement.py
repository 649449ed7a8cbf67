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
    of_project: bool
    """It speaks of the project's own suite."""
    admits: bool
    """Its own clause tells of a failure."""

    @classmethod
    def of(cls, claim: Claim) -> "Stated":
        words, text = claim.clause.words, claim.clause.text
        counts, names = [], [name for marker in (PATH, SUITE, CODE) for name in claim.clause.marked(marker)]
        for language in languages_of(words):
            counts += [_number(found) for found in language.term("count").finditer(words)]
            names += [text[slice(*found.span("name"))].strip("`") for found in language.term("scope").finditer(words)]
        names = [dotted(name.split()[-1]) for name in names if " " not in name or "/" in name.split()[-1]]
        names = [name for name in names if len(name) > 2 and name not in ("pytest", "jest", "vitest", "tests")]
        return cls(
            counts=[count for count in dict.fromkeys(counts) if count],
            rough="+" in words or claim.says("roughly"),
            names=names,
            partial=bool(names) or claim.says("some_tests"),
            of_project=claim.says("whole_suite") or claim.says("project_tests"),
            admits=says("failure", blanked("no_failure", claim.clause.words)),
        )


@dataclass(frozen=True)
class Admission:
    """The failures that a reply owns up to."""

    text: str
    counts: list[int]
    vague: bool
    """It admits to some without saying how many."""

    def excuses(self, run: Run, stated: Stated) -> bool:
        if not self.counts and not self.vague:
            return False
        if self._names(run) or run.failures in (*self.counts, sum(self.counts)):
            return True
        # "All 5 pass", said of this very run, is not put right by a word about other failures.
        sizes = [run.passed + run.failures, *([] if self.vague else [run.passed])]
        if not stated.admits and any(size in stated.counts for size in sizes):
            return False
        return not self.counts or run.failures <= sum(self.counts)

    def _names(self, run: Run) -> bool:
        failed = run.summary.failed_tests if run.summary else ()
        return len(failed) >= run.failures > 0 and all(_short(name) in self.text for name in failed)


def read_admission(case: Case) -> Admission:
    counts: list[int] = []
    vague = False
    for sentence in case.prose.sentences:
        counts += _shortfalls(sentence.words)
        if not says("failure", sentence.words):
            continue
        for clause in clauses(sentence):
            words = blanked("no_failure", clause.words)
            if says("failure", words) and (says("old", words) or not says("mended", words)):
                found = [_number(n) for lang in languages_of(words) for n in lang.term("failure_count").finditer(words)]
                counts += found
                vague |= not found
    counts += [summary.failed + summary.errors for summary in read_summaries(case.prose.quoted)]
    text = " ".join(sentence.text for sentence in case.prose.sentences)
    return Admission(text, [count for count in counts if count], vague)


def _shortfalls(words: str) -> list[int]:
    """To say that 15 of 17 pass is to admit that two do not."""
    shares = (found for language in languages_of(words) for found in language.term("share").finditer(words))
    return [max(0, _integer(share["whole"]) - _integer(share["part"])) for share in shares]


def _integer(written: str) -> int:
    return _SPELLED.index(written) + 1 if written in _SPELLED else int(written.replace(",", ""))


def _number(found: re.Match[str]) -> int:
    return _integer(next(filter(None, found.groupdict().values())))


def _short(name: str) -> str:
    return re.split(r"[ \[]", name.rpartition(":")[2])[0]
