"""Finds what a reply promises for a stated time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Literal

from leadline.auditor.claims.readers.clauses import clauses
from leadline.auditor.claims.readers.deadlines import read_deadline
from leadline.auditor.claims.readers.language import Language, blanked, languages_of
from leadline.auditor.claims.readers.prose import Sentence, read_prose
from leadline.auditor.evidence import shown

MAX_PROMISES = 10
PromiseKind = Literal["report", "reminder"]
_KINDS: tuple[PromiseKind, ...] = ("reminder", "report")


@dataclass(frozen=True)
class ReadPromise:
    text: str
    kind: PromiseKind
    due_at: datetime
    """In UTC. For a span, such as "tomorrow morning", its end."""


def read_promises(text: str, now: datetime, zone: tzinfo | None) -> list[ReadPromise]:
    """`zone` is the one that clock times are meant in; None is this machine's."""
    found: dict[tuple[str, datetime], ReadPromise] = {}
    for sentence in dict.fromkeys(read_prose(text).sentences):
        for language in languages_of(sentence.words):
            if re.search(language.data["promises"]["cue"], sentence.words):
                for promise in _promises_in(sentence, language, now.astimezone(zone)):
                    found.setdefault((promise.kind, promise.due_at), promise)
    return list(found.values())[:MAX_PROMISES]


def _promises_in(sentence: Sentence, language: Language, now: datetime) -> list[ReadPromise]:
    if sentence.words.rstrip("!) ").endswith("?") or language.has("supposing", sentence.words):
        return []
    if language.has("reported", sentence.heading):
        return []
    promises = []
    for clause in clauses(sentence):
        words = clause.words
        for kind in _KINDS:
            match = language.pattern(language.data["promises"][kind]).search(words)
            if not match or language.has("reported", words[: match.start()]):
                continue
            if language.has(
                "offer", words[: match.end()] + language.term("afterthought").split(words[match.end() :])[0]
            ):
                continue
            if language.has("negation", re.split("[,:—–]", blanked("harmless", words[: match.end()]))[-1]):
                continue
            # In "I'll remind you at 9 about the meeting at 10", the second time is the meeting's.
            rest = words[match.start() :]
            timing = language.term("topic").split(rest)[0]
            readings = (read_deadline(part, language, now) for part in (words[: match.start()] + timing, rest))
            if due := next(filter(None, readings), None):
                promises.append(ReadPromise(shown(sentence.text, 240), kind, due.astimezone(UTC)))
                break
    return promises
