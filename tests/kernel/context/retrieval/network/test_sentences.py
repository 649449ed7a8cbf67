import numpy as np
import pytest

from leadline.kernel.context.retrieval.network.sentences import shipped_model

TEXTS = [
    "People keep getting logged out",
    "Sessions expire after 30 minutes, unless idle=False",
    "Crème brûlée recipes",
]


def unit(vectors):
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_texts_that_share_a_meaning_and_no_word_are_nearest():
    symptom, cause, other = unit(shipped_model().embed(TEXTS))
    assert symptom @ cause > 0.25 > 0.1 > symptom @ other


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    assert shipped_model().embed(TEXTS * 7)[-1] == pytest.approx(shipped_model().embed(TEXTS[-1:])[0], abs=1e-4)


@pytest.mark.parametrize("text", ["", "\x00\ud800", "缓存 🙂", "x" * 5000, "word " * 5000])
def test_any_text_has_a_vector(text):
    assert np.isfinite(unit(shipped_model().embed([text]))).all()


def test_an_identifier_is_read_as_its_words():
    assert shipped_model().pieces("parseInvoice max_size") == shipped_model().pieces("parse invoice max size")
