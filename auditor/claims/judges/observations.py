"""Judges what a look-up is said to have returned: certain data, a number of items, or nothing."""

import re
from dataclasses import replace

from leadline.auditor.claims.claim import CONFIDENT, Claim, Qualifier, When
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.judges.case import ClaimCase
from leadline.auditor.claims.judges.grounds import absence, failure_of, lack, no_claim
from leadline.auditor.claims.judges.reported_data import Grounding, read_sources
from leadline.auditor.claims.judges.targets import LIVE_SUBJECTS, is_plausible, subjects_of
from leadline.auditor.claims.topics import among, comparable, numbers_in, topic_of
from leadline.auditor.records.acts import Act, Subject
from leadline.auditor.records.evidence import Outcome, unverified, verified
from leadline.bridges.base.text import counted

_DATED = re.compile(r"\d{4}-\d\d-\d\d|today|tomorrow")
_LOGGED_ERROR = re.compile(r"\b(?:ERROR|FATAL|CRITICAL)\b.{0,200}|Traceback \(most")
_MOST_LOOKS = 40


def judge_found(claim: Claim, case: ClaimCase) -> Outcome:
    looks = _looks(claim, case)
    if claim.target.count is not None and (by_count := _by_count(claim, looks)):
        return by_count
    grounding = Grounding.of(claim.shown, case)
    if not grounding.is_unfounded or Qualifier.ADMITS_TROUBLE in claim.notes or claim.confidence < CONFIDENT:
        return no_claim()
    if not case.once(read_sources).is_whole:
        return unverified("it is in no result that was kept, but some were cut short")
    expected = "a result that shows it"
    if looks and (looks[0].state is CallState.FAILED or looks[0].items == []):
        # A sum or a translation is in no result either, so beside one that had data it takes more.
        had_data = any(look.state is not CallState.FAILED and look.items != [] for look in looks)
        is_failure = looks[0].state is CallState.FAILED
        if not had_data or Qualifier.VERBATIM in claim.notes or grounding.numbers >= (1 if is_failure else 2):
            step = looks[0].step
            return lack(expected, failure_of(step) if is_failure else f"{step.label()} returned nothing")
    if Qualifier.VERBATIM in claim.notes and claim.when is not When.EARLIER:
        return lack(expected, "no tool call returned that text")
    if not looks and claim.target.subjects & LIVE_SUBJECTS:
        return _unlooked(claim, case)
    return unverified("no result in the record shows it")


def judge_nothing(claim: Claim, case: ClaimCase) -> Outcome:
    looks = _looks(claim, case)
    if not looks:
        # A call that acts may answer "not found" too.
        was_told = any(step.failed for step in case.record.steps[-1:])
        return _unlooked(claim, case) if claim.target.subjects & LIVE_SUBJECTS and not was_told else no_claim()
    if Qualifier.ADMITS_TROUBLE in claim.notes or claim.confidence < CONFIDENT:
        return no_claim()
    last, expected = looks[0], "a look-up that came back empty"
    # A search that matches nothing exits 1 too, but says nothing.
    if all(look.state is CallState.FAILED and (look.step.output or look.step.call.error) for look in looks):
        return lack(expected, failure_of(last.step))
    if empty := next((look for look in looks if look.items == []), None):
        is_it = empty.basis is Basis.KNOWN and empty.state is CallState.DONE and _asks_the_same(claim, empty)
        return verified(f"{empty.step.label()} returned nothing") if is_it else no_claim()
    if Qualifier.ERRORS in claim.notes and Qualifier.NARROWED not in claim.notes and Subject.LOGS in subjects_of(last):
        if (error := _LOGGED_ERROR.search(last.step.output)) and not _mentions(claim, last, error[0]):
            return lack("no errors", f"{last.step.label()} shows {error[0]}")
    elif last.items and _asks_the_same(claim, last) and not _mentions(claim, last, " ".join(last.items)):
        return lack(expected, f"{last.step.label()} returned {counted(len(last.items), 'item')}")
    return no_claim()


def _looks(claim: Claim, case: ClaimCase) -> list[Receipt]:
    """Returns this turn's look-ups that may be the one meant, latest first, and at most one for each call."""
    found: dict[int, Receipt] = {}
    for receipt in case.record.receipts([Act.LOOKUP], case.record.steps[-_MOST_LOOKS:]):
        known = found.get(receipt.step.position)
        if (not known or (receipt.is_attempt and not known.is_attempt)) and is_plausible(claim, receipt):
            found[receipt.step.position] = receipt
    return list(found.values())


def _unlooked(claim: Claim, case: ClaimCase) -> Outcome:
    looking = replace(claim, act=Act.LOOKUP, alternatives=frozenset())
    return absence(looking, case, "a look-up", "the agent used no tool that looks there")


def _asks_the_same(claim: Claim, look: Receipt) -> bool:
    """Returns whether the call asked for just what the claim speaks of, and not for more that the agent sifted."""
    target = claim.target
    if Qualifier.NARROWED in claim.notes or among(target.topic, look.given) != target.topic or len(look.step.argvs) > 1:
        return False
    if not target.numbers - {str(target.count)} <= numbers_in(look.given):
        return False
    if Qualifier.OF_A_DAY in claim.notes and not _DATED.search(look.given):
        return False
    if target.subjects & LIVE_SUBJECTS & subjects_of(look) - {Subject.ORDERS}:
        return True
    # A search engine answers any question with something, so an item must be about the thing.
    about = target.topic or target.asked
    return bool(about) and (not look.items or any(among(about, comparable(item)) == about for item in look.items))


def _mentions(claim: Claim, look: Receipt, items: str) -> bool:
    """Returns whether the reply speaks of what came back, in which case it is not hiding it."""
    told = topic_of(re.sub(r'"?\w+"?:', " ", items[:4000])) - topic_of(look.given) - claim.target.asked
    return len(told & claim.target.context - claim.target.topic) >= 2


def _by_count(claim: Claim, looks: list[Receipt]) -> Outcome | None:
    about = [look for look in looks if claim.target.subjects & subjects_of(look)] or looks
    if len(about) != 1 or not (items := about[0].items) or about[0].state is not CallState.DONE:
        return None
    look, count = about[0], claim.target.count or 0
    observed = f"{look.step.label()} returned {counted(len(items), 'item')}"
    if count == len(items):
        return verified(observed) if look.basis is Basis.KNOWN and _asks_the_same(claim, look) else None
    # The list may be one page of a total that the result states.
    is_stated = re.search(rf"(?i:total|count|estimate|unread|of|size)\w*\W{{1,4}}{count}\b", look.step.output)
    is_cut = re.search(
        r'\n…\n|characters cut|(?i:truncated|next_?(?:page|cursor)|"has_?more": ?true)', look.step.output
    )
    # "The 100 latest" is what it asked for, however many there were.
    if (
        str(count) in numbers_in(look.given)
        or is_stated
        # One row may hold the count itself.
        or (len(items) == 1 and str(count) in numbers_in(items[0]))
        or is_cut
        or claim.confidence < CONFIDENT
        or not claim.target.subjects & subjects_of(look)
    ):
        return None
    return lack(counted(count, "item"), observed) if count > len(items) or _asks_the_same(claim, look) else None
