"""Finds a quotation in code, whatever comments, annotations or spellings of literals have been put into it."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from leadline.bridges.source_code.languages import CODE, PROSE
from leadline.bridges.source_code.outline import Outline
from leadline.bridges.source_code.quotes import Quotable

_TYPED_NAME = re.compile(r"^((?:\w+ )*[\w.]+)\s*:[^=:]+=(?![=>])")
_SCRIPTS = ("javascript", "typescript")


class QuotableCode(Quotable):
    def __init__(self, path: str, source: str) -> None:
        super().__init__(source)
        self._path, self._source = path, source

    def find(self, quote: str) -> list[tuple[int, int]]:
        if found := super().find(quote):
            return found
        code = _without_comments(self._path, quote)
        return self._uncommented.find(code) or self._untyped.find(_TYPED_NAME.sub(r"\1 =", code))

    @cached_property
    def _uncommented(self) -> Quotable:
        return Quotable(_without_comments(self._path, self._source))

    @cached_property
    def _untyped(self) -> Quotable:
        return Quotable(_without_comments(self._path, _without_types(self._path, self._source)))


@lru_cache(maxsize=16)
def quotable_of(outline: Outline) -> QuotableCode:
    return QuotableCode(outline.path, "\n".join(outline.lines))


def _without_comments(path: str, text: str) -> str:
    """Keeps the line numbers. The text may be a fragment."""
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.token import Comment, Number, Punctuation, String
    from pygments.util import ClassNotFound

    file = PurePosixPath(path)
    language = CODE.get(file.suffix.lower())
    if file.suffix.lower() in PROSE:
        return re.sub(r"<!--.*?-->", lambda found: "\n" * found[0].count("\n"), text, flags=re.S)
    try:
        name = "typescript" if language in _SCRIPTS else language
        lexer = get_lexer_by_name(name, stripnl=False) if name else get_lexer_for_filename(file.name, stripnl=False)
    except ClassNotFound:
        return text
    pieces = []
    for kind, piece in lexer.get_tokens(text):
        is_remark = kind in Comment and kind not in (Comment.Preproc, Comment.PreprocFile)
        if is_remark or kind in String.Doc or kind in String.Affix:
            piece = " " + "\n" * piece.count("\n")
        elif kind in String.Escape:
            piece = f" {piece} "
        elif kind in Number and re.fullmatch(r"\d*\.\d*", piece):
            piece = re.sub(r"^\.", "0.", piece).rstrip("0").rstrip(".") or "0"
        elif kind in Punctuation and language in _SCRIPTS:
            piece = re.sub(r"[{}]", " ", piece)
        pieces.append(piece)
    return "".join(pieces)


def _without_types(path: str, source: str) -> str:
    """Keeps the line numbers. The source is a whole file."""
    language = CODE.get(PurePosixPath(path).suffix.lower())
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if language == "python":
            from leadline.bridges.source_code import python

            return python.without_types(source)
        if language in _SCRIPTS:
            from leadline.bridges.source_code import grammars

            return grammars.without_types(source, language)
    return source
