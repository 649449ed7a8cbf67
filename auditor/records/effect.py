"""What a tool or a program is declared to do, in the operator's settings or in a table of effects."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

from leadline.auditor.records.acts import EVERY_ACT, Act, Subject
from leadline.bridges.base.spelling import fold_spelling

TRAITS = ("nothing", "shell", "process", "delegate", "wrapper", "pause", "later", "elsewhere", "unsure", "undoes")
_ACTS = {act.name.lower(): frozenset((act,)) for act in EVERY_ACT} | {"anything": EVERY_ACT}
_ACTS |= {"message": _ACTS["send"], "read": _ACTS["lookup"], "save": _ACTS["file"]}
_SUBJECTS = {subject.value: subject for subject in Subject} | {"email": Subject.MAIL}


@dataclass(frozen=True)
class Effect:
    does: frozenset[Act] = frozenset()
    may: frozenset[Act] = frozenset()
    subjects: frozenset[Subject] = frozenset()
    traits: frozenset[str] = frozenset()


@cache
def read_effect(text: str) -> Effect:
    """Reads a declaration such as "send mail". Raises ValueError for an unknown word."""
    does: set[Act] = set()
    may: set[Act] = set()
    subjects, traits, acts = set(), set(), does
    for word in re.findall(r"\w+", fold_spelling(text)) or [""]:
        if known := next((w for w in (word, word.removesuffix("s")) if w in _ACTS and word not in _SUBJECTS), None):
            acts |= _ACTS[known]
        elif known := next((w for w in (word, f"{word}s", word.removesuffix("s")) if w in _SUBJECTS), None):
            subjects.add(_SUBJECTS[known])
        elif word in TRAITS:
            traits.add(word)
        elif word == "may":
            acts = may
        else:
            close = get_close_matches(word, [*_ACTS, *_SUBJECTS], 2) or sorted(_ACTS)
            raise ValueError(f'has no effect called "{word[:40]}"; use {", ".join(close)}')
    if does == EVERY_ACT:
        does, may = set(), does
    return Effect(frozenset(does), frozenset(may - does), frozenset(subjects), frozenset(traits))
