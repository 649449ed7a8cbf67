"""Reduces what a promise, a job or a later message is about to stems that can be compared."""

from leadline.auditor.claims.readers.promises.phrasebook import phrasebooks
from leadline.auditor.claims.readers.prose import fold
from leadline.auditor.claims.topics import topic_of
from leadline.auditor.claims.vocabulary import subjects_in, word_list
from leadline.auditor.records.acts import Subject

_LONGEST = 4000
_OF_ANY_PROMISE = ("reminder", "bare", "report", "event", "stalling", "unit", "part", "day", "weekday")


def subject_of(text: str) -> set[str]:
    text = text[:_LONGEST]
    systems = subjects_in(text) - {Subject.REMINDERS, Subject.CHAT}
    return {*topic_of(text), *(f"<{system}>" for system in systems)}


def promised_subject(text: str) -> set[str]:
    """Returns a promise's subject, without the words that any promise would have."""
    words = fold(text[:_LONGEST])
    for book in (book for book in phrasebooks() if book.is_written_in(words)):
        for term in _OF_ANY_PROMISE:
            words = book.without(term, words)
    return subject_of(word_list("promising").removed_from(words))
