import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.bridges.channels.telegram.split import shorten, split_text
from tests.support.telegram_html import units


@pytest.mark.parametrize(
    ("text", "limit", "parts"),
    [
        ("", 5, []),
        (" \n\n", 5, []),
        ("abcde", 5, ["abcde"]),
        ("ab\ncd\nef", 5, ["ab\ncd", "ef"]),
        ("a\n  b c d", 7, ["a", "  b c d"]),
        ("one two three", 9, ["one two", "three"]),
        ("abcdefg", 3, ["abc", "def", "g"]),
        ("😀😀😀", 5, ["😀😀", "😀"]),
    ],
)
def test_text_is_cut_at_a_line_end_then_a_space_then_anywhere(text, limit, parts):
    assert split_text(text, limit) == parts


@given(st.text("ab \n😀é", max_size=200), st.integers(2, 30))
def test_every_part_fits_and_only_white_space_is_lost(text, limit):
    parts = split_text(text, limit)
    assert all(part.strip() and units(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert units(shorten(text, limit)) <= limit


def test_a_limit_that_fits_no_character_is_refused():
    with pytest.raises(ValueError, match="limit"):
        split_text("😀", 1)


def test_the_telegram_library_is_loaded_only_when_something_is_sent():
    code = "import sys, leadline.bridges.channels.telegram.bot; print(sorted({'telegram', 'httpx'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
