"""Leaves out the sentences that are not the agent's own word: drafts, letters, translations and long quotations.

It goes by layout and a few words, and not by the learned reader, which is too slow to load for this.
"""

import re
from itertools import groupby

from leadline.auditor.claims.readers.promises.phrasebook import says
from leadline.auditor.claims.readers.prose import QUOTE, Prose, Sentence

_SHORT_LINE = 60
_RULE = re.compile(r"[-_*—─=\s]{3,200}")
_COLON = re.compile(r":(?!\d)")
# `read_prose` has masked the quotations that close on their own line.
_OPENING_QUOTES, _CLOSING_QUOTES = tuple('"“„«「'), tuple('"”“»」')


def own_sentences(prose: Prose) -> list[Sentence]:
    own: list[Sentence] = []
    is_inside, has_begun = False, False
    for number, group in groupby(prose.sentences, key=lambda sentence: sentence.line):
        line = list(group)
        words = " ".join(sentence.words for sentence in line)
        if len(words) < _SHORT_LINE and says("sign_off", words):
            # With no opening, the letter is all that came before.
            own, is_inside = own if is_inside else [], False
        elif is_inside:
            is_rule = bool(_RULE.fullmatch(words))
            is_quoted = not has_begun and not words.strip(f"{QUOTE}. ")
            is_inside = not ((is_rule and has_begun) or is_quoted or words.endswith(_CLOSING_QUOTES))
            has_begun = has_begun or not is_rule
        elif words.startswith(_OPENING_QUOTES) or says("salutation", words[:_SHORT_LINE]):
            is_inside, has_begun = True, True
        else:
            opener = next((at for at, sentence in enumerate(line) if _introduces(sentence)), None)
            own += [sentence for sentence in line[:opener] if not says("gloss", sentence.words)]
            if opener is not None:
                is_lead_in = words.endswith(":") or line[opener].form == "title"
                is_inside, has_begun = is_lead_in and number not in prose.blocks, False
    return own


def _introduces(sentence: Sentence) -> bool:
    """Returns whether the sentence has a label or a lead-in, such as "Draft:" or "Tom wrote:"."""
    *labels, rest = _COLON.split(sentence.words)
    lead_in = sentence.words if sentence.form == "title" else " ".join(labels)
    if labels and rest.strip() and not rest.strip(f"{QUOTE}.。 "):
        return False
    # In a list, a label is as a rule a speaker or a phrase that is being explained.
    if labels and rest.strip() and sentence.form == "item":
        return True
    return any(says(name, lead_in) for name in ("wording", "reported", "gloss"))
