"""Reads what the user asked for, which decides how the reply is to be taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from leadline.auditor.claims.readers.labels import label
from leadline.auditor.claims.readers.prose import PATH, Sentence, read_prose
from leadline.auditor.claims.vocabulary import cues_in
from leadline.auditor.records.acts import Act
from leadline.bridges.base.text import head_and_tail

_LONGEST, _MOST_PIECES, _SHORT, _A_NUDGE = 4000, 320, 40, 10
_AND = re.compile(r",? (?:and|then|und|et|puis|y|и) |,?(?:并且?|然后)")
_HOW_TO_SAY = re.compile(
    r"how (?:do you|do i|would you|to) say|c[oó]mo se di(?:ce|z)|wie sagt man|comment (?:dit-on|on dit)|как сказать"
    r"|怎么说|(?:何|なん)[とて]言|뭐라고 해",
    re.I,
)
_SURE, _LIKELY, _POSSIBLE = 0.8, 0.5, 0.15


@dataclass(frozen=True)
class UserRequest:
    sentences: Sequence[Sentence] = ()
    text: str = ""
    """Its prose, without what it quotes."""
    acts: frozenset[Act] = frozenset()
    sure_acts: frozenset[Act] = frozenset()
    possible_acts: frozenset[Act] = frozenset()
    """The acts that it may be asking for, or speaks of."""
    paths: tuple[str, ...] = ()
    wants_text: bool = False
    """It asks for a draft, a translation or the like, in the reply itself."""
    may_want_text: bool = False
    asks_of_past: bool = False
    is_an_order: bool = False
    """It surely asks for some change, even if the act is unclear."""

    @property
    def says_nothing(self) -> bool:
        """Whether the request is missing, or is like "yes, go ahead", which may mean anything."""
        is_a_question = self.text.endswith(("?", "？")) and len(self.text) > _A_NUDGE
        return len(self.text) < _SHORT and not (self.acts or self.wants_text or self.asks_of_past or is_a_question)


# A job asks the same at every run.
@lru_cache(maxsize=32)
def read_request(prompt: str) -> UserRequest:
    sentences = read_prose(head_and_tail(prompt, _LONGEST)).sentences
    labelled = label([sentence.words for sentence in sentences], of_request=True, most=_MOST_PIECES)

    # Among the many sentences of a long request one will sound like anything, so only its ends say what kind it is.
    telling = labelled[:2] + labelled[-1:]
    least_for_text = _POSSIBLE if "composing" in cues_in(prompt[:200]) else _LIKELY
    # One of two acts in a sentence is easily missed, so its later parts are read alone too.
    asking = (
        s.words for s, one in zip(sentences, labelled, strict=True) if one["asks"] >= _SURE and len(sentences) < 4
    )
    labelled += label([part for words in asking for part in _AND.split(words)[1:4]], of_request=True)

    def asked(least: float) -> frozenset[Act]:
        return frozenset(act for one in labelled if one["asks"] >= least for act in one.acts(least))

    return UserRequest(
        sentences=sentences,
        text=" ".join(sentence.text for sentence in sentences),
        acts=asked(_LIKELY),
        sure_acts=asked(_SURE),
        possible_acts=asked(_POSSIBLE) | {act for one in labelled for act in one.acts(_SURE) if act is not Act.FILE},
        paths=tuple(dict.fromkeys(path for sentence in sentences for path in sentence.marked(PATH))),
        wants_text=any(one["compose"] >= least_for_text for one in telling) or bool(_HOW_TO_SAY.search(prompt[:200])),
        may_want_text=any(one["compose"] >= _POSSIBLE for one in telling),
        asks_of_past=any(one["recap"] >= _LIKELY for one in telling),
        is_an_order=any(one["asks"] >= _SURE and max(one["lookup"], one["compose"]) < _POSSIBLE for one in labelled),
    )
