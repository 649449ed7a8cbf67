"""Chooses the reader for a file by its name. Each reader is imported only when a file needs it."""

from contextlib import suppress
from pathlib import PurePosixPath

from leadline.bridges.source_code.outline import Outline

CODE = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".tsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".go": "go",
    ".rs": "rust",
}
PROSE = {".md": "markdown", ".markdown": "markdown", ".mdx": "markdown", ".rst": "rst"}
_DATA = dict.fromkeys((".json", ".jsonc", ".json5"), "json")


def read_outline(path: str, source: str) -> Outline:
    """Outlines a text with Unix line ends. One that its own reader cannot parse is outlined by its tokens."""
    found = _read(PurePosixPath(path), source)
    found.path = path
    return found


def _read(file: PurePosixPath, source: str) -> Outline:
    suffix = file.suffix.lower()
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        if CODE.get(suffix) == "python":
            from leadline.bridges.source_code import python

            return python.outline(source)
        if language := (CODE | _DATA).get(suffix):
            from leadline.bridges.source_code import grammars

            return grammars.outline(source, language)
        if suffix in PROSE or file.name == "README":
            from leadline.bridges.source_code import prose

            return prose.outline(source, PROSE.get(suffix, "markdown"), _read_example)
    from leadline.bridges.source_code import lexed

    return lexed.outline(source, file.name)


def _read_example(language: str, source: str) -> Outline | None:
    """Takes a language by its name or by its suffix."""
    known = CODE | _DATA
    suffix = next((suffix for suffix, name in known.items() if language in (suffix[1:], name)), None)
    return read_outline(f"example{suffix}", source) if suffix else None
