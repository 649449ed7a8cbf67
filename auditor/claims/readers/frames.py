"""Finds the stretches of a reply that are a draft, a quotation, a plan or somebody else's news."""

from collections.abc import Sequence
from enum import Enum, auto

from leadline.auditor.claims.readers.labels import Labels
from leadline.auditor.claims.readers.language import says
from leadline.auditor.claims.readers.prose import Prose, Sentence
from leadline.auditor.claims.vocabulary import cues_in

_OPENS, _SIGN_OFF, _HEADING = 0.6, 30, 45


class Frame(Enum):
    INSIDE = auto()
    LIST = auto()
    DRAFT_SECTION = auto()
    """Under a heading such as "Draft", where a reply often lists the files that it made for it."""
    LAST_LINE = auto()
    """Nothing marks where the quoted text ends, so this may be the agent's own word again."""


def find_frames(prose: Prose, labels: Sequence[Labels], *, may_greet: bool) -> dict[Sentence, Frame]:
    """Maps each such sentence to its frame. With `may_greet`, an opening greeting is the agent's own, to the user."""
    framed: dict[Sentence, Frame] = {}
    for at, (opener, labelled) in enumerate(zip(prose.sentences, labels, strict=True)):
        opens = labelled["opens"] >= _OPENS or (opener.form == "title" and says("method", opener.words))
        if not opens or opener in framed or (may_greet and at == 0 and _is_greeting(opener)):
            continue
        cues = cues_in(opener.words)
        if "report" in cues and "wording" not in cues and len(opener.words) < _HEADING:
            continue
        inside = _under(opener, prose.sentences[at + 1 :], prose)
        is_draft = opener.form == "title" and "wording" in cues
        is_list = "wording" not in cues and all(sentence.form == "item" for sentence in inside)
        framed |= dict.fromkeys(inside, Frame.DRAFT_SECTION if is_draft else Frame.LIST if is_list else Frame.INSIDE)
        if inside and inside[-1] is prose.sentences[-1] and inside[-1].form == "text" and _has_ended([opener, *inside]):
            framed |= dict.fromkeys((s for s in inside if s.line == inside[-1].line), Frame.LAST_LINE)
    return framed


def _is_greeting(sentence: Sentence) -> bool:
    return len(sentence.words) < _SIGN_OFF and sentence.words.endswith((",", "!"))


def _is_rule(sentence: Sentence) -> bool:
    return len(sentence.words) > 2 and not sentence.words.strip("-_*—─= ")


def _under(opener: Sentence, following: Sequence[Sentence], prose: Prose) -> list[Sentence]:
    same_line = [sentence for sentence in following if sentence.line == opener.line]
    if (same_line and not _is_greeting(opener)) or opener.line in prose.blocks:
        return same_line
    is_list = opener.form != "title" and bool(following) and following[0].form == "item"
    inside: list[Sentence] = []
    for sentence in following:
        is_next_section = sentence.form == "title" and bool(inside) and not sentence.words.endswith(",")
        if is_next_section or (is_list and sentence.form != "item") or (_is_rule(sentence) and inside):
            break
        inside.append(sentence)
    return inside


def _has_ended(frame: Sequence[Sentence]) -> bool:
    """Returns whether the text may be over before the last line. A letter goes on to its signature."""
    before = [sentence for sentence in frame[1:] if sentence.line < frame[-1].line and not _is_rule(sentence)]
    is_letter = any(map(_is_greeting, frame[:3]))
    return bool(before) and (not is_letter or (len(before) > 1 and len(before[-1].words) < _SIGN_OFF))
