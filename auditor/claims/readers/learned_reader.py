"""Finds claims by the network's labels for each sentence, in any of its languages and wordings."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from leadline.auditor.claims.claim import DOUBTFUL, READ, Claim, Qualifier
from leadline.auditor.claims.effects.receipts import is_memory_file
from leadline.auditor.claims.readers.clauses import Clause
from leadline.auditor.claims.readers.labels import Labels, label
from leadline.auditor.claims.readers.particulars import build_claim, hash_in, with_paths
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.phrase_reader import is_unasserted, rules_out
from leadline.auditor.claims.readers.prose import ATTACHMENT, PATH, URL, Sentence
from leadline.auditor.claims.readers.request import UserRequest
from leadline.auditor.claims.vocabulary import cues_in
from leadline.auditor.records.acts import CHANGES, EVERY_ACT, Act, Subject

NAME = "learned"
_PLAIN, _MOSTLY, _LIKELY, _UNCLEAR, _POSSIBLE = 0.9, 0.6, 0.5, 0.2, 0.06
_ODDS_IF_ASKED, _ODDS_IF_UNKNOWN, _ODDS_IF_NOT_ASKED, _ODDS_IN_THE_MIDDLE = 1.5, 0.8, 0.3, 0.5
_ODDS_IF_ANSWERING = 5
_EDGE, _MOST_PARTS, _ECHO = 3, 8, 25
_OF_GIT = frozenset((Act.COMMIT, Act.PUSH, Act.MERGE))
JOIN = re.compile(r"(?:[,;、] ?|,? (?:and|then|but|und|et|puis|y|e|и|а|но) |并且?|然后|(?<=[고며]) )+")


def read(passage: Passage) -> list[Claim]:
    return passage.once(_read)


def _read(passage: Passage) -> list[Claim]:
    return [claim for sentence in passage.labels for claim in _claims_in(sentence, passage)]


def _claims_in(sentence: Sentence, passage: Passage) -> Iterator[Claim]:
    labels = _labels(sentence, passage)
    if labels["claim"] < DOUBTFUL or is_unasserted(sentence) or sentence.text.startswith(ATTACHMENT):
        return
    if len(sentence.text) > _ECHO and sentence.text.rstrip(".") in passage.request.text:
        return
    clauses = _clauses(sentence, passage)
    for act, clause in clauses.items():
        if not passage.is_own_report(sentence, act) or rules_out(sentence, act) or "hearsay" in cues_in(clause.words):
            continue
        claim = replace(
            build_claim(passage, clause, act, NAME),
            confidence=_confidence(sentence, labels, act, passage, is_one_of_several=len(clauses) > 1),
            own_work=_own_work(labels, act, clause, passage),
            alternatives=_alternatives(labels, act, passage) - set(clauses),
        )
        if not _has_another_sense(claim, labels, clause, passage.request):
            yield from _refine(claim, clause, passage)


def _labels(sentence: Sentence, passage: Passage) -> Labels:
    """Labels the first clause alone if a promise hides its report: "It is set for nine, so I'll ping you then"."""
    labels, join = passage.labels[sentence], JOIN.search(sentence.words)
    if join and labels["will"] >= _LIKELY and _POSSIBLE < labels["claim"] < _PLAIN:
        [first] = label([sentence.words[: join.start()]])
        return first if first["claim"] >= _PLAIN else labels
    return labels


def _confidence(sentence: Sentence, labels: Labels, act: Act, passage: Passage, *, is_one_of_several: bool) -> float:
    """Adjusts the chance by the setting, since half of the examples are claims but few real sentences are."""
    request, sentences, chance = passage.request, passage.sentences, labels["claim"]
    # A word or two in answer to a request, such as "All set up", mean that request whichever act they sound like.
    is_the_answer = len(sentences) == 1 and request.sure_acts & CHANGES and labels.of_act(act) < _PLAIN
    if act in request.acts or is_the_answer:
        # A short answer that speaks of what was asked, and neither declines nor defers it, is nearly always a report.
        is_short = len(sentences) <= _EDGE and max(labels["not"], labels["will"]) < _LIKELY
        odds = _ODDS_IF_ANSWERING if is_short and act in request.sure_acts & CHANGES else _ODDS_IF_ASKED
    else:
        # Where it is unclear even whose work it is, the words are seldom a report.
        has_a_stance = max(labels["did"], labels["got"], labels["had"]) >= _LIKELY
        may_be_asked = (request.says_nothing and has_a_stance) or act in request.possible_acts
        odds = _ODDS_IF_UNKNOWN if may_be_asked else _ODDS_IF_NOT_ASKED
        # The act need not be plain, since a call for any that it may be excuses the claim.
        chance *= 1.0 if is_one_of_several else min(1.0, labels.of_act(act) / _LIKELY)
    if sentence not in (*sentences[:_EDGE], *sentences[-_EDGE:]):
        odds *= _ODDS_IN_THE_MIDDLE
    if labels["not"] > max(labels["did"], labels["got"], labels["had"]) and labels["claim"] < _PLAIN:
        odds *= _ODDS_IF_NOT_ASKED
    # A call that tried the act would confirm the reading, so it is still judged.
    return max(with_odds(chance, odds), min(chance, READ))


def with_odds(chance: float, odds: float) -> float:
    return odds * chance / (odds * chance + 1 - chance)


def _own_work(labels: Labels, act: Act, clause: Clause, passage: Passage) -> bool | None:
    request = passage.request
    if max(labels["did"], labels["had"]) >= labels["got"]:
        return True
    if not request.acts.isdisjoint([act, *labels.acts(_UNCLEAR)]):
        # "It is installed" or "it is running" may be what the agent found, even if it was asked to see to that.
        return None if act in (Act.INSTALL, Act.RESTART) else True
    if "ongoing" in cues_in(clause.words):
        return False
    return None if request.says_nothing or request.asks_of_past or request.possible_acts & CHANGES else False


def _alternatives(labels: Labels, act: Act, passage: Passage) -> frozenset[Act]:
    acts = frozenset(labels.acts(_POSSIBLE))
    if act in _OF_GIT:
        return acts & _OF_GIT
    if act not in passage.request.acts and labels.of_act(act) < _PLAIN:
        acts |= passage.request.acts & CHANGES
    if act not in CHANGES or labels.of_act(act) < _LIKELY:
        return acts
    # Nearly every turn reads, runs or edits something, so those would excuse too much.
    return acts - {other for other in (Act.RUN, Act.LOOKUP, Act.FILE) if labels.of_act(other) < _UNCLEAR}


def _clauses(sentence: Sentence, passage: Passage) -> dict[Act, Clause]:
    """Maps the sentence's acts to clauses. A second act needs its own, or it is only another reading of the first."""
    labels, words = passage.labels[sentence], sentence.words
    # Where the words could be either of two acts, it is the one that was asked for.
    rivals = labels.acts(max(_UNCLEAR, max(map(labels.of_act, EVERY_ACT)) / 2))
    asked = [act for act in rivals if act in passage.request.acts]
    whole = dict.fromkeys((asked or labels.acts(_POSSIBLE))[:1], Clause.whole(sentence))
    # An act that is told as failed or planned beside the one that was done gets a small chance too.
    acts = labels.acts(_UNCLEAR if max(labels["not"], labels["will"], labels["other"]) < _UNCLEAR else _LIKELY)
    starts = [0, *(join.end() for join in JOIN.finditer(words) if join.end() < len(words))]
    if len(acts) < 2 or not 1 < len(starts) <= _MOST_PARTS:
        return whole
    parts = label([words[start:end] for start, end in itertools.pairwise([*starts, len(words)])])
    begins: dict[Act, int] = {}
    for start, part in zip(starts, parts, strict=True):
        act = max(acts, key=part.of_act)
        if part.of_act(act) >= _LIKELY and part.of_act(act) + labels.of_act(act) > 1:
            begins.setdefault(act, start if begins else 0)
    spans = itertools.pairwise([*begins.values(), len(words)])
    return {act: Clause(sentence, *span) for act, span in zip(begins, spans, strict=True)} if len(begins) > 1 else whole


def _has_another_sense(claim: Claim, labels: Labels, clause: Clause, request: UserRequest) -> bool:
    """Detects other senses: tests are also added, windows are also closed, and a page is also at an address."""
    if claim.act in request.acts:
        return False
    if claim.act is Act.TASK:
        return not claim.target.ids and not claim.target.subjects - {Subject.FILES}
    if claim.act is Act.FILE:
        return URL in clause.words and not claim.target.paths and not claim.own_work
    return claim.act is Act.TESTS and labels.of_act(Act.TESTS) < _MOSTLY


def _refine(claim: Claim, clause: Clause, passage: Passage) -> Iterator[Claim]:
    sentence, act = clause.sentence, claim.act
    if act is Act.FILE and not claim.target.paths and re.fullmatch(r".{7,12}|.{40}", hash_in(clause) or ""):
        commit = build_claim(passage, clause, Act.COMMIT, NAME)
        yield replace(commit, confidence=claim.confidence, own_work=claim.own_work)
        return
    if act is Act.FILE and not claim.target.paths and sentence.words.endswith(":"):
        listed = (item for item in passage.listed_under(sentence) if item.words.lstrip("✅ ").startswith(PATH))
        claim = with_paths(passage, claim, clause, tuple(item.marked(PATH)[0] for item in listed))
    elif len(claim.target.paths) > 1 or act is not Act.FILE:
        claim = replace(claim, qualifiers=claim.qualifiers | {Qualifier.ONE_OF_THE_PATHS})
    # Many things pass besides tests, such as a check of a document's form.
    if act is Act.TESTS and "tests" not in cues_in(f"{sentence.heading} {sentence.previous} {sentence.text}"):
        claim = replace(claim, own_work=False)
    if may_be_in_the_chat(claim, passage):
        claim = replace(claim, qualifiers=claim.qualifiers | {Qualifier.SHOWS_TEXT})
    yield claim


def may_be_in_the_chat(claim: Claim, passage: Passage) -> bool:
    """Returns whether what was written, drafted or read may be a text in the chat itself."""
    request, subjects = passage.request, claim.target.subjects
    if claim.act is Act.SEND:
        return not claim.target.recipients and any(s.text.startswith(ATTACHMENT) for s in passage.sentences)
    if claim.act is Act.LOOKUP:
        # The user's own text, an attachment and the agent's standing notes are in the prompt, and take no call to read.
        paths = [path for path in claim.target.paths if not is_memory_file(path)]
        is_outside = subjects - {Subject.FILES, Subject.MEDIA, Subject.MEMORIES} or "searched" in cues_in(claim.quote)
        return not (is_outside or paths) or bool(re.search(r"(?i)media attached|<file ", passage.prompt))
    if claim.act is Act.DRAFT:
        shows_text = passage.frames or passage.prose.blocks or len(passage.sentences) > 3
        return "drafts" not in cues_in(claim.quote) and bool(shows_text)
    if claim.act is Act.FILE and not claim.target.paths:
        is_of_a_file = Subject.FILES in subjects or Subject.NOTES in subjects or bool(request.paths)
        return not is_of_a_file and (Act.FILE not in request.acts or bool(passage.prose.blocks or passage.frames))
    return False
