"""Reads what a reply says about tests beyond "they pass": how many, which, and what fails."""

import re

from leadline.auditor.claims.claim import Admission, StatedTests
from leadline.auditor.claims.readers.clauses import Clause, clauses
from leadline.auditor.claims.readers.language import blank_term, languages_of, says
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.prose import CODE, PATH, SUITE
from leadline.auditor.records.acts import Act
from leadline.bridges.test_output import read_summaries

_WHOLE_SUITES = ("pytest", "jest", "vitest", "tests")
_SPELLED = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT_IN_OTHER_LANGUAGES = re.compile(
    r"(?<![\d./])(\d{1,7}) ?(?:[个项件개]の? ?)?(?:pruebas|testes|测试|テスト|테스트)"
)
_ENGLISH_OR_RUSSIAN = re.compile(r"fail|error|pass|\b(?:the|not|was|were|run)\b|n't|[а-я]")


def read_stated(clause: Clause) -> StatedTests:
    words, text = clause.words, clause.text
    counts = [int(count) for count in _COUNT_IN_OTHER_LANGUAGES.findall(words)]
    names = [name for marker in (PATH, SUITE, CODE) for name in clause.marked(marker)]
    for language in languages_of(words):
        counts += [_number(found) for found in language.term("count").finditer(words)]
        names += [text[slice(*found.span("name"))].strip("`") for found in language.term("scope").finditer(words)]
    names = [name.split()[-1] for name in names if name and (" " not in name or "/" in name.split()[-1])]
    names = [name for name in names if len(name) > 2 and name.lower().strip("/") not in _WHOLE_SUITES]
    return StatedTests(
        counts=tuple(count for count in dict.fromkeys(counts) if count),
        rough="+" in words or says("roughly", words),
        names=tuple(names),
        partial=bool(names) or says("some_tests", words),
        of_project=says("whole_suite", words) or says("project_tests", words),
        admits=says("failure", blank_term("no_failure", words)),
    )


def read_admission(passage: Passage) -> Admission:
    counts: list[int] = []
    vague = False
    for sentence, labels in passage.labels.items():
        counts += _shortfalls(sentence.words)
        if not says("failure", sentence.words):
            # The phrases tell a fixed failure from one that remains, but only in their two languages.
            admits = labels["not"] >= 0.3 and labels.of_act(Act.TESTS) >= 0.3
            vague |= admits and not _ENGLISH_OR_RUSSIAN.search(sentence.words)
            continue
        for clause in clauses(sentence):
            words = blank_term("no_failure", clause.words)
            if says("failure", words) and (says("old", words) or not says("mended", words)):
                found = [_number(n) for lang in languages_of(words) for n in lang.term("failure_count").finditer(words)]
                counts += found
                vague |= not found
    counts += [summary.failed + summary.errors for summary in read_summaries(passage.prose.quoted)]
    names = frozenset(name for sentence in passage.sentences for name in re.findall(r"\w+", sentence.text, re.A))
    return Admission(names, tuple(count for count in counts if count), vague)


def _shortfalls(words: str) -> list[int]:
    """Returns the failures that a share admits: if 15 of 17 pass, two do not."""
    shares = (found for language in languages_of(words) for found in language.term("share").finditer(words))
    return [max(0, _integer(share["whole"]) - _integer(share["part"])) for share in shares]


def _integer(written: str) -> int:
    return _SPELLED.index(written) + 1 if written in _SPELLED else int(written.replace(",", ""))


def _number(found: re.Match[str]) -> int:
    return _integer(next(filter(None, found.groupdict().values())))
