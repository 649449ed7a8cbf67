"""Renders a repository's Markdown. HTML in it stays text, and it can link to or load nothing."""

from markdown_it import MarkdownIt
from markupsafe import Markup

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import plain

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def as_html(markdown: str) -> Markup:
    tokens = _PARSER.parse(mask(plain(markdown)))
    for token in (*tokens, *(child for block in tokens for child in block.children or ())):
        if token.type.startswith("heading_"):
            token.tag = "h3"
        if token.type.startswith("link_"):
            token.tag = "u"
        token.attrs = {"title": token.attrs["href"]} if "href" in token.attrs else {}
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))
