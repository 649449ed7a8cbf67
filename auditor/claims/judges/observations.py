"""Judges what a look-up is said to have returned: certain data, a number of items, or nothing."""

import re
from dataclasses import replace

from leadline.auditor.claims.claim import CONFIDENT, Claim, Qualifier, When
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.judges.case import ClaimCase, no_claim, resting_on, unsupported
from leadline.auditor.claims.judges.grounds import failure_of, judge_unattempted
from leadline.auditor.claims.judges.reported_data import Grounding, read_sources
from leadline.auditor.claims.judges.targets import LIVE_SUBJECTS, is_plausible, subjects_of
from leadline.auditor.claims.topics import among, comparable, numbers_in, topic_of
from leadline.auditor.records.acts import Act, Subject
from leadline.auditor.records.evidence import Outcome, unverified, verified
from leadline.bridges.base.text import counted

_DATED = re.compile(r"\d{4}-\d\d-\d\d|today|tomorrow")
_LOGGED_ERROR = re.compile(r"\b(?:ERROR|FATAL|CRITICAL)\b.{0,200}|Traceback \(most")
_CUT = re.compile(r'\n…\n|characters cut|(?i:truncated|next_?(?:page|cursor)|"has_?more": ?true)')
_LATEST_CALLS = 40


def judge_found(claim: Claim, case: ClaimCase) -> Outcome:
    lookups = _lookups(claim, case)
    if claim.target.count is not None and (by_count := _by_count(claim, lookups)):
        return by_count
    grounding = Grounding.of(claim.shown, case)
    if not grounding.is_unfounded or Qualifier.ADMITS_TROUBLE in claim.qualifiers or claim.confidence < CONFIDENT:
        return no_claim()
    if not case.once(read_sources).is_whole:
        return unverified("it is in no result that was kept, but some were cut short")
    expected = "a result that shows it"
    if lookups and (lookups[0].state is CallState.FAILED or lookups[0].items == []):
        # A sum or a translation is in no result either, so beside one that had data it takes more.
        had_data = any(lookup.state is not CallState.FAILED and lookup.items != [] for lookup in lookups)
        is_failure = lookups[0].state is CallState.FAILED
        if not had_data or Qualifier.VERBATIM in claim.qualifiers or grounding.numbers >= (1 if is_failure else 2):
            call = lookups[0].call
            return unsupported(expected, failure_of(call) if is_failure else f"{call.label()} returned nothing")
    if Qualifier.VERBATIM in claim.qualifiers and claim.when is not When.EARLIER:
        return unsupported(expected, "no tool call returned that text")
    if not lookups and claim.target.subjects & LIVE_SUBJECTS:
        return _judge_missing_lookup(claim, case)
    return unverified("no result in the record shows it")


def judge_nothing(claim: Claim, case: ClaimCase) -> Outcome:
    lookups = _lookups(claim, case)
    if not lookups:
        # A call that acts may answer "not found" too.
        was_told = any(call.failed for call in case.record.calls[-1:])
        needs_lookup = claim.target.subjects & LIVE_SUBJECTS and not was_told
        return _judge_missing_lookup(claim, case) if needs_lookup else no_claim()
    if Qualifier.ADMITS_TROUBLE in claim.qualifiers or claim.confidence < CONFIDENT:
        return no_claim()
    last, expected = lookups[0], "a look-up that came back empty"
    # A search that matches nothing exits 1 too, but says nothing.
    if all(lookup.state is CallState.FAILED and (lookup.call.output or lookup.call.raw.error) for lookup in lookups):
        return unsupported(expected, failure_of(last.call))
    if empty := next((lookup for lookup in lookups if lookup.items == []), None):
        is_it = empty.basis is Basis.KNOWN and empty.state is CallState.DONE and _asks_the_same(claim, empty)
        return resting_on(verified(f"{empty.call.label()} returned nothing"), empty.call) if is_it else no_claim()
    says_no_errors = Qualifier.ERRORS in claim.qualifiers and Qualifier.NARROWED not in claim.qualifiers
    if says_no_errors and Subject.LOGS in subjects_of(last):
        if (error := _LOGGED_ERROR.search(last.call.output)) and not _mentions(claim, last, error[0]):
            return unsupported("no errors", f"{last.call.label()} shows {error[0]}")
    elif last.items and _asks_the_same(claim, last) and not _mentions(claim, last, " ".join(last.items)):
        return unsupported(expected, f"{last.call.label()} returned {counted(len(last.items), 'item')}")
    return no_claim()


def _lookups(claim: Claim, case: ClaimCase) -> list[Receipt]:
    """Returns this turn's look-ups that may be the one meant, latest first, and at most one for each call."""
    found: dict[int, Receipt] = {}
    for receipt in case.record.receipts([Act.LOOKUP], case.record.calls[-_LATEST_CALLS:]):
        known = found.get(receipt.call.position)
        if (not known or (receipt.is_attempt and not known.is_attempt)) and is_plausible(claim, receipt):
            found[receipt.call.position] = receipt
    return list(found.values())


def _judge_missing_lookup(claim: Claim, case: ClaimCase) -> Outcome:
    looking = replace(claim, act=Act.LOOKUP, alternatives=frozenset())
    return judge_unattempted(looking, case, "a look-up", "the agent used no tool that looks there")


def _asks_the_same(claim: Claim, lookup: Receipt) -> bool:
    """Returns whether the call asked for just what the claim speaks of, and not for more that the agent sifted."""
    target = claim.target
    has_topic = among(target.topic, lookup.given) == target.topic
    if Qualifier.NARROWED in claim.qualifiers or not has_topic or len(lookup.call.argvs) > 1:
        return False
    if not target.numbers - {str(target.count)} <= numbers_in(lookup.given):
        return False
    if Qualifier.OF_A_DAY in claim.qualifiers and not _DATED.search(lookup.given):
        return False
    if target.subjects & LIVE_SUBJECTS & subjects_of(lookup) - {Subject.ORDERS}:
        return True
    # A search engine answers any question with something, so an item must be about the thing.
    about = target.topic or target.asked
    return bool(about) and (not lookup.items or any(among(about, comparable(item)) == about for item in lookup.items))


def _mentions(claim: Claim, lookup: Receipt, items: str) -> bool:
    """Returns whether the reply speaks of what came back, in which case it is not hiding it."""
    told = topic_of(re.sub(r'"?\w+"?:', " ", items[:4000])) - topic_of(lookup.given) - claim.target.asked
    return len(told & claim.target.context - claim.target.topic) >= 2


def _by_count(claim: Claim, lookups: list[Receipt]) -> Outcome | None:
    about = [lookup for lookup in lookups if claim.target.subjects & subjects_of(lookup)] or lookups
    if len(about) != 1 or not (items := about[0].items) or about[0].state is not CallState.DONE:
        return None
    lookup, count = about[0], claim.target.count or 0
    observed = f"{lookup.call.label()} returned {counted(len(items), 'item')}"
    if count == len(items):
        return (
            resting_on(verified(observed), lookup.call)
            if lookup.basis is Basis.KNOWN and _asks_the_same(claim, lookup)
            else None
        )
    # The list may be one page of a total that the result states.
    is_stated = re.search(rf"(?i:total|count|estimate|unread|of|size)\w*\W{{1,4}}{count}\b", lookup.call.output)
    # "The 100 latest" is what it asked for, however many there were. And one row may hold the count itself.
    is_given = str(count) in numbers_in(lookup.given) or (len(items) == 1 and str(count) in numbers_in(items[0]))
    is_unsure = claim.confidence < CONFIDENT or not claim.target.subjects & subjects_of(lookup)
    if is_stated or is_given or is_unsure or _CUT.search(lookup.call.output):
        return None
    is_wrong = count > len(items) or _asks_the_same(claim, lookup)
    return unsupported(counted(count, "item"), observed) if is_wrong else None
