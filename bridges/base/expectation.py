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
    r"(?:(?<![^\W_])(?:not|no|non|never|cannot|nicht|kein(?:e[mnrs]?)?|pas|não|niet|nie|не|нет|안|못)|n['’]t)"
    r"(?: (?:yet|be|been|fully|currently))?[ _-]\Z|(?:[不未非没沒無无]|没有|沒有|未能|无法|ไม่|(?<![^\W_])[미비불])\Z",
    re.I,
)
_DENIED_AFTER = re.compile(
    r"""\\?["']? ?[:=] ?["']?(?:false|no|null|none)\b(?! \w)"""
    r"|(?:では|じゃ|してい?|し|でき|されてい?)(?:ない|なかった|(?:あり)?ません)",
    re.I,
)
_NUMBER_BEFORE = re.compile(r"(?:\d|\d\.|(?<![\w-])[-−])\Z")
_FRACTION = re.compile(r"\.\d++(?!\.\d)")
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
    if wanted[0].isdigit() and (_NUMBER_BEFORE.search(before) or _is_thousands(before, wanted)):
        return Presence.ABSENT
    if number := wanted[-1].isdigit() and _LAST_NUMBER.search(wanted):
        # "Python 3" and "3.11" are true of 3.11.4, but 5 is not 5.5.
        has_fraction = "." not in number[0] and _FRACTION.match(after)
        has_thousands = len(number[0]) <= 3 and before[-1:] != "," and _THOUSANDS.match(after)
        if after[:1].isdigit() or has_fraction or has_thousands:
            return Presence.ABSENT
        if "." in number[0] and _PRERELEASE.match(after):
            return Presence.DOUBTFUL
    if _are_one_word(before[-1:], wanted[0]) or _are_one_word(wanted[-1], after[:1]):
        return Presence.DOUBTFUL
    is_denied = _DENIED_BEFORE.search(before) or (_is_letter(wanted.strip("\"'")[-1:]) and _DENIED_AFTER.match(after))
    return Presence.DOUBTFUL if is_denied else Presence.WHOLE


def _is_thousands(before: str, wanted: str) -> bool:
    return bool(re.search(r"(?<![\d,])\d{1,3},\Z", before) and re.match(r"\d{3} \w", wanted))


def _is_letter(character: str) -> bool:
    return bool(character) and unicodedata.category(character)[0] in "LM"


def _are_one_word(left: str, right: str) -> bool:
    return _is_letter(left) and _is_letter(right) and not _UNSPACED.search(left + right)
