"""Rules for what people wrote down: what a module or class is for, rules in documents, and commands to run."""

import re
from collections.abc import Iterator

from leadline.bridges.base.terms import terms
from leadline.bridges.source_code.outline import Part
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.proposals import (
    Proposal,
    called,
    comment_before,
    doc_of,
    is_public,
    opening,
    readable,
    sentences,
)

_DEMAND = re.compile(
    r"\b(?:must|never|cannot|can only|should not be|not (?:allowed|supported|thread.safe)|is required)\b|^do not\b",
    re.I,
)
_DEFAULT = re.compile(r"\b(?:by default|(?<!apply )defaults to|the default (?:\w+ ){0,2}is|at most|limited to)\b", re.I)
_LEANS_ON_OTHERS = re.compile(
    r"^(?:(?:by default|note that|if|when|note:|since|because),? )?(?:this|that|these|those|it|its|they|their|both|each"
    r"|such|otherwise|however|but|and|or|so|also|then|instead|here|there|now|for (?:example|instance)|must|cannot|only"
    r"|in (?:this|that|other|addition|particular)|defaults?|see|we|I|as a result|therefore|thus|additionally|again"
    r"|hence|the (?:default|value|function|method|option) (?:is|must|value))\b"
    r"|\b(?:above|below|following|previous|example|this \w+|these)\b|^[^A-Z`]|^\S+ ?[:(-] |https?://|<\w+|\s\|\s",
    re.I | re.A,
)
_SUBJECT_MATTER = re.compile(r"`[^`]+`|\d")
_WORKING_HEADING = re.compile(r"test|build|develop|contribut|lint|format|set.?up|from source|hacking", re.I)
_WORKING_COMMAND = re.compile(
    r"(?:\$ )?((?:make|just|tox|nox|pytest|ruff|mypy|pre-commit|(?:npm|pnpm|yarn|bun) (?:run|test|ci|build)"
    r"|cargo (?:test|build|clippy|fmt)|go (?:test|build|vet|generate)|(?:uv|poetry|hatch|pdm) (?:run|sync|install|test)"
    r"|pip install -[er]|python3? -m (?:pytest|unittest|pip install -[er]))(?: [^#]*?)?)\s*(?:#.*)?"
)
_SAYS_NOTHING = "class helper base represent represents object function module implements implementation utility new"
_FEWEST_WORDS, _MOST_WORDS = 6, 45


def module_purpose(file: ProjectFile) -> str:
    """Returns the first sentence of the file's docstring, or of the comment that opens it."""
    outline = file.outline
    if outline.language == "python":
        return opening(outline.doc)
    if outline.language == "go":
        doc = comment_before(outline, outline.parts[0].first) if outline.parts else ""
        block = re.search(r"^/\*\s*(Package .*?)\*/\s*package", file.text, re.M | re.S)
        return opening(block[1] if block else doc if doc.startswith("Package ") else "")
    if outline.language == "rust":
        return opening("\n".join(line[3:].strip() for line in outline.lines if line.startswith("//!")))
    # A comment that touches the code is about that code, not about the file.
    block = re.match(r"(?:#!.*\n|\s*['\"]use strict['\"];?\n)*\s*/\*\*?((?:(?!\*/).|\n)*)\*/\n\n", file.text)
    words = re.sub(r"(?m)^\s*\* ?|@(?:file|fileoverview|overview) ", "", block[1]) if block else ""
    return "" if re.search("copyright|licen[cs]e", words, re.I) else opening(words)


def purposes(file: ProjectFile) -> Iterator[Proposal]:
    outline = file.outline
    if news := _new_words(said := module_purpose(file), file.path):
        weight = 1.3 if news > 2 else 0.7
        yield Proposal(
            "ABOUT", "", (f"The module {file.path}", "is described as:", readable(said)), said, 1, weight=weight
        )
    for part in outline.parts:
        if part.kind not in ("class", "function") or part.owner or not is_public(part, outline.language):
            continue
        if _new_words(said := opening(doc_of(outline, part)), part.name) < 4:
            continue
        # A long class is where a module's work is done. An error's docstring says when it is raised.
        length, is_error = part.last - part.first, bool(re.search("Error$|Exception$", part.name))
        if is_error or length >= (20 if part.kind == "class" else 40):
            weight = 0.7 if part.kind == "function" else 0.8 + min(length, 400) / 800
            sentence = f"`{part.name}` in {file.path}", "is described as:", readable(said)
            yield Proposal("ABOUT", part.symbol, sentence, said, part.first, weight=weight)


def _new_words(said: str, name: str) -> int:
    """Counts what a description adds to the name that it describes."""
    return len(set(terms(said)) - set(terms(f"{name} {_SAYS_NOTHING}")))


def _rule_in(sentence: str) -> tuple[str, float] | None:
    """Returns the kind and weight of a sentence that states a rule or a default, and can be read alone."""
    text = readable(sentence)
    if not _FEWEST_WORDS <= len(text.split()) <= _MOST_WORDS or _LEANS_ON_OTHERS.search(text) or not text.endswith("."):
        return None
    if text[0].islower() or not (_DEMAND.search(text) or _DEFAULT.search(text)):
        return None
    weight = 0.65 + 0.25 * bool(_SUBJECT_MATTER.search(text)) + 0.1 * (len(text.split()) < 25)
    return "constraint" if _DEMAND.search(text) else "implemented", weight


def docstring_rules(file: ProjectFile) -> Iterator[Proposal]:
    for part in file.outline.parts:
        if part.kind in ("function", "class") and not part.is_local:
            # Parameters and examples are left out, since their sentences do not say what they are about.
            prose = re.split(
                r"(?m)^\s*(?::\w+[ :][^`]|@\w|\.\. |>>>|```|(?:Args|Examples?|Parameters)\b)",
                doc_of(file.outline, part),
            )[0]
            for said in (said for paragraph in prose.split("\n\n") for said in sentences(paragraph)):
                if rule := _rule_in(said):
                    sentence = f"The documentation of {called(part)} in {file.path}", "says:", readable(said)
                    yield Proposal("RULE", said, sentence, said, part.first, "", rule[0], 0.9 * rule[1], topic=said)


def document_rules(file: ProjectFile) -> Iterator[Proposal]:
    is_for_developers = bool(re.search(r"contribut|develop|architect|design|hacking|style|convention", file.path, re.I))
    for part in file.outline.parts:
        for said in sentences(part.text) if part.kind == "prose" and not part.text.startswith("..") else ():
            if rule := _rule_in(said):
                weight = rule[1] * (1.3 if is_for_developers else 1.1 if "/" not in file.path else 0.95)
                sentence = _where(file, part), "says:", readable(said)
                yield Proposal("RULE", said, sentence, said, part.first, "", rule[0], weight, topic=said)


def _where(file: ProjectFile, part: Part) -> str:
    return f'"{readable(part.parent.text)}" in {file.path}' if part.parent else file.path


def documented_commands(file: ProjectFile) -> Iterator[Proposal]:
    if not re.search(r"readme|contribut|develop|hacking", file.name, re.I):
        return
    for part in file.outline.parts:
        is_working = part.kind == "statement" and part.parent and _WORKING_HEADING.search(part.parent.text)
        if is_working and (found := _WORKING_COMMAND.fullmatch(part.text)) and not found[1].endswith("\\"):
            sentence = _where(file, part), "says to run", f"`{found[1]}`"
            yield Proposal("RUN", found[1], sentence, found[1], part.first, weight=1.2, topic=found[1])
