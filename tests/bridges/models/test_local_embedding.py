import sys

import numpy as np
import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models import local_embedding
from tests.support import peers


def test_texts_that_share_a_meaning_and_no_word_are_nearest():
    peers.embedding_model()
    vectors = np.array(local_embedding.embed(["People keep getting logged out", "Sessions expire", "Cake recipes"]))
    symptom, cause, other = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert symptom @ cause > 0.25 > symptom @ other


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    local_embedding._load_model.cache_clear()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(LeadlineError, match=r'pip install "\.\[embeddings\]"'):
        local_embedding.embed(["anything"])
