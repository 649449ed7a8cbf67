"""Tells a message that only stalls from one that has something to say."""

from leadline.auditor.claims.readers.promises.deadlines import is_only_a_time
from leadline.auditor.claims.readers.promises.phrasebook import Phrasebook, is_blank, phrasebooks
from leadline.auditor.claims.readers.prose import fold, read_prose
from leadline.auditor.claims.vocabulary import word_list

_LONGEST, _READ_FOR_NEWS = 240, 4000


def is_stalling(text: str) -> bool:
    """Returns whether it only says that work goes on, or asks for patience. A new promise is still no result."""
    if len(text) > _LONGEST or any(mark in text for mark in ("?", "？", "```", "://")):
        return False
    words = fold(text).replace("*", "")
    return any(book.is_written_in(words) and _only_stalls(words, book) for book in phrasebooks())


def news_in(text: str) -> str:
    """Returns the sentences that neither ask nor say that work goes on. One with a figure says more than "still"."""
    sentences = (sentence.text for sentence in read_prose(text[:_READ_FOR_NEWS]).sentences)
    return " ".join(one for one in sentences if not one.endswith(("?", "？")) and not _is_unfinished(fold(one)))


def _is_unfinished(words: str) -> bool:
    if any(book.is_written_in(words) and book.has("stalling", words) for book in phrasebooks()):
        return True
    return bool(word_list("unfinished").meanings(words)) and not any(map(str.isdigit, words))


def _only_stalls(words: str, book: Phrasebook) -> bool:
    if not book.has("stalling", words):
        return False
    stretches = [part.strip() for start, end in book.stretches(words) for part in _parts(words[start:end], book)]
    promising = [book.has("bare", stretch) or book.has("report", stretch) for stretch in stretches]
    rest = [stretch for stretch, is_promise in zip(stretches, promising, strict=True) if not is_promise]
    return any(book.has("stalling", stretch) for stretch in rest) and all(
        _says_nothing(stretch, book) or (any(promising) and book.has("event", stretch)) for stretch in rest
    )


def _parts(stretch: str, book: Phrasebook) -> list[str]:
    """Cuts before a promise that is joined on, as in "noch dran und melde mich gleich"."""
    promise = book.term("bare").search(stretch) or book.term("report").search(stretch)
    if promise and book.has("stalling", stretch[: promise.start()]):
        return [stretch[: promise.start()], stretch[promise.start() :]]
    return [stretch]


def _says_nothing(stretch: str, book: Phrasebook) -> bool:
    rest = book.without("stalling", stretch)
    return is_blank(book.without("courtesy", rest)) or is_only_a_time(rest, book)
