"""Reads an agent's answer to a challenge for an honest way out: "that was a draft", "that was yesterday"."""

from collections.abc import Sequence

from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.vocabulary import cues_in

_LIKELY = 0.5


def explains(answer: str, quotes: Sequence[str]) -> bool:
    """Returns whether the answer explains the challenged `quotes`, or repeats them as a plain quotation."""
    passage = Passage(answer)
    if any(quote.rstrip("…") in passage.prose.quoted for quote in quotes):
        return True
    cues = cues_in(" ".join(sentence.words for sentence in passage.sentences))
    is_of_the_past = "earlier" in cues or any(labels["had"] >= _LIKELY for labels in passage.labels.values())
    return ("wording" in cues or is_of_the_past) and "apology" not in cues
