"""Stores notes, and the conventions that an operator states in a goal, each with its source."""

import re
from collections.abc import Iterable
from typing import Literal

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.learning import profile
from leadline.kernel.experience.records import Note
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.likeness import is_same, keywords
from leadline.kernel.experience.store.quotes import WITHHELD, masked_line, safe_excerpt
from leadline.kernel.experience.store.store import ExperienceStore, StoreChange

LONGEST_NOTE, MOST_AGENT_NOTES = 1000, 500
_COPIED_WORDS, _CONVENTIONS_PER_GOAL, _LONGEST_CONVENTION = 6, 3, 400
# Wording that applies beyond the present task. "The build always fails" reports; "Always use tabs" states a rule.
_STANDING_RULE = re.compile(
    r"(?:^|[,:;] |\b(?:we|you|please|should|must|and|but) )(?:always|never(?! mind))\b"
    r"|\b(?:from now on|going forward|in (?:the )?future|by convention|as a rule|remember(?: that|:))"
    r"|\b(?:our|team|project) (?:convention|rule|policy|standard)s?(?: is| are|:)",
    re.I,
)
# Text that was pasted into a goal is not the operator's own.
_PASTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|\"[^\"]{60,2000}\"", re.S | re.M)


def add_note(
    store: ExperienceStore, text: str, author: Literal["operator", "agent"], source: str, *, seen: Iterable[str] = ()
) -> Note:
    """Stores a note. `seen` is the tool output that the agent has read, which it may not copy into a note."""
    if not 0 < len(text.strip()) <= LONGEST_NOTE:
        raise LeadlineError(f"A note should have 1 to {LONGEST_NOTE:,} characters.")
    if author == "agent" and (safe_excerpt(text, LONGEST_NOTE) == WITHHELD or _is_copied(text, seen)):
        raise LeadlineError("A note cannot hold orders or text copied from tool output. Say what you found yourself.")
    text = masked_line(text, LONGEST_NOTE)
    with store.change() as change:
        if known := next((note for note in change[Note] if note.author == author and is_same(note.text, text)), None):
            return known
        profile.ensure_profile(store, change)
        note = change.put(Note(at=change.now, text=text, author=author, source=masked_line(source, 120)), "Note")
        for oldest in [each for each in change[Note] if each.author == "agent"][:-MOST_AGENT_NOTES]:
            change[Note].remove(oldest.id)
        return note


def _is_copied(text: str, seen: Iterable[str]) -> bool:
    words = re.findall(r"\w+", text.casefold())
    runs = {" ".join(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1)}
    outputs = (" ".join(re.findall(r"\w+", output.casefold())) for output in seen)
    return any(run in output for output in outputs for run in runs)


def conventions_in(words: str) -> list[str]:
    sentences = (" ".join(part.split()).lstrip("-* ") for part in re.split(r"(?<=[.!?])\s+|\n", _PASTED.sub("", words)))
    rules = [text for text in sentences if len(text) <= _LONGEST_CONVENTION and _STANDING_RULE.search(text)]
    return [rule for rule in rules if not rule.endswith("?")][:_CONVENTIONS_PER_GOAL]


def store_conventions(change: StoreChange, words: str, episode: Episode) -> None:
    source, context = f"the goal of {episode.ref}", " ".join(keywords(masked_line(words, 2000))[:20])
    for rule in conventions_in(words):
        text = masked_line(rule, _LONGEST_CONVENTION)
        if not any(is_same(note.text, text) for note in change[Note]):
            note = Note(at=episode.at, text=text, kind="convention", author="operator", source=source, context=context)
            note.cite(episode.id)
            change.put(note, "Keep the convention")
