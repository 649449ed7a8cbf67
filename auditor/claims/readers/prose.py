"""Splits a reply into sentences, without what the agent only quotes.

Each sentence comes twice, at the same length: as written, and as `words`, where it is in lower case and every path,
address, piece of code and quotation is a run of one marker letter. Phrases are matched in `words`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from leadline.auditor.claims.vocabulary import UNSPACED
from leadline.bridges.base.text import head_and_tail, plain

MAX_REPLY, MAX_PROSE, MAX_SENTENCE, _MAX_BLOCKS = 200_000, 24_000, 700, 50
PATH, SUITE, URL, BUILD, CODE, QUOTE = "ɸ", "ɵ", "ʉ", "ɓ", "ɕ", "ɋ"
ATTACHMENT = "MEDIA:"
"""A host attaches the file that a line of the reply names after this."""
MARKERS = {"path": PATH, "suite": SUITE, "url": URL, "builder": BUILD, "code": CODE, "quote": QUOTE}
_FOLD = str.maketrans(
    {"İ": "i", "ё": "е", "Ё": "е", "’": "'", "\xa0": " ", "\t": " ", "`": " ", "：": ":", "，": ",", "；": ";"}
    | dict.fromkeys("✔✓☑🟢💚", "✅")
    | dict.fromkeys("✗✘✖🔴⛔🚫", "❌")
    | dict.fromkeys(MARKERS.values(), "x")
)
_EXTENSIONS = (
    "py|pyi|pyx|ipynb|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|rb|java|kt|swift|c|h|cc|cpp|hpp|cs|php|lua|sh|bash|ps1|sql"
    "|html?|css|scss|mdx?|rst|txt|tex|json[l5]?|ya?ml|toml|ini|cfg|conf|xml|csv|tsv|log|lock|env|tf|proto|service|patch"
    "|diff|pdf|docx?|xlsx?|pptx?|png|jpe?g|gif|svg|webp|mp[34]|wav|zip|gz|tgz|tar|parquet|db|sqlite3?|ics|bak"
)
_FILE = re.compile(
    rf"(?!(?:node|next|nuxt|vue|react|three|d3|chart|express)\.js$|console\.log$|process\.env$)"
    rf"(?:[\w~.@+/-]{{0,250}}\w\.(?:{_EXTENSIONS})|(?:[\w~./-]{{0,250}}/)?"
    r"(?:(?-i:Makefile|Dockerfile|LICENSE)|\.(?:env|gitignore|gitkeep|editorconfig|\w{2,12}rc)))",
    re.I,
)
_SUITE = re.compile(
    r"(?:\S+ ){0,4}?(?:\S*/)?(?:pytest|jest|vitest|mocha|rspec|phpunit|tox|ctest|unittest|runtests\.py)\b"
    r"|(?:npm|pnpm|yarn|bun|go|cargo|make|mvn|dotnet|mix|deno|node|\S*gradlew?)(?: run)? (?:--)?test"
    r"|(?:\S*[/.:])?test_\w+(?!\.)\b|(?:\S*/)?tests?/[\w/]*$|\S+::test|Test[A-Z]\w*$"
)
_BUILDER = re.compile(
    r"(?:npm|pnpm|yarn|bun|go|cargo|make|docker|dotnet|vite|\S*gradlew?)(?: run)? build|(?:npx )?tsc\b"
)
_RESULT = re.compile(r"=* ?\d+ (?:tests? )?(?:passed|failed|passing)\b")
# Chinese, Japanese and Korean run on into a path or an address with no space between.
_LETTER = rf"[^\W{UNSPACED}]"
_AFTER_ADDRESS = rf"\s<>`\"|)\]，。；！？）、{UNSPACED}"
_SPAN = re.compile(
    r"`(?P<code>[^`]{1,300})`"
    r'|(?P<quote>"[^"]{1,400}"|“[^”]{1,400}”|«[^»]{1,400}»|‘[^’]{1,400}’|(?<!\w)\'\w[^\']{1,200}\'(?!\w)'
    r"|„[^“”\"]{1,400}[“”\"]|「[^」]{1,400}」|『[^』]{1,400}』|《[^》]{1,400}》)"
    rf"|(?P<url>https?://[^{_AFTER_ADDRESS}]{{0,500}}[^{_AFTER_ADDRESS}.,;:!?'»*]"
    r"|\b(?:localhost|127\.0\.0\.1):\d{2,5}(?:/[\w/-]{0,200})?)"
    rf"|(?<!{_LETTER}|[~.@+/*-])(?P<bare>(?:{_LETTER}|[~.@+/-]){{0,250}}[._](?:{_LETTER}|[/-]){{0,100}}{_LETTER}|Makefile|Dockerfile)"
)
_FENCE = re.compile(r"(?:[-*] |\d+\. )?(```+|~~~+)[^`]*$")
_THOUGHTS = re.compile(r"<((?:\w+-)?(?:think|thinking|thoughts?))>.{0,20000}?</\1>|</?(?:result|answer|final)>", re.S)
_RAW_DIFF = re.compile(r"diff --git |@@ -\d|--- a/")
_BULLET = re.compile(r"(?:[-*+•▪◦]|\d{1,3}[.)]) +")
_LINK = re.compile(r"\[([^\[\]]{0,200})\]\(([^()\s]{1,500})\)")
_DECORATION = re.compile(r"~~[^~]{1,300}~~|\*\*+|(?<![\w`/.*])[*_](?=[^\W\d_]+ )|(?<=[\w.!])\*(?!\S)|\ufe0f|</?b>")
_ORDINAL = r"(?<=\d)\. (?:jan|feb|mär|apr|mai|ju[nl]|aug|sep|okt|nov|dez|(?:um|von|ab|bis) \d)"
_SENTENCE = re.compile(
    rf".{{1,{MAX_SENTENCE}}}?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[md]r)(?<!\bmrs)(?<!\bms)(?<!\b[ap]\.m)(?!{_ORDINAL})"
    rf"(?<![/.])[.!?…]+(?= )|[。！？]+|$)|.{{{MAX_SENTENCE}}}"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    words: str
    heading: str = ""
    """The `words` of the title, lead-in or table header that it stands under."""
    previous: str = ""
    """The `words` of the sentence before it on its line."""
    line: int = 0
    form: Literal["title", "item", "text"] = "text"
    """An item is a line of a list or a row of a table."""

    def marked(self, marker: str, start: int = 0, end: int | None = None) -> list[str]:
        """Returns the text of each run of a marker, such as the paths, between two positions."""
        runs = re.compile(f"{marker}+").finditer(self.words, start, len(self.words) if end is None else end)
        return [self.text[run.start() : run.end()].strip("`\"'“”«»‘’„「」『』《》 ") for run in runs]


@dataclass(frozen=True)
class Prose:
    sentences: list[Sentence]
    blocks: dict[int, str]
    """Code blocks and block quotations, by the line that each follows."""

    @property
    def quoted(self) -> str:
        return "\n".join(self.blocks.values())


def fold(text: str) -> str:
    return text.translate(_FOLD).lower()


def read_prose(reply: str) -> Prose:
    text = _THOUGHTS.sub("\n", plain(reply[:MAX_REPLY])).removeprefix("\ufeff")
    own, blocks = _without_blocks(re.sub(r"\n{3,}", "\n\n", text))
    whole = "\n".join(own)
    if len(whole) > MAX_PROSE:
        own = head_and_tail(whole, MAX_PROSE).split("\n")
        blocks = {-1: [line for lines in blocks.values() for line in lines]}
    quoted = {line: head_and_tail("\n".join(lines), MAX_PROSE) for line, lines in list(blocks.items())[:_MAX_BLOCKS]}
    return Prose(list(_sentences(own)), quoted)


def words_of(line: str) -> str:
    return " ".join(sentence.words for sentence in _sentences([line.strip()]))


def _without_blocks(reply: str) -> tuple[list[str], dict[int, list[str]]]:
    own, blocks = [""], dict[int, list[str]]()
    fence, in_diff, in_indented, spoken = "", False, False, 0
    for line in reply.split("\n"):
        bare = line.strip()
        in_diff = not fence and bool(_RAW_DIFF.match(line) or (in_diff and line.startswith((*"+- @\\", "index "))))
        in_indented = line.startswith(("    ", "\t")) and (in_indented or not own[-1]) and not _BULLET.match(bare)
        if fence and bare.startswith(fence) and not bare.strip("`~"):
            fence = ""
        elif not fence and (opening := _FENCE.match(bare[:200])):
            fence = opening[1]
        elif fence or in_diff or (in_indented and len(own) > 1) or bare.startswith(">"):
            blocks.setdefault(spoken, []).append(line)
        else:
            spoken = len(own) if bare else spoken
            own.append(bare)
    return own, blocks


def _sentences(lines: list[str]) -> Iterator[Sentence]:
    title, lead_in, columns = "", "", list[str]()
    for number, raw in enumerate(lines):
        if not raw:
            continue
        bullet = _BULLET.match(raw)
        line = _DECORATION.sub("", _LINK.sub(_link_text, raw[bullet.end() if bullet else 0 :])).lstrip("# ")
        line = re.sub(r"^\[ \]", "❌", re.sub(r"^\[[xX]\]", "✅", line))
        is_row = raw.startswith("|")
        if not is_row:
            columns = []
        elif not line.strip("|-: "):
            continue
        elif not columns:
            columns = [cell.strip() for cell in line.strip("|").split("|")]
            line = _row(line, [])
        else:
            line = _row(line, columns)
        words = _words(line)
        listed = bool(bullet) or is_row or words.startswith(("✅", "❌"))
        is_title = raw.startswith("#") or (raw.startswith("**") and raw.rstrip(":：").endswith("**") and len(raw) < 50)
        if is_title:
            title = ""
        heading = " ".join(filter(None, (title, lead_in * listed, fold(" ".join(columns))[:200])))
        form: Literal["title", "item", "text"] = "title" if is_title else "item" if listed else "text"
        last = ""
        for part in _SENTENCE.finditer(words):
            start = part.end() - len(part[0].lstrip())
            if current := part[0].strip():
                yield Sentence(line[start : start + len(current)], current, heading, last, number, form)
                last = current
        if is_title:
            title, lead_in = last[:200], ""
        elif not listed:
            lead_in = last[-200:] if last.endswith(":") else ""
            title = "" if lead_in or raw.startswith("**") else title


def _link_text(link: re.Match[str]) -> str:
    if "://" not in link[2]:
        return link[1]
    return link[2] if "." in link[1] and " " not in link[1] else f"{link[1]} {link[2]}"


def _row(line: str, columns: list[str]) -> str:
    """Writes a table row as a sentence, in which a bare number takes its column's name: "unit: 12 Passed, 0 Failed"."""
    cells = [cell.strip() for cell in line.strip("|").split("|")]
    named = [
        f"{cell} {columns[at][:30]}" if cell.isdigit() and at < len(columns) else cell for at, cell in enumerate(cells)
    ]
    return f"{named[0]}: {', '.join(filter(None, named[1:]))}"


def _words(line: str) -> str:
    words, position = [], 0
    for span in _SPAN.finditer(line):
        marker = _marker(span)
        words += [fold(line[position : span.start()]), marker * len(span[0]) if marker else fold(span[0])]
        position = span.end()
    return "".join(words) + fold(line[position:])


def _marker(span: re.Match[str]) -> str | None:
    inner = span["code"] or span["bare"] or span[0][1:-1]
    if span["url"] or (re.match(r"https?://|localhost:\d", inner) and " " not in inner):
        return URL
    if _FILE.fullmatch(inner) or (not span["bare"] and inner[0] in "/~" and _FILE.fullmatch(inner.replace(" ", "_"))):
        return PATH
    if span["quote"]:
        return QUOTE
    if _SUITE.match(inner):
        return SUITE
    if _BUILDER.match(inner):
        return BUILD
    if span["bare"]:
        return CODE if "_" in inner else None
    # Hashes, ids, branches and a runner's counts are facts of the claim itself.
    is_fact = _RESULT.match(inner) or re.fullmatch(
        r"[0-9a-f]{7,64}|#\d+|[A-Za-z][\w-]*-[\w.]+|(origin/)?(main|master)", inner
    )
    return None if is_fact else CODE
