"""Labels sentences with the network. `scripts/reader/examples/README.md` defines the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from leadline.auditor.records.acts import EVERY_ACT, Act

MOST_PIECES = 2400
"""Of a longer text, the sentences in the middle are not labelled."""


@dataclass(frozen=True)
class Labels:
    chances: dict[str, float]

    def __getitem__(self, label: str) -> float:
        return self.chances.get(label, 0.0)

    def of_act(self, act: Act) -> float:
        """Returns the chance that this is the act spoken of, if any is."""
        return self[act.name.lower()]

    def acts(self, least: float) -> list[Act]:
        """Returns the acts that have at least this chance, the likeliest first."""
        return sorted((act for act in EVERY_ACT if self.of_act(act) >= least), key=lambda act: (-self.of_act(act), act))


def label(sentences: Sequence[str], *, of_request: bool = False, most: int = MOST_PIECES) -> list[Labels]:
    """Labels sentences, each given as its `words`."""
    if not sentences:
        return []
    # NumPy and the weights are loaded by the first reply, so that no other command waits for them.
    from leadline.auditor.claims.readers.network import encoder, pieces

    network, chosen = encoder.shipped_encoder(), dict[str, list[int]]()
    from_both_ends = (words for pair in zip(sentences, reversed(sentences), strict=True) for words in pair)
    for words in dict.fromkeys(from_both_ends):
        chosen[words] = network.pieces.of(words, pieces.REQUEST if of_request else pieces.REPLY)
        if (most := most - len(chosen[words])) <= 0:
            break
    rows = dict(zip(chosen, network.probabilities(list(chosen.values())).tolist(), strict=True))
    return [Labels(dict(zip(network.labels, rows.get(words, ()), strict=False))) for words in sentences]
