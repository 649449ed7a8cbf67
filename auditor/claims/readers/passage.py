"""A reply made ready for readers: its sentences, their labels, which are not the agent's own word, and the request."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.readers.labels import Labels, label
from leadline.auditor.claims.readers.language import says
from leadline.auditor.claims.readers.prose import PATH, Prose, Sentence, read_prose
from leadline.auditor.claims.readers.request import UserRequest, read_request
from leadline.auditor.claims.vocabulary import cues_in
from leadline.auditor.records.acts import Act

_OPENS, _SIGN_OFF, _HEADING = 0.6, 30, 45
T = TypeVar("T")


class Frame(Enum):
    """Where a sentence stands in a draft, a quotation, a plan or somebody else's news."""

    INSIDE = auto()
    LIST = auto()
    DRAFT_SECTION = auto()
    """Under a heading such as "Draft", where a reply often lists the files that it made for it."""
    LAST_LINE = auto()
    """Nothing marks where the quoted text ends, so this may be the agent's own word again."""


def find_frames(prose: Prose, labels: Sequence[Labels], *, may_greet: bool) -> dict[Sentence, Frame]:
    """Maps the framed sentences to their frames. With `may_greet`, an opening greeting is the agent's own."""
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


class Passage:
    def __init__(self, reply: str, prompt: str = "") -> None:
        self.reply, self.prompt = reply, prompt
        self.prose = read_prose(reply)
        self.sentences = self.prose.sentences
        self._labels = label([sentence.words for sentence in self.sentences])
        self.labels: dict[Sentence, Labels] = dict(zip(self.sentences, self._labels, strict=True))
        # Looking a sentence up in the list would take minutes for a reply of thousands of lines.
        self._positions = {sentence: position for position, sentence in reversed(list(enumerate(self.sentences)))}
        self._cache: dict[object, object] = {}

    @cached_property
    def request(self) -> UserRequest:
        """Reading a long request costs more than all else, so readers ask for it only once a sentence may claim."""
        return read_request(self.prompt)

    @cached_property
    def frames(self) -> dict[Sentence, Frame]:
        request = self.request if any(map(_is_greeting, self.sentences[:1])) else UserRequest()
        may_greet = bool(request.acts) and not (request.wants_text or request.may_want_text)
        return find_frames(self.prose, self._labels, may_greet=may_greet)

    def is_own_report(self, sentence: Sentence, act: Act) -> bool:
        """Returns whether the sentence stands where the agent could be reporting this act."""
        request, frame = self.request, self.frames.get(sentence)
        is_asked = act in request.acts or (act is Act.FILE and bool(request.paths) and PATH in sentence.words)
        if request.wants_text and not is_asked and act is not Act.DRAFT:
            return False
        if frame is Frame.DRAFT_SECTION:
            return act is Act.FILE and sentence.form == "item"
        return not frame or (frame is not Frame.INSIDE and is_asked)

    def after(self, sentence: Sentence) -> Iterator[Sentence]:
        return (self.sentences[position] for position in range(self._positions[sentence] + 1, len(self.sentences)))

    def listed_under(self, sentence: Sentence) -> list[Sentence]:
        return list(takewhile(lambda item: item.form == "item" and item.line != sentence.line, self.after(sentence)))

    def once(self, work: Callable[["Passage"], T]) -> T:
        """Caches a result that several claims need."""
        if work not in self._cache:
            self._cache[work] = work(self)
        return self._cache[work]  # type: ignore[return-value]


Reader = Callable[[Passage], list[Claim]]
