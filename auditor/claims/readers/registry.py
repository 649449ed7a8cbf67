"""Runs the readers that need no model, and joins their claims."""

from collections.abc import Sequence

from leadline.auditor.claims.claim import READ, Claim
from leadline.auditor.claims.readers import done_reader, learned_reader, observation_reader, phrase_reader
from leadline.auditor.claims.readers.passage import Passage, Reader
from leadline.auditor.records.acts import Act, acts_named

READERS_OF_WORDS: tuple[Reader, ...] = (phrase_reader.read, learned_reader.read, observation_reader.read)
"""These find only what the reply itself spells out."""
LOCAL_READERS = (*READERS_OF_WORDS, done_reader.read)
MAX_CLAIMS, _VAGUE_KEPT = 60, 2
# Where the phrases have found the first act, the same words are no claim of the others.
_SAME_WORDS = {
    Act.FILE: acts_named("memory config record draft share"),
    Act.TESTS: acts_named("run file lookup build"),
    Act.BUILD: acts_named("run file tests commit"),
    Act.DEPLOY: acts_named("restart run share"),
    Act.TASK: acts_named("record delete issue"),
}


def read_claims(passage: Passage, readers: Sequence[Reader] = LOCAL_READERS) -> list[Claim]:
    """Returns claims in the reply's order. Where two readers find the same act in a sentence, the first is kept."""
    claims: list[Claim] = []
    for reader in readers:
        claims += [claim for claim in reader(passage) if not any(_covers(known, claim) for known in claims)]
    # A report lists each thing that it changed in a file. The file is what can be checked.
    vague = [claim for claim in claims if claim.act is Act.FILE and not claim.target.paths]
    names_a_file = any(claim.act is Act.FILE and claim.target.paths and claim.confidence >= READ for claim in claims)
    needless = sorted(vague, key=lambda claim: -claim.confidence)[0 if names_a_file else _VAGUE_KEPT :]
    kept = [claim for claim in claims if claim not in needless]
    order = {sentence.text: at for at, sentence in reversed(list(enumerate(passage.sentences)))}
    return sorted(kept, key=lambda claim: order.get(claim.quote, len(order)))[:MAX_CLAIMS]


def _covers(known: Claim, claim: Claim) -> bool:
    if known.quote not in claim.quote and claim.quote not in known.quote:
        return False
    if known.act is claim.act or known.reader != phrase_reader.NAME or claim.reader != learned_reader.NAME:
        return known.act is claim.act
    return claim.act in _SAME_WORDS.get(known.act, ()) or not learned_reader.JOIN.search(claim.quote)
