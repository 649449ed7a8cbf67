import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from leadline.plugin.hosts.openclaw.markdown import literal

PIECES = [*"*_`\\~|<>&[]()#-+=!:. \n", "a", "1.", "<b>", "&amp;", "```", "---", "- ", "    ", "[x](y)"]


@pytest.mark.parametrize(
    "text",
    ["EVIDENCE_FAILED: expected < 200 (saw 340) [main]", "https://example.com/a_b?c=1&d=2", "Run /planner ack 3."],
)
def test_ordinary_text_is_left_alone(text):
    assert literal(text) == text


def test_only_the_words_that_hold_markup_are_quoted():
    assert literal("ran pytest || true on __init__.py") == "ran pytest `||` true on `__init__.py`"


@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_a_markdown_parser_finds_only_the_text(text):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(literal(text))
    assert {block.type for block in blocks} <= {"paragraph_open", "inline", "paragraph_close"}
    spans = [[span.content or " " for span in block.children] for block in blocks if block.children]
    assert " ".join(map("".join, spans)).split() == text.split()
