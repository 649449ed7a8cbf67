"""Outlines any other file by its tokens, as Pygments finds them. Braces or else indentation nest its parts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pygments.lexers import get_lexer_for_filename, guess_lexer
from pygments.token import Comment, Name, String
from pygments.util import ClassNotFound

from leadline.bridges.source_code.outline import Outline, Part, PartKind

_WITH_BRACES = ("C", "C++", "C#", "Java", "PHP", "Dart", "CSS", "SCSS", "Objective-C", "Protocol Buffer", "Zig")
_WITH_TABLES = ("TOML", "INI")
_WITH_BARE_WORDS = ("Bash", "Docker", "Makefile")
"""Where a space or a kind of quote changes the meaning."""
_TOKEN = re.compile(r"\n|\w+|\S")
_KEY = re.compile(r"""(?:export |readonly )?["']?([\w.-]+)["']? ?[:=]""")


class _Token(NamedTuple):
    text: str
    line: int
    defines: PartKind | None = None


def outline(source: str, file_name: str) -> Outline:
    try:
        options = {"stripnl": False}
        is_script = source.startswith("#!") and "." not in file_name
        lexer = guess_lexer(source.partition("\n")[0], **options) if is_script else None
        lexer = lexer or get_lexer_for_filename(re.sub(r"^(Dockerfile)\..*", r"\1", file_name), **options)
        language, pieces = lexer.name, list(lexer.get_tokens(source))
    except ClassNotFound:
        language, pieces = "text", [(Name, source)]
    found = Outline(source, language, knows_symbols=False)
    (_by_braces if language in _WITH_BRACES else _by_lines)(found, list(_tokens(pieces, language)))
    return found


def _tokens(pieces: list[tuple[tuple[str, ...], str]], language: str) -> Iterator[_Token]:
    line, string, pattern = 1, "", re.compile(r"\n|\S+") if language in _WITH_BARE_WORDS else _TOKEN
    for kind, text in [*pieces, (Name, "\n")]:
        if kind in String and kind not in String.Doc and (string or text != "\\\n"):
            string += text
            continue
        if string:
            is_plain = language not in _WITH_BARE_WORDS and re.fullmatch(r"""'[^'"$#\\]*'""", string)
            yield _Token(f'"{string[1:-1]}"' if is_plain else string, line)
            line, string = line + string.count("\n"), ""
        is_directive = kind in (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
        if kind in String.Doc or (kind in Comment and not is_directive):
            text = "\n" * text.count("\n")
        defines: PartKind | None = "function" if kind in Name.Function else "class" if kind in Name.Class else None
        for word in pattern.findall(text):
            yield _Token(word, line, defines)
            line += word == "\n"


def _add(found: Outline, tokens: list[_Token], parent: Part | None) -> Part:
    words = [token.text for token in tokens]
    code = " ".join(
        word for word, then in zip(words, [*words[1:], ""], strict=True) if word != "," or then not in ("]", "}")
    )
    first, last = tokens[0].line, tokens[-1].line + tokens[-1].text.count("\n")
    part = Part(code, first, last, parent, text=found.lines[first - 1].strip())
    if defined := next((token for token in tokens if token.defines), None):
        part.name, part.kind = defined.text, defined.defines or "value"
    elif found.language in _WITH_BRACES:
        assigned = re.match(r"[^(=]*?(\w+) = (?!=)|# define (\w+)", code)
        part.name, part.kind = (assigned[1] or assigned[2], "value") if assigned else ("", "statement")
    elif key := _KEY.match(part.text):
        part.name, part.kind = key[1], "value" if found.language in _WITH_BARE_WORDS else "field"
    return found.add(part)


def _by_braces(found: Outline, tokens: list[_Token]) -> None:
    parent, pending = None, list[_Token]()
    for token in tokens:
        ends = token.text in (";", "{", "}") or (token.text == "\n" and pending and pending[0].text == "#")
        pending += [token] if token.text not in ("\n", "}") else []
        if ends and pending:
            part, pending = _add(found, pending, parent), []
            parent = part if token.text == "{" else parent
        if token.text == "}" and parent:
            parent.last, parent = token.line, parent.parent
    if pending:
        _add(found, pending, parent)


def _by_lines(found: Outline, tokens: list[_Token]) -> None:
    above: list[tuple[int, Part]] = []
    pending, open_brackets = list[_Token](), 0
    for token in tokens:
        if token.text != "\n":
            pending.append(token)
            if found.language not in ("text", "INI", *_WITH_BARE_WORDS):
                open_brackets += (token.text in ("(", "[")) - (token.text in (")", "]"))
        elif pending and pending[-1].text == "\\":
            pending.pop()
        elif pending and (open_brackets <= 0 or token is tokens[-1]):
            line = found.lines[pending[0].line - 1].expandtabs()
            is_table = found.language in _WITH_TABLES and line.lstrip().startswith("[")
            indent = -1 if is_table else 0 if found.language == "TOML" else len(line) - len(line.lstrip())
            above = [(outer, part) for outer, part in above if outer < indent]
            part = _add(found, pending, above[-1][1] if above else None)
            if is_table:
                part.name, part.kind = line.partition("]")[0].strip("[ "), "field"
            above, pending, open_brackets = [*above, (indent, part)], [], 0
