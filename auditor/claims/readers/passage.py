"""A reply made ready for readers: its sentences, their labels, and what was asked."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import Protocol, TypeVar

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.readers.frames import Frame, find_frames
from leadline.auditor.claims.readers.labels import Labels, label
from leadline.auditor.claims.readers.prose import PATH, Sentence, read_prose
from leadline.auditor.claims.readers.request import read_request
from leadline.auditor.records.acts import Act

T = TypeVar("T")


class Passage:
    def __init__(self, reply: str, prompt: str = "") -> None:
        self.reply, self.prompt = reply, prompt
        self.prose, self.request = read_prose(reply), read_request(prompt)
        self.sentences = self.prose.sentences
        self._labels = label([sentence.words for sentence in self.sentences])
        self.labels: dict[Sentence, Labels] = dict(zip(self.sentences, self._labels, strict=True))
        # Looking a sentence up in the list would take minutes for a reply of thousands of lines.
        self._positions = {sentence: position for position, sentence in reversed(list(enumerate(self.sentences)))}
        self._cache: dict[object, object] = {}

    @cached_property
    def frames(self) -> dict[Sentence, Frame]:
        may_greet = bool(self.request.acts) and not (self.request.wants_text or self.request.may_want_text)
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


class Reader(Protocol):
    def __call__(self, passage: Passage, /) -> list[Claim]: ...
