"""Tells whether a hypothesis could be shown wrong. Leadline asks the missing questions and suggests no answers."""

import re

from leadline.auditor.records.hypothesis import Hypothesis

FIELDS = frozenset({"hypothesis", "test", "falsifier", "review_by"})
# Words that could stand in any hypothesis. A text of nothing else says nothing about this one.
_EMPTY_WORDS = """
a an the this that these those it its i we you my our they there is are be been being was were will would should shall
can could may might must do does did done don doesn didn won isn t s ll not no none nothing never if then when whether
and or but so of to in on at for with by as out up about from than too very just also all any some more most much less
everything anything something things thing stuff somehow probably hopefully maybe definitely surely really likely
work works worked working fail fails failed failure pass passes passed succeed succeeds success successful successfully
good better best bad worse fine ok okay great well right wrong correct correctly properly expected intended planned
improve improves improved improvement help helps fix fixes fixed solve solves break breaks broken happen happens
test tests tested testing try tried check checks checked verify verified see look looks make makes sure go goes going
get gets run runs approach idea plan change changes solution problem issue result results hypothesis think believe hope
tbd todo na n unknown later soon manually manual yes true false null x xx xxx etc seems seem feel feels way somewhat
это эта этот всё все оно он она будет должно должен должна быть не нет если то и или в на что как так сработает
работает работать заработает получится поможет лучше хуже хорошо плохо нормально проверить проверю проверим проверка
посмотрим посмотреть попробовать попробуем потом наверное надеюсь успешно сломается станет я мы тест тесты
"""
_EMPTY = frozenset(_EMPTY_WORDS.split())
_WORD = re.compile(r"[^\W_]+")
_RUNS_TESTS = re.compile(r"\b(run (all )?(the )?tests|tests (still )?fail|(any|a) test fails)\b", re.I)


def gist(text: str) -> str:
    """Returns a key that is equal for wordings that differ only in case, order and small words."""
    words = re.findall(r"\w+", text.casefold())
    return " ".join(sorted({word for word in words if word not in ("a", "an", "the", "to", "again", "now")}))[:200]


def says_something(text: str | None) -> bool:
    return bool(text) and not _EMPTY.issuperset(_WORD.findall((text or "").casefold()))


def gaps(hypothesis: Hypothesis) -> dict[str, str]:
    """Returns each missing part, with the question that asks for it."""
    found = {}
    if not says_something(hypothesis.hypothesis):
        state = "says nothing that could turn out false" if hypothesis.hypothesis else "is missing"
        found["a hypothesis"] = f'"hypothesis" {state}. What exactly do you expect to happen, and to what?'
    if not (says_something(hypothesis.test) or _RUNS_TESTS.search(hypothesis.test or "")):
        state = "names nothing to run or look at" if hypothesis.test else "is missing"
        found["a test"] = f'"test" {state}. How will you test it?'
    repeats = hypothesis.falsifier and gist(hypothesis.falsifier) == gist(hypothesis.hypothesis or "")
    if repeats or not (says_something(hypothesis.falsifier) or _RUNS_TESTS.search(hypothesis.falsifier or "")):
        state = "names no result" if hypothesis.falsifier else "is missing"
        found["a falsifier"] = f'"falsifier" {state}. What result would show that you are wrong?'
    if not hypothesis.deadline:
        found["a deadline"] = '"reviewBy" is missing. By what date will you know?'
    return found


def questions(hypothesis: Hypothesis) -> list[str]:
    return list(gaps(hypothesis).values())
