"""Finds what a reply promises. In doubt it finds nothing: a false promise wakes an agent in vain."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from itertools import chain
from typing import Literal

from leadline.auditor.claims.readers.promises.deadlines import is_only_a_time, read_deadline
from leadline.auditor.claims.readers.promises.drafts import own_sentences
from leadline.auditor.claims.readers.promises.phrasebook import ABBREVIATION, Phrasebook, phrasebooks
from leadline.auditor.claims.readers.prose import MAX_REPLY, Sentence, read_prose
from leadline.bridges.base.text import safe_line

MAX_PROMISES = 10
PromiseKind = Literal["report", "reminder"]
_QUESTION = re.compile(r"[?？]\W{0,6}$")
_CUT_SHORT = re.compile(rf"{ABBREVIATION}$")


@dataclass(frozen=True)
class ReadPromise:
    text: str
    kind: PromiseKind
    due_at: datetime | None
    """In UTC. For a span, such as "tomorrow morning", its end. None for a report that has no stated time."""


@dataclass(frozen=True)
class _Place:
    """The stretch of a sentence that holds a phrase, and those next to it."""

    start: int
    own: str
    before: list[str]
    after: list[str]

    @classmethod
    def of(cls, match: re.Match[str], stretches: list[tuple[int, int]]) -> "_Place":
        words = match.string
        before = [words[start:end] for start, end in stretches if end <= match.start()]
        after = [words[start:end] for start, end in stretches if start >= match.end()]
        edges = [*match.span(), *chain(*stretches[len(before) : len(stretches) - len(after)])]
        return cls(min(edges), words[min(edges) : max(edges)], before[-1:], after[:2])


def read_promises(text: str, now: datetime, zone: tzinfo | None, *, open_ended: bool = False) -> list[ReadPromise]:
    """Returns the reply's promises. `zone` is the one that clock times are meant in; None is this machine's.

    With `open_ended`, a report that has no time is read too: "I'll let you know when it's done".
    """
    lowered = text[:MAX_REPLY].lower().replace("’", "'").replace("ё", "е")
    if not (books := [book for book in phrasebooks() if book.may_promise(lowered)]):
        return []
    prose = read_prose(text)
    spoken = {sentence.words: _language_of(sentence.words, books) for sentence in _rejoin(prose.sentences)}
    if not any(spoken.values()):
        return []
    own = list({sentence.words: sentence for sentence in _rejoin(own_sentences(prose))}.values())
    timed: dict[tuple[str, datetime], ReadPromise] = {}
    untimed: list[ReadPromise] = []
    for at, sentence in enumerate(own):
        if not (book := spoken.get(sentence.words)):
            continue
        for promise in _promises_in(sentence, book, now.astimezone(zone)):
            if promise.due_at:
                timed.setdefault((promise.kind, promise.due_at), promise)
            elif open_ended:
                # Only the first counts. After a request, "I'll get back to you" waits for the user's answer.
                untimed = [] if any(_asks(earlier.words, book) for earlier in own[:at]) else [promise]
                open_ended = False
    # "I'll keep you posted" beside "I'll report back at 5" is the same promise.
    has_report = any(kind == "report" for kind, _ in timed)
    return [*timed.values(), *([] if has_report else untimed)][:MAX_PROMISES]


def _rejoin(sentences: list[Sentence]) -> list[Sentence]:
    """Joins sentences that `read_prose` cut at an abbreviation, as in "in ca. 10 Minuten"."""
    joined: list[Sentence] = []
    for sentence in sentences:
        if joined and _CUT_SHORT.search(joined[-1].words) and sentence.previous == joined[-1].words:
            last = joined.pop()
            joined.append(replace(last, text=f"{last.text} {sentence.text}", words=f"{last.words} {sentence.words}"))
        else:
            joined.append(sentence)
    return joined


def _language_of(words: str, books: list[Phrasebook]) -> Phrasebook | None:
    """Picks the language in which the words promise something. "Te aviso" is both Spanish and Portuguese."""
    fitting = [book for book in books if book.may_promise(words) and next(_phrases(words, book), None)]
    return max(fitting, key=lambda book: len(book.term("telltale").findall(words)), default=None)


def _phrases(words: str, book: Phrasebook) -> Iterator[tuple[str, re.Match[str]]]:
    return ((name, match) for name in ("reminder", "bare", "report") for match in book.term(name).finditer(words))


def _asks(words: str, book: Phrasebook) -> bool:
    return bool(_QUESTION.search(words)) or book.has("request", words)


def _promises_in(sentence: Sentence, book: Phrasebook, now: datetime) -> Iterator[ReadPromise]:
    words = sentence.words
    if sentence.form == "title" or (_QUESTION.search(words) and not book.has("tag_question", words)):
        return
    stretches, seen = book.stretches(words), set()
    for name, match in _phrases(words, book):
        place = _Place.of(match, stretches)
        if place.start in seen or not _is_meant(match, place, book):
            continue
        seen.add(place.start)
        has_event = any(book.has("event", part) for part in (*place.before, place.own, *place.after[:1]))
        try:
            due = _deadline(match, place, book, now, has_event=has_event)
        except ValueError:
            continue
        text = safe_line(sentence.text, 240)
        if due:
            yield ReadPromise(text, "reminder" if name == "reminder" else "report", due.astimezone(UTC))
        elif (has_event or name == "bare") and not book.has("distant", words):
            yield ReadPromise(text, "report", None)


def _is_meant(match: re.Match[str], place: _Place, book: Phrasebook) -> bool:
    """Returns whether the phrase is the agent's own, is for one occasion, and has no condition."""
    words = match.string
    before, after = words[: match.start()], words[match.end() :]
    if book.has("not_before", before[place.start :]) or book.term("not_after").match(words, match.end()):
        return False
    if book.has("reported", before) or book.has("request", before):
        return False
    scope = book.term("but").split(before)[-1] + match[0] + book.term("afterthought").split(after)[0]
    if book.has("user", scope) or book.has("standing", scope):
        return False
    # German, Japanese and Korean have one word for "when" and "if".
    return not book.has("condition", book.without("event", scope))


def _deadline(
    match: re.Match[str], place: _Place, book: Phrasebook, now: datetime, *, has_event: bool
) -> datetime | None:
    own, phrase_at = book.without("not_a_time", place.own), match.start() - place.start
    # In "I'll remind you at 9 about the meeting at 10", the second time is the meeting's.
    timing = own[:phrase_at] + book.term("topic").split(own[phrase_at:])[0]
    # In "Lo envié a las 9 y te aviso cuando responda", the time is that of the sending.
    joints = [found.start() for found in book.term("and").finditer(own) if found.start() <= phrase_at]
    start = joints[-1] if joints and has_event else 0
    near = [stretch for stretch in (*place.before, *place.after) if is_only_a_time(stretch, book)]
    readings = (read_deadline(" ".join([part[start:], *near]), book, now) for part in (timing, own))
    return next(filter(None, readings), None)
