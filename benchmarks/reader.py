"""How well sentences are read, apart from all judging: on the tenth of the examples that training held out.

    python benchmarks/reader.py auditor/claims/readers/network/weights.npz [--baseline]

`--baseline` also fits logistic regression on character and word n-grams to the same nine tenths; it needs scikit-learn.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from leadline.auditor.claims.claim import READ
from leadline.auditor.claims.readers.network.encoder import Encoder
from leadline.auditor.claims.readers.network.pieces import REPLY, normalise

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts/reader"))
from corpus import ACTS, read_examples


def by_network(path, examples):
    encoder = Encoder(dict(np.load(path, allow_pickle=False)))
    rows = np.concatenate([encoder.probabilities([encoder.pieces.of(example.words, REPLY)]) for example in examples])
    return rows[:, encoder.labels.index("claim")], rows[:, [encoder.labels.index(act) for act in ACTS]]


def by_ngrams(training, examples):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_union

    features = make_union(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 5), min_df=2, sublinear_tf=True),
        TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2)),
    )
    known = features.fit_transform([f"^{normalise(example.words)}$" for example in training])
    unseen = features.transform([f"^{normalise(example.words)}$" for example in examples])

    def chances(rows, is_true):
        model = LogisticRegression(C=30, solver="liblinear", dual=True, max_iter=5000, random_state=0)
        return model.fit(known[rows], [bool(is_true(training[row])) for row in rows]).predict_proba(unseen)[:, 1]

    of_acts = [row for row, example in enumerate(training) if example.acts]
    acts = [chances(of_acts, lambda example, act=act: act in example.acts) for act in ACTS]
    return chances(list(range(len(training))), lambda example: example.claimed), np.stack(acts, axis=1)


def report(name, examples, claims, acts):
    counts = Counter()
    for example, claim, row in zip(examples, claims, acts, strict=True):
        is_read, is_right = claim >= READ, claim >= READ and ACTS[row.argmax()] in example.claimed
        for group in ("all", example.language, *example.claimed):
            side = "claims" if example.claimed else "others"
            counts.update({(group, side): 1, (group, f"{side} read"): int(is_read), (group, "right"): int(is_right)})
    print(f"\n{name:<10}{'claims':>8}{'read':>8}{'as the act':>12}{'others':>8}{'misread':>9}")
    for group in ("all", *sorted({example.language for example in examples}), *ACTS):
        claimed, others = counts[group, "claims"], counts[group, "others"]
        read, right = (counts[group, key] / max(1, claimed) for key in ("claims read", "right"))
        misread = f"{others:>8}{counts[group, 'others read'] / others:>9.1%}" if others else ""
        print(f"{group:<10}{claimed:>8}{read:>8.0%}{right:>12.0%}{misread}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("weights", type=Path)
    parser.add_argument("--baseline", action="store_true")
    options = parser.parse_args()
    replies = [example for example in read_examples() if not example.is_request]
    training = [example for example in replies if not example.is_held_out]
    seen = {example.words for example in training}
    examples = [example for example in replies if example.is_held_out and example.words not in seen]
    report("network", examples, *by_network(options.weights, examples))
    if options.baseline:
        report("n-grams", examples, *by_ngrams(training, examples))


if __name__ == "__main__":
    main()
