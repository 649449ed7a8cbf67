"""Extracts the title, the summary or a section from a Markdown page."""

import re

_HEADING = re.compile(r"#{1,6}(?:\s|$)")


def title(text: str) -> str:
    return next((line.strip()[2:].strip() for line in text.split("\n") if line.strip().startswith("# ")), "")


def summary(text: str) -> str:
    """Returns the first paragraph that is not a heading."""
    paragraph: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if line and not _HEADING.match(line):
            paragraph.append(line)
        elif paragraph:
            break
    return " ".join(paragraph)


def section(text: str, heading: str) -> str:
    """Returns the text under `## heading`, up to the next heading of that level."""
    found = re.search(rf"^##[ \t]+{re.escape(heading)}[ \t]*$(.*?)(?=^##?[ \t]|\Z)", text, re.M | re.S | re.I)
    return found[1].strip() if found else ""
