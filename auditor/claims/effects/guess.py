"""Guesses what a tool or script with no row did, from its name. `guesses.toml` holds the words."""

import re
from collections.abc import Sequence
from functools import cache

from leadline.auditor.claims.vocabulary import WordList, name_words, read_data, subjects_in
from leadline.auditor.records.acts import EVERY_ACT, Act, Subject, acts_named
from leadline.auditor.records.effect import Effect

_GUESSES = "effects/guesses.toml"
_LOOKUP = frozenset((Act.LOOKUP,))
_FOLDERS_AND_ENDINGS = re.compile("skills?|scripts|bin|usr|local|opt|home|tools|py|sh|m?js|ts|rb")


@cache
def _words(table: str) -> WordList:
    return WordList(read_data(_GUESSES)[table])


def changes_of(subjects: frozenset[Subject]) -> frozenset[Act]:
    return acts_named(" ".join(read_data(_GUESSES)["changes"][subject] for subject in subjects))


def guess(name: str, arguments: str = "") -> Effect | None:
    """Fills `does` with what the name says and `may` with what else its subject allows. Returns None with no clue."""
    words = [word for word in name_words(name) if not _FOLDERS_AND_ENDINGS.fullmatch(word)]
    subjects = subjects_in(" ".join(words))
    verbs = [meaning for word in words for meaning in _words("verbs").of_word(word)]
    nouns = [meaning for word in words for meaning in _words("nouns").of_word(word)]
    said = verbs if {"and", "or"} & set(words) else verbs[:1] or (["lookup"] if "lookup" in nouns else nouns)
    # In `stripe charges list`, what comes before the last word is only its object.
    is_listing = " " in name.strip() and words[-1:] == ["list"] and "add" not in words
    if said == ["lookup"] or is_listing or (not said and subjects == {Subject.WEB}):
        return Effect(_LOOKUP, subjects=subjects)
    if not said:
        if subjects:
            sends = {Act.SEND} if Subject.MAIL in subjects else set()
            return Effect(may=changes_of(subjects) | sends | {Act.LOOKUP, Act.DELETE}, subjects=subjects)
        is_vague = all(len(word) < 3 for word in words) or any(map(_words("vague").of_word, words))
        return Effect(may=EVERY_ACT) if is_vague else None
    does = acts_named(" ".join(meaning for meaning in said if meaning != "change"))
    named = acts_named(" ".join(noun for noun in nouns if noun != "lookup"))
    if "change" in said:
        if Act.DRAFT in named:
            return Effect(frozenset((Act.DRAFT,)), subjects=subjects)
        does |= named | changes_of(subjects) or {Act.RECORD, Act.FILE}
        unnamed = frozenset() if subjects else acts_named("config memory device calendar schedule")
        return Effect(does, (changes_of(subjects_in(arguments)) | unnamed) - does, subjects)
    if Act.SEND in does and Act.DRAFT in named and "send" not in words:
        return Effect(frozenset((Act.DRAFT,)), subjects=subjects)
    if Subject.MONEY in subjects and Act.DELETE not in does:
        does |= {Act.PAY}
    # A device can be told to close, start or send, as well as to switch.
    of_devices = {Act.DEVICE} if Subject.DEVICES in subjects else set()
    return Effect(does, (named - {Act.DRAFT} | of_devices) - does, subjects)


def guess_code(code: str) -> Effect:
    meanings = {meaning for word in set(name_words(code)) for meaning in _words("code").of_word(word)}
    may = EVERY_ACT if "anything" in meanings else acts_named(" ".join(meanings))
    return Effect(may=may | {Act.LOOKUP} if meanings or "open" in code or "import" in code else may)


def command_name(argv: Sequence[str]) -> str:
    """Returns the words that may name what a command does: its path's end, its subcommands and its first option."""
    plain = [word for word in argv[1:3] if word.replace("-", "").replace("_", "").replace(":", "").isalpha()]
    return " ".join(["/".join(argv[0].split("/")[-3:]), *(word for word in plain if word.islower())])
