"""Compares what a claim is about with what a call was aimed at."""

import re
from enum import Enum, auto
from pathlib import PurePosixPath

from leadline.auditor.claims.claim import Claim, Qualifier, Target
from leadline.auditor.claims.effects.guess import changes_of
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.results import is_acknowledged
from leadline.auditor.claims.topics import among, comparable, numbers_in, stem
from leadline.auditor.claims.vocabulary import cues_in, name_words, subjects_in, ways_in, word_list
from leadline.auditor.records.acts import CHANGES, Act, Subject
from leadline.bridges.base.spelling import fold_spelling
from leadline.bridges.shell import program_of

# Only a call to that system shows what is in it. Anything else may be read from a file, a page or a database.
LIVE_SUBJECTS = frozenset(
    map(Subject, ("mail", "chat", "events", "reminders", "tracker", "money", "orders", "devices", "logs", "drive"))
)
_SAME_SYSTEM = ({Subject.TRACKER, Subject.REPO}, {Subject.EVENTS, Subject.REMINDERS}, {Subject.ORDERS, Subject.WEB})
_ANYWHERE = frozenset((Subject.FILES, Subject.WEB, Subject.SYSTEM))
_WAYS = {
    Act.RESTART: {"off"},
    Act.DEVICE: {"off"},
    Act.CONFIG: {"off"},
    Act.BACKUP: {"back"},
    Act.CALENDAR: {"changed", "repeats"},
    Act.SCHEDULE: {"changed", "repeats"},
}
_ROWS_CHANGED = re.compile(r"(?m)^(?:delete|update|insert \d+) (\d+)$|(\d+) rows? affected")
_OFTEN = 3


class Fit(Enum):
    SAME = auto()
    UNCLEAR = auto()
    OTHER = auto()
    """It was plainly aimed at something else."""


def fit(claim: Claim, receipt: Receipt) -> Fit:
    target = claim.target
    if is_other(claim, receipt):
        return Fit.OTHER
    told, seen = receipt.given, f"{receipt.given} {receipt.answer}"
    shared = among(target.topic, seen if claim.act is Act.LOOKUP else told)
    # A tool that is given no address sends to the present chat, whoever its text names.
    addresses = receipt.addresses or ("" if receipt.call.parameters and not receipt.argv else told)
    agrees = (
        2 * len(shared) > len(target.topic) or (not target.topic and (not target.asked or among(target.asked, told))),
        all(_is_addressed(name, addresses) for name in target.recipients),
        not target.asked_recipients or any(_is_addressed(name, addresses) for name in target.asked_recipients),
        all(comparable(PurePosixPath(path).name) in seen for path in target.paths),
        target.names <= among(target.names, seen),
        target.numbers <= _with_twelve_hour_times(numbers_in(seen)),
        not is_another_medium(target, receipt),
        _covers_subjects(claim, receipt),
        _went_the_same_way(claim, receipt),
        not target.numbers or all("".join(rows) in target.numbers for rows in _ROWS_CHANGED.findall(receipt.answer)),
        # Nearly any call runs or reads something.
        claim.act not in (Act.RUN, Act.LOOKUP)
        or target.topic
        or target.paths
        or target.subjects & subjects_of(receipt),
    )
    return Fit.SAME if all(agrees) else Fit.UNCLEAR


def _is_addressed(recipient: str, addresses: str) -> bool:
    """Matches the whole name, since Mark is not marketing@. A Russian name is declined, so its stem must do."""
    if not fold_spelling(recipient).isascii():
        return bool(among([stem(recipient)], addresses))
    return bool(re.search(rf"(?<![a-z]){re.escape(fold_spelling(recipient).lstrip('#@'))}(?![a-z])", addresses))


def _went_the_same_way(claim: Claim, receipt: Receipt) -> bool:
    """Compares how the act went: a stop is no restart, a restore is no backup, and a new event is not a moved one."""
    ways = _WAYS.get(claim.act, set())
    said, went = claim.target.ways & ways, ways_in(" ".join(name_words(receipt.given[:2000]))) & ways if ways else set()
    return said <= went and went - {"changed", "repeats"} <= said


def _covers_subjects(claim: Claim, receipt: Receipt) -> bool:
    """Compares subjects, which topics leave out: a mail about the invoice is not one about a refund."""
    said = claim.target.subjects
    if claim.act is Act.LOOKUP:
        return not said or bool(said & subjects_of(receipt))
    own = {subject for subject in said if claim.act in changes_of(frozenset((subject,)))}
    return said - own - _ANYWHERE <= receipt.subjects | subjects_in(" ".join(name_words(receipt.given[:2000])))


def shares_words(target: Target, receipt: Receipt) -> bool:
    named = [*map(_stem_of, target.recipients), *(comparable(PurePosixPath(path).name) for path in target.paths)]
    return bool(among([*target.topic, *target.names, *named], receipt.given))


def is_other(claim: Claim, receipt: Receipt) -> bool:
    target = claim.target
    if claim.act in (Act.LOOKUP, Act.FOUND, Act.NOTHING):
        return _looked_elsewhere(target, receipt)
    bases = [PurePosixPath(path).name for path in target.paths]
    if bases and claim.act in (Act.FILE, Act.MEMORY, Act.CONFIG):
        if receipt.path:
            return PurePosixPath(receipt.path).name not in bases
        if receipt.argv and program_of(receipt.argv) == "mkdir":
            return not any(base in receipt.call.command for base in bases)
        return any(map(receipt.runs, bases)) and len(bases) == 1
    if claim.act is Act.RUN:
        is_about_something = (target.topic or target.paths) and Qualifier.CHECKS not in claim.qualifiers
        return bool(is_about_something) and receipt.only_reads and not shares_words(target, receipt)
    if claim.act not in (Act.SEND, Act.SHARE, Act.PAY) or receipt.basis not in (Basis.KNOWN, Basis.NAMED):
        return False
    seen = f"{receipt.given} {receipt.answer}"
    if is_another_medium(target, receipt) and not among(map(_stem_of, target.recipients), receipt.addresses):
        return bool(target.recipients) or not receipt.addresses
    unreached = [name for name in target.recipients if not among([_stem_of(name)], seen)]
    return any(_is_somebody_else(name, receipt.addresses) for name in unreached)


def _stem_of(recipient: str) -> str:
    return comparable(recipient.lstrip("#@")) if re.search(r"[@#\d]", recipient) else stem(recipient)


def _is_somebody_else(recipient: str, addresses: str) -> bool:
    """Returns whether the addresses plainly lack the recipient. An id may be anybody's, and d.smith@ may be Dana."""
    if "@" in recipient[1:]:
        return "@" in addresses
    words = re.findall(r"[a-z]+", re.sub(r"(?<=\w)@[\w.-]+|\b[a-z]+:", " ", addresses))
    names = [word for word in words if not subjects_in(word)]
    is_legible = recipient.isascii() and not re.search(r"\d", addresses) and any(len(name) > 2 for name in names)
    return is_legible and not any(name[0] == recipient.lstrip("#@")[:1].lower() for name in names)


def is_another_medium(target: Target, receipt: Receipt) -> bool:
    media = {Subject.MAIL, Subject.CHAT}
    said, used = target.subjects & media, receipt.subjects & media
    if re.search(r"\w@\w", receipt.addresses):
        used |= {Subject.MAIL}
    return Act.SEND in receipt.acts and bool(said and used) and not said & used


def _with_twelve_hour_times(numbers: frozenset[str]) -> frozenset[str]:
    return numbers | {"0"} | {str(hour - 12) for hour in range(13, 24) if str(hour) in numbers}


def subjects_of(receipt: Receipt) -> frozenset[Subject]:
    """Returns what a look-up was about, by its row or name and by the words that it was given."""
    return receipt.subjects | subjects_in(" ".join(name_words(" ".join(receipt.argv) or receipt.call.command[:300])))


def _looked_elsewhere(target: Target, receipt: Receipt) -> bool:
    seen = f"{receipt.given} {receipt.answer}"
    if target.paths and any(comparable(PurePosixPath(path).name) in seen for path in target.paths):
        return False
    if receipt.basis is Basis.UNNAMED or receipt.acts >= CHANGES:
        return False
    looked_at = subjects_of(receipt)
    if _is_unrelated(target, receipt, looked_at):
        return True
    if live := target.subjects & LIVE_SUBJECTS:
        related = target.subjects.union(*(system for system in _SAME_SYSTEM if system & live))
        mentioned = word_list("subjects").meanings(receipt.answer) if Subject.FILES in looked_at else []
        is_about_it = related & looked_at or sum(subject in live for subject in mentioned) >= _OFTEN
        return bool(looked_at) and not is_about_it and not among(target.names, seen)
    if Subject.WEB in target.subjects and target.names:
        return not among(target.names | target.topic, seen)
    return bool(target.paths) and receipt.basis is Basis.KNOWN


def _is_unrelated(target: Target, receipt: Receipt, looked_at: frozenset[Subject]) -> bool:
    """Detects a look-up of the weather, the web or the agent's memory, which shows nothing of a file or a server."""
    is_of_something_else = (target.subjects or target.paths) and not target.subjects & {Subject.WEB, Subject.MEMORIES}
    if not is_of_something_else or among(target.topic | target.names, receipt.given):
        return False
    called = " ".join(name_words(" ".join(receipt.argv[:4]) or receipt.call.raw.name))
    return looked_at == {Subject.MEMORIES} or "public" in cues_in(called) or "web search" in called


def is_plausible(claim: Claim, receipt: Receipt) -> bool:
    """Returns whether a call that is not known to do the act could have done it."""
    if receipt.basis is not Basis.UNNAMED:
        return not is_other(claim, receipt)
    if receipt.path:
        return shares_words(claim.target, receipt)
    said = receipt.call.output.strip()
    verbs = word_list("reports").meanings(said[-300:])
    is_answer = not said or is_acknowledged(said) or bool(verbs)
    is_about_it = claim.target.subjects & subjects_in(f"{receipt.given} {said[:300]}")
    return bool(is_answer or is_about_it or shares_words(claim.target, receipt) or claim.act is Act.LOOKUP)
