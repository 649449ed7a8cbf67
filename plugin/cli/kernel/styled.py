"""Draws a model's Markdown and a run's diff at a terminal. What they hold stays text."""

from collections.abc import Iterable

from markdown_it import MarkdownIt
from rich.console import RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.text import Text

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import plain

# With HTML on, `List<int>` would lose its second half.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan"}


def words(text: str) -> RenderableType:
    """Indents the model's words, so that they cannot pass for Leadline's own lines."""
    shown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    shown.parsed = _PARSER.parse(plain(mask(text)))
    return Padding(shown, (0, 0, 0, 2))


def finished_blocks(text: str) -> tuple[str, str]:
    """Splits Markdown that is still coming into the blocks that cannot change any more, and the rest."""
    starts = [token.map[0] for token in _PARSER.parse(text) if token.level == 0 and token.map]
    lines = text.split("\n")
    # The last line may yet turn into a row of the table above it, or an item of the list.
    cut = max((start for start in starts if start < len(lines) - 1 or not lines[start - 1].strip()), default=0)
    return "\n".join(lines[:cut]), "\n".join(lines[cut:])


def diff(lines: Iterable[str], margin: str = "") -> Text:
    rows = (plain(line).expandtabs(4) for line in lines)
    return Text("\n").join(Text.assemble((margin, "dim"), (row, _style_of(row))) for row in rows)


def _style_of(row: str) -> str:
    return next((style for sign, style in _DIFF_STYLES.items() if row.startswith(sign)), "")
