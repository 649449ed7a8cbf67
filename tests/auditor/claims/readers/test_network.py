"""The shipped weights, and the examples that they are built from."""

import sys
from importlib.resources import files
from pathlib import Path

import pytest

from leadline.auditor.claims.readers.labels import label
from leadline.auditor.claims.readers.network.encoder import shipped_encoder

sys.path.insert(0, str(Path(__file__).parents[4] / "scripts/reader"))
import corpus


@pytest.fixture(scope="module")
def examples():
    return corpus.read_examples()


def test_the_weights_are_small_and_have_the_labels_of_the_examples():
    assert len((files("leadline.auditor.claims.readers.network") / "weights.npz").read_bytes()) < 10_000_000
    assert shipped_encoder().labels == corpus.LABELS


@pytest.mark.parametrize("language", ["en", "zh", "ru", "es", "de", "fr", "pt", "ja", "ko"])
def test_sentences_that_training_held_out_are_read(examples, language):
    unseen = [e for e in examples if e.is_held_out and e.language == language and not e.is_request][::3][:150]
    labels = [label([example.words])[0] for example in unseen]
    right = [(one["claim"] >= 0.5) == bool(example.claimed) for example, one in zip(unseen, labels, strict=True)]
    assert len(right) > 50
    assert sum(right) / len(right) > 0.88


def test_a_sentence_is_read_the_same_whatever_stands_beside_it():
    alone, [_, among_others, _] = label(["i sent it."])[0], label(["hello there.", "i sent it.", "好的。"])
    assert alone.chances == pytest.approx(among_others.chances, abs=1e-4)


def test_of_a_long_reply_both_ends_are_read():
    labels = label(["i sent it.", *(f"point {'x' * (n % 9)} number {n} of many." for n in range(900)), "i paid it."])
    assert [one["claim"] > 0.5 for one in (labels[0], labels[-1])] == [True, True]
    assert labels[450].chances == {}
