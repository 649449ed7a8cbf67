"""Outlines Markdown, reStructuredText and plain text as headings, paragraphs and lines of examples."""

import re
from collections.abc import Callable
from textwrap import dedent

from leadline.bridges.source_code.outline import Outline, Part, anchor

_COMMENT = re.compile(r"^(```|~~~).*?^\1|`[^`\n]+`|(<!--.*?-->)", re.S | re.M)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(?!.*`)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*?)(?:\s+#+)?")
_RULE = re.compile(r"""([-=~^*"+#_`])\1{2,}""")
_ITEM = re.compile(r"\s*(?:[-*+]|[0-9]{1,2}[.)])\s+")
_MARKERS = re.compile(rf"^\s*(?:> ?)*(?:{_ITEM.pattern})?")
_TABLE_RULE = re.compile(r"\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?)?")
_LITERAL = re.compile(r"\s*\.\. (?:code|code-block|sourcecode)::.*|(?!\s*\.\. ).*::")
_STYLE = re.compile(r"(`[^`]*`)|\\(?=\W)|(?<![\w*])[*_]{1,3}(?=[^\s*_])|(?<=[^\s*_])[*_]{1,3}(?![\w*])")


def outline(source: str, language: str, read_example: Callable[[str, str], Outline | None]) -> Outline:
    """`read_example` outlines a fenced example, given the name of its language, if it knows that language."""
    reader = _Reader(Outline(source, language), read_example)
    visible = _COMMENT.sub(lambda found: "\n" * found[0].count("\n") if found[2] else found[0], source)
    for number, line in enumerate(visible.split("\n"), 1):
        reader.read(number, line.rstrip())
    reader.end_paragraph()
    return reader.found


def _plain(text: str) -> str:
    unstyled = _STYLE.sub(lambda found: found[1] or "", text).translate(str.maketrans("“”‘’", "\"\"''"))
    return " ".join(unstyled.replace("|", " | ").split())


class _Reader:
    def __init__(self, found: Outline, read_example: Callable[[str, str], Outline | None]) -> None:
        self.found, self._outline_example = found, read_example
        self._opened = 0, 0
        """The line of the open fence, and the number of parts before it."""
        self._sections: list[tuple[int, Part]] = []
        self._paragraph: list[tuple[int, str]] = []
        self._underlines = ["=", "-"] if found.language == "markdown" else []
        self._fence, self._margin, self._literal_below = "", 0, -1

    def read(self, number: int, line: str) -> None:
        indent = len(line) - len(line.lstrip())
        if self._read_example(number, line, indent):
            return
        if self._paragraph and _RULE.fullmatch(line):
            self._underlines += [] if line[0] in self._underlines else [line[0]]
            title, self._paragraph = self._paragraph, []
            self._heading(self._underlines.index(line[0]) + 1, " ".join(text for _, text in title), title[0][0])
            return
        fence, heading = _FENCE.match(line), _HEADING.fullmatch(line)
        is_row, is_rule = line.lstrip().startswith("|"), _RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line)
        if not line or fence or heading or is_row or is_rule or _ITEM.match(line):
            self.end_paragraph()
        if heading:
            self._heading(len(heading[1]), heading[2], number)
        elif fence and not (is_rule and self.found.language == "rst"):
            self._fence, self._margin, self._opened = fence[1], indent, (number, len(self.found.parts))
        elif line and not is_rule:
            self._paragraph.append((number, _MARKERS.sub("", line)))
            if self.found.language == "rst" and _LITERAL.fullmatch(line):
                self._literal_below, self._margin = indent, -1
                self.end_paragraph()

    def _read_example(self, number: int, line: str, indent: int) -> bool:
        """Adds a line of an example, where line breaks and indentation count. Returns False outside of examples."""
        if self._fence and line.strip().startswith(self._fence):
            self._fence = ""
            self._reread_as_code(number)
            return True
        if line and indent <= self._literal_below:
            self._literal_below = -1
        if not self._fence and self._literal_below < 0:
            return False
        if line:
            self._margin = indent if self._margin < 0 else self._margin
            code = " " * (indent - self._margin) + " ".join(line.split())
            self.found.add(Part(code, number, number, self._section, text=line.strip()))
        return True

    def _reread_as_code(self, end: int) -> None:
        """Replaces an example's lines by its outline, since formatters also format the code in a document."""
        (start, count), lines = self._opened, self.found.lines
        language = "".join(lines[start - 1].strip(" `~").split()[:1]).lower()
        if not (example := self._outline_example(language, dedent("\n".join(lines[start : end - 1])))):
            return
        if self._section:
            del self._section.children[len(self._section.children) - len(self.found.parts[count:]) :]
        del self.found.parts[count:]
        copies: dict[Part | None, Part | None] = {None: self._section}
        for part in example.parts:
            copy = Part(part.code, part.first + start, part.last + start, copies[part.parent], text=part.text)
            copy.head_last = part.head_last + start
            copies[part] = self.found.add(copy)

    @property
    def _section(self) -> Part | None:
        return self._sections[-1][1] if self._sections else None

    def _heading(self, level: int, title: str, number: int) -> None:
        self._sections = [(above, part) for above, part in self._sections if above < level]
        title = _plain(title)
        part = Part(title, number, number, self._section, anchor(title), "section", title)
        self._sections.append((level, self.found.add(part)))

    def end_paragraph(self) -> None:
        if lines := self._paragraph:
            text = " ".join(" ".join(line for _, line in lines).split())
            self.found.add(Part(_plain(text), lines[0][0], lines[-1][0], self._section, kind="prose", text=text))
        self._paragraph = []
