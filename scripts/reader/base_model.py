"""Takes the reader's starting point from a public multilingual model: word pieces, their vectors, and its layers."""

import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from sklearn.cluster import MiniBatchKMeans

from leadline.auditor.claims.readers.network.pieces import LONGEST_PIECE, REPLY, REQUEST, UNKNOWN, Pieces, normalise

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
SLICES = 64
# How many of the commonest pieces of each script are kept, beside all that the examples use.
QUOTAS = {
    "[a-z]+": 38_000,
    "[a-zäöüßáàâãçéèêíîïñóôõúùûœ]+": 4_000,
    "[а-я]+": 13_000,
    "[\u3040-\u30ff\u3400-\u9fff]+": 16_000,
    "[\uac00-\ud7af]+": 5_400,
    r"[\W\d]{1,2}": 1_500,
}


def load():
    tokenizer = json.loads(Path(hf_hub_download(NAME, "tokenizer.json", revision=REVISION)).read_text("utf-8"))
    return tokenizer["model"]["vocab"], load_file(hf_hub_download(NAME, "model.safetensors", revision=REVISION))


def choose_pieces(vocabulary, examples):
    """Returns the arrays of `Pieces`, and each piece's row in the public model. Replies are read in lower case."""
    known = {}
    for row, (text, score) in sorted(enumerate(vocabulary), key=lambda entry: -entry[1][1]):
        if len(text) <= LONGEST_PIECE:
            known.setdefault(text.lower().replace("ё", "е"), (row, score))
    everything = sorted(known, key=str.encode)
    pieces = Pieces(*_arrays(everything, known))
    words = {word for example in examples for word in normalise(example.words).split()}
    kept = {everything[piece] for word in words for piece in pieces.of(word, REPLY)} | {REPLY, REQUEST, UNKNOWN}
    counts = defaultdict(int)
    for text in known:
        script = next((script for script in QUOTAS if re.fullmatch(script, text.removeprefix("▁"))), None)
        counts[script] += 1
        if script and counts[script] <= QUOTAS[script]:
            kept.add(text)
    texts = sorted(kept, key=str.encode)
    return *_arrays(texts, known), [known[text][0] for text in texts]


def _arrays(texts, known):
    return np.array([text.encode() for text in texts]), np.array([known[text][1] for text in texts], np.float16)


def compress(vectors):
    """Applies product quantisation: each slice of a vector becomes the number of the nearest of 256 typical slices."""
    fits = [
        MiniBatchKMeans(256, batch_size=4096, n_init=1, random_state=0).fit(part)
        for part in np.split(vectors, SLICES, axis=1)
    ]
    codes = np.stack([fit.labels_ for fit in fits], axis=1).astype(np.uint8)
    return codes, np.stack([fit.cluster_centers_ for fit in fits]).astype(np.float16)
