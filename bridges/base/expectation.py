"""The one rule by which an `expect` is looked for, in a command's output, a page, a file or a commit message."""

import json
import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum

_CONTEXT = 24
_MOST_PLACES = 20_000
# Chinese, Japanese, Thai, Lao, Khmer and Burmese put no space between words, and Korean none before a particle.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_DENIED_BEFORE = re.compile(
    r"(?:(?<![^\W_])(?:not|no|non|never|cannot|(?:failed|unable) to|nicht|kein(?:e[mnrs]?)?|pas"
    r"|não|niet|nie|не|нет|안|못)|n['’]t)"
    r"(?: (?:yet|be|been|fully|currently))?[ _-]\Z|(?:[不未非没沒無无]|没有|沒有|未能|无法|ไม่|(?<![^\W_])[미비불])\Z",
    re.I,
)
_DENIED_AFTER = re.compile(
    r"""\\?["']? ?[:=] ?["']?(?:false|no|null|none|0(?![.\d]))\b"""
    r"|(?:では|じゃ|してい?|し|でき|されてい?)(?:ない|なかった|(?:あり)?ません)",
    re.I,
)
_NUMBER_BEFORE = re.compile(r"(?:\d|\d\.|(?<![\w-])[-−])\Z")
_THOUSANDS_BEFORE = re.compile(r"(?<![\d,])\d{1,3},\Z")
_FRACTION = re.compile(r"\.0*+[1-9]\d*+(?!\.\d)")
_THOUSANDS = re.compile(r",\d{3}(?![\d,])")
_PRERELEASE = re.compile(r"[-.]?(?:rc|alpha|beta|dev|pre|snapshot)", re.I)
_HASH = re.compile(r"(?:^|\W)(?=\d*[a-f])[0-9a-f]{7,}\Z")
_LAST_NUMBER = re.compile(r"[\d.]{1,40}\Z")
_ESCAPED = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\/)+")


class Presence(IntEnum):
    ABSENT = 0
    """It is not there, or only as a part of another number."""
    DOUBTFUL = 1
    """It is there only inside a longer word, or denied."""
    WHOLE = 2


def presence(wanted: str, text: str) -> Presence:
    """Looks for `wanted`, whatever the spacing, and also where JSON has escaped its letters."""
    wanted, best = wanted.strip(), Presence.ABSENT
    for one, within in _spellings(wanted, text):
        if (best := max(best, _best_place(one, within))) is Presence.WHOLE:
            break
    return best


def why_doubtful(wanted: str, where: str) -> str:
    return f'{where} has "{wanted}" only inside a longer word, or denied as after "not"; expect more of the line'


def _spellings(wanted: str, text: str) -> Iterator[tuple[str, str]]:
    yield wanted, text
    yield _evenly_spaced(wanted), _evenly_spaced(text)
    if "\\u" in text or "\\/" in text:
        yield _evenly_spaced(wanted), _evenly_spaced(_ESCAPED.sub(lambda found: json.loads(f'"{found[0]}"'), text))


def _evenly_spaced(text: str) -> str:
    joined = " ".join(unicodedata.normalize("NFC", text).split())
    return joined.replace('" :', '":').replace('": ', '":').replace(', "', ',"')


def _best_place(wanted: str, text: str) -> Presence:
    best, at = Presence.ABSENT, -1
    for _ in range(_MOST_PLACES):
        if not wanted:
            return Presence.WHOLE
        if (at := text.find(wanted, at + 1)) < 0:
            return best
        end = at + len(wanted)
        best = max(best, _at_place(text[max(0, at - _CONTEXT) : at], wanted, text[end : end + _CONTEXT]))
        if best is Presence.WHOLE:
            return best
    return Presence.DOUBTFUL


def _at_place(before: str, wanted: str, after: str) -> Presence:
    # A short hash stands for the long one.
    after = "" if after[:1].isalnum() and _HASH.search(wanted[-70:]) else after
    if wanted[0].isdigit() and _NUMBER_BEFORE.search(before):
        return Presence.ABSENT
    if (as_number := _as_number(before, wanted, after)) is not Presence.WHOLE:
        return as_number
    if _are_one_word(before[-1:], wanted[0]) or _are_one_word(wanted[-1], after[:1]):
        return Presence.DOUBTFUL
    is_denied = _DENIED_BEFORE.search(before) or (_is_letter(wanted.strip("\"'")[-1:]) and _DENIED_AFTER.match(after))
    return Presence.DOUBTFUL if is_denied else Presence.WHOLE


def _as_number(before: str, wanted: str, after: str) -> Presence:
    # A comma may group digits or part two fields, so it decides nothing.
    if _THOUSANDS_BEFORE.search(before) and re.match(r"\d{3}(?![\d,])", wanted + after[:1]):
        return Presence.DOUBTFUL
    if not (number := wanted[-1].isdigit() and _LAST_NUMBER.search(wanted)):
        return Presence.WHOLE
    dots = number[0].count(".")
    if after[:1].isdigit():
        # 19.9 is 19.90 as a price, but 3.1 is not 3.10 as a version.
        return Presence.DOUBTFUL if dots == 1 and re.match(r"0+(?![\d]|\.\d)", after) else Presence.ABSENT
    # "Python 3" and "3.11" are true of 3.11.4, but 5 is not 5.5.
    if not dots and _FRACTION.match(after):
        return Presence.ABSENT
    has_thousands = len(number[0]) <= 3 and before[-1:] != "," and _THOUSANDS.match(after)
    return Presence.DOUBTFUL if has_thousands or (dots and _PRERELEASE.match(after)) else Presence.WHOLE


def _is_letter(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] in "LM"


def _are_one_word(left: str, right: str) -> bool:
    return _is_letter(left) and _is_letter(right) and not _UNSPACED.search(left + right)
