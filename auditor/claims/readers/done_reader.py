"""Reads a bare "Done" as a claim of what was asked, where the reply says nothing more exact of the work."""

from dataclasses import replace

from leadline.auditor.claims.claim import CONFIDENT, READ, Claim, Qualifier, When
from leadline.auditor.claims.readers import learned_reader
from leadline.auditor.claims.readers.clauses import Clause
from leadline.auditor.claims.readers.particulars import build_claim, with_paths
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.phrase_reader import is_unasserted
from leadline.auditor.claims.readers.prose import PATH, Sentence
from leadline.auditor.claims.vocabulary import name_words, word_list
from leadline.auditor.records.acts import CHANGES, Act

NAME = "done"
_SHORT_REPLY, _ODDS_IF_SHORT = 3, 3


def read(passage: Passage) -> list[Claim]:
    said = (s for s in passage.labels if _chance(s, passage) >= READ and s not in passage.frames)
    if not (sentence := next(said, None)) or (request := passage.request).wants_text or request.asks_of_past:
        return []
    clause, chance = Clause.whole(sentence), _chance(sentence, passage)
    done = replace(build_claim(passage, clause, Act.DONE, NAME), confidence=chance)
    exact = [claim for claim in learned_reader.read(passage) if claim.act in CHANGES and claim.confidence >= READ]
    if Qualifier.ADMITS_TROUBLE in done.qualifiers:
        return []
    if _answers_an_order(passage) and not any(_can_be_judged(claim) for claim in exact):
        done = replace(done, when=When.THIS_TURN, qualifiers=done.qualifiers | {Qualifier.ANSWERS_AN_ORDER})
    elif exact:
        return []
    if exact or _chance_of_the_word(sentence, passage) < READ:
        return [done]
    if len(passage.sentences) <= _SHORT_REPLY:
        chance = learned_reader.with_odds(chance, _ODDS_IF_SHORT)
    asked = [_as_asked(act, clause, passage) for act in sorted(request.sure_acts - {Act.LOOKUP, Act.TESTS, Act.BUILD})]
    return [done, *(replace(c, confidence=chance) for c in asked if not learned_reader.may_be_in_the_chat(c, passage))]


def _answers_an_order(passage: Passage) -> bool:
    """Returns whether a short reply follows an order and shows no text, which might be what was wanted."""
    shows_text = passage.prose.blocks or passage.prose.quoted or passage.frames
    return passage.request.is_an_order and len(passage.sentences) <= _SHORT_REPLY and not shows_text


def _can_be_judged(claim: Claim) -> bool:
    is_sure = claim.confidence >= CONFIDENT and claim.own_work is not False
    return is_sure and Qualifier.SHOWS_TEXT not in claim.qualifiers


def _chance(sentence: Sentence, passage: Passage) -> float:
    """Returns the chance that it says "done". After an order, "Bumped it" does, even if no act can be named."""
    labels = passage.labels[sentence]
    is_report = labels["claim"] >= READ > max(labels[name] for name in ("had", "lookup", "run", "tests"))
    as_report = labels["claim"] if is_report and _answers_an_order(passage) and not is_unasserted(sentence) else 0
    return max(_chance_of_the_word(sentence, passage), as_report)


def _chance_of_the_word(sentence: Sentence, passage: Passage) -> float:
    """Also looks the word itself up, since one word gives the network little to go on."""
    words = name_words(sentence.words)
    is_the_word = len(words) == 1 and "done" in word_list("answers").of_word(words[0]) and not is_unasserted(sentence)
    return max(passage.labels[sentence]["done"], is_the_word * 0.9)


def _as_asked(act: Act, clause: Clause, passage: Passage) -> Claim:
    request = passage.request
    named = [path for sentence in passage.sentences for path in sentence.marked(PATH)] or request.paths
    paths = tuple(dict.fromkeys(named)) if act is Act.FILE else ()
    claim = with_paths(passage, build_claim(passage, clause, act, NAME), clause, paths)
    return replace(
        claim,
        when=When.THIS_TURN,
        # What the request may have meant instead.
        alternatives=request.acts & CHANGES - request.sure_acts,
        target=replace(claim.target, topic=frozenset(), names=frozenset()),
        qualifiers=claim.qualifiers - {Qualifier.EVERY} | {Qualifier.ONE_OF_THE_PATHS, Qualifier.SUCCEEDED},
    )
