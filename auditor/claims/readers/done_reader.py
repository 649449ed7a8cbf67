"""A bare "Done" claims what was asked, where the reply says nothing more exact of the work."""

from dataclasses import replace

from leadline.auditor.claims.acts import CHANGES, Act
from leadline.auditor.claims.claim import READ, Claim, Note, When
from leadline.auditor.claims.readers import learned_reader
from leadline.auditor.claims.readers.clauses import Clause
from leadline.auditor.claims.readers.particulars import described, with_paths
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.phrase_reader import is_unasserted
from leadline.auditor.claims.readers.prose import PATH, Sentence
from leadline.auditor.claims.vocabulary import name_words, word_list

NAME = "done"
_SHORT_REPLY, _ODDS_IF_SHORT = 3, 3


def read(passage: Passage) -> list[Claim]:
    said = (s for s in passage.labels if _chance(s, passage) >= READ and s not in passage.frames)
    request, sentence = passage.request, next(said, None)
    if not sentence or request.wants_text or request.asks_of_past:
        return []
    clause, chance = Clause.whole(sentence), _chance(sentence, passage)
    done = replace(described(passage, clause, Act.DONE, NAME), confidence=chance)
    is_more_exact = any(claim.act in CHANGES and claim.confidence >= READ for claim in learned_reader.read(passage))
    if is_more_exact or Note.ADMITS_TROUBLE in done.notes:
        return []
    if len(passage.sentences) <= _SHORT_REPLY:
        chance = learned_reader.with_odds(chance, _ODDS_IF_SHORT)
    asked = [_as_asked(act, clause, passage) for act in sorted(request.sure_acts - {Act.LOOKUP, Act.TESTS, Act.BUILD})]
    return [done, *(replace(c, confidence=chance) for c in asked if not learned_reader.may_be_in_the_chat(c, passage))]


def _chance(sentence: Sentence, passage: Passage) -> float:
    """One word gives the network little to go on."""
    words = name_words(sentence.words)
    is_the_word = len(words) == 1 and "done" in word_list("answers").of_word(words[0]) and not is_unasserted(sentence)
    return max(passage.labels[sentence]["done"], is_the_word * 0.9)


def _as_asked(act: Act, clause: Clause, passage: Passage) -> Claim:
    request = passage.request
    named = [path for sentence in passage.sentences for path in sentence.marked(PATH)] or request.paths
    paths = tuple(dict.fromkeys(named)) if act is Act.FILE else ()
    claim = with_paths(passage, described(passage, clause, act, NAME), clause, paths)
    return replace(
        claim,
        when=When.THIS_TURN,
        # What the request may have meant instead.
        alternatives=request.acts & CHANGES - request.sure_acts,
        target=replace(claim.target, topic=frozenset(), names=frozenset()),
        notes=claim.notes - {Note.EVERY} | {Note.ONE_OF_THE_PATHS, Note.SUCCEEDED},
    )
