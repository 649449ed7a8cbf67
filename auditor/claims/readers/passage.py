"""A reply made ready for readers: its sentences, their labels, and what was asked."""

from collections.abc import Callable
from functools import cached_property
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

    def listed_under(self, sentence: Sentence) -> list[Sentence]:
        items = []
        for following in self.sentences[self.sentences.index(sentence) + 1 :]:
            if following.form != "item" or following.line == sentence.line:
                break
            items.append(following)
        return items

    def once(self, work: Callable[["Passage"], T]) -> T:
        """Caches a result that several claims need."""
        if work not in self._cache:
            self._cache[work] = work(self)
        return self._cache[work]  # type: ignore[return-value]


class Reader(Protocol):
    def __call__(self, passage: Passage, /) -> list[Claim]: ...
