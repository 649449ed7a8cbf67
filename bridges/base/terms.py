"""Splits text in any script into search terms: stemmed words and parts of identifiers, without stop words."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

MAX_WORD_LENGTH = 64
"""A longer word is a hash or encoded data, and is cut."""

_ENGLISH_STOP_WORDS = """
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can cannot could couldn d did didn do does doesn doing don during each either else etc even ever every
    few for from further had hadn has hasn have haven having he her here hers him his how however i if in into is isn it
    its itself just let ll m may me might more most much must my myself neither no nor not now of on once only onto or
    other our ours own per please re really s same shall she should shouldn so some such t than that the their theirs
    them themselves then there these they this those through to too until upon us ve very via was wasn we were weren
    what whatever when whenever where whether which while who whom whose why will with within won would wouldn yet you
    your yours
"""
_RUSSIAN_STOP_WORDS = """
    а бы был была были было быть в вам вас ваш весь во вот все всего всех вы где да даже для до его ее ей если есть еще
    ж же за зачем здесь и из или им их к как какая какие какой когда кто куда ли либо меня мне мной мы на над надо нам
    нас наш не него нее нет ни них но ну нужно о об он она они оно от очень по под пожалуйста после потом почему при
    про с сам себе себя со так также такой там те тебя тем то тогда того тоже только том тот тут ты у уже чего чем через
    что чтоб чтобы эта эти это этого этой этом этот эту я
"""
STOP_WORDS = frozenset(f"{_ENGLISH_STOP_WORDS} {_RUSSIAN_STOP_WORDS}".split())

# Scripts written without spaces (Thai, kana, Han), and Hangul, whose words carry their particles.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# `\w` leaves out the vowel signs of Hebrew, Arabic and Indic scripts, which would break their words apart.
_MARKS = "\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
# Slow to compile, so left as text until something that is not ASCII needs it.
_RUNS = rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+(?:(?:\+\+|(?<=\b[cCfF])#)(?!\w))?"
_ASCII_RUNS = re.compile(r"[A-Za-z0-9]+(?:(?:\+\+|(?<=\b[cCfF])#)(?!\w))?")
_CAMEL_CASE_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_PLURAL_ACRONYM = re.compile(r"[A-Z]{2,}s")
_CYRILLIC = re.compile("[а-я]")
_stemmer_lock = threading.Lock()


def terms(text: str) -> list[str]:
    """Returns terms in order, with repeats. `parseURLs` gives its whole and parts; `缓存失效` gives each pair."""
    runs = _ASCII_RUNS.findall(text) if text.isascii() else re.findall(_RUNS, unicodedata.normalize("NFKC", text))
    return [term for run in runs for term in _run_terms(run)]


@lru_cache(maxsize=65536)
def _run_terms(run: str) -> tuple[str, ...]:
    if not run.isascii() and re.match(f"[{_UNSPACED}]", run):
        return tuple(run[start : start + 2] for start in range(max(1, len(run) - 1)))
    run = run[:MAX_WORD_LENGTH]
    is_camel_case = run.isascii() and run != run.lower() and run != run.upper()
    parts = _CAMEL_CASE_PARTS.findall(run) if is_camel_case else []
    words = map(_fold, [run, *parts] if len(parts) > 1 else [run])
    return tuple(_stem(word) for word in words if word not in STOP_WORDS)


def _fold(word: str) -> str:
    word = (word[:-1] if _PLURAL_ACRONYM.fullmatch(word) else word).casefold().replace("ё", "е")
    if word.isascii():
        return word
    bare = "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    # Only Latin letters lose their accents: in Russian, й is not и.
    return bare if bare.isascii() else word


def _stem(word: str) -> str:
    if word == "ids":
        return "id"
    language = "english" if word.isascii() else "russian" if _CYRILLIC.match(word) else None
    if language is None or not word.isalpha():
        return word
    with _stemmer_lock:
        return _stemmer(language)(word)


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    import Stemmer

    stem: Callable[[str], str] = Stemmer.Stemmer(language).stemWord
    return stem
