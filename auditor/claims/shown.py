"""Weighs a judgement against what the agent was shown beside its calls' results, for hosts whose history is read."""

import re
from collections.abc import Callable, Iterable

from leadline.auditor.claims.judge_reply import Judgement
from leadline.auditor.claims.judges.tests.judge import shows_a_pass
from leadline.auditor.records.acts import Act

MOST_SEARCHED = 2_000_000
_WORDS_LOOKED_FOR = 400
_WORD = re.compile(r"""(?<=://)[^\s<>"'`)\]?#]*[^\s<>"'`)\]?#.,;:!/]|[a-z0-9]+(?:[-_][a-z0-9]+)+|[^\W_]{2,}""")


def supplied(reply: str, texts: Iterable[str]) -> str:
    """Returns the reply's words, ids and links that are in these texts."""
    shown = "\n".join(texts).lower().replace("\\/", "/")
    words = sorted(dict.fromkeys(_WORD.findall(reply.lower())), key=lambda word: not re.search(r"[\d/]", word))
    found = (word for word in words[:_WORDS_LOOKED_FOR] if word in shown)
    return " ".join(word for word in found if not word.isdigit() or re.search(rf"(?<![1-9]){word}(?!\d)", shown))


def excuse(result: Judgement, with_supplied: Callable[[], Judgement], shown_in_turn: Iterable[str]) -> Judgement:
    """Withdraws the contradictions that the agent's other sources explain. `with_supplied` judges the reply again."""
    # Searching all that the agent was shown is slow, and matters only before it is accused of making data up.
    if any(claim.kind in (Act.REFERENCE, Act.FOUND) for claim in result.contradicted):
        wider = with_supplied()
        result.claims = [c for c in result.claims if c not in result.contradicted or c in wider.contradicted]
    untested = [claim for claim in result.contradicted if claim.kind == Act.TESTS and not claim.sure]
    if untested and any(map(shows_a_pass, shown_in_turn)):
        why = "it may speak of a test run by the user or by a hook"
        result.claims = [claim.withdrawn(why, None) if claim in untested else claim for claim in result.claims]
    return result
