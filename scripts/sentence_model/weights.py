"""Fetches the public model under the names that `network/sentences.py` reads, and rounds weights for shipping."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from leadline.kernel.context.retrieval.network.sentences import LAYERS, MOST_PIECES

NAME, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
PARTS = {
    "attend": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "mixed": ["attention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "output": ["output.LayerNorm"],
}


def rounded(matrix, steps):
    """Returns whole numbers from -steps to steps, and each row's scale. Fewer steps make a smaller wheel."""
    scale = np.abs(matrix).max(1) / steps
    return np.round(matrix / scale[:, None]).astype(np.int8), scale


def public_model():
    """Returns the input's arrays as they ship, the pieces' vectors as those unpack, and the layers' exact arrays."""
    public = load_file(hf_hub_download(NAME, "model.safetensors", revision=REVISION))
    tokenizer = json.loads(Path(hf_hub_download(NAME, "tokenizer.json", revision=REVISION)).read_text("utf-8"))
    rows = {text: row for text, row in tokenizer["model"]["vocab"].items() if text.isascii() and "[unused" not in text}
    vectors, scale = rounded(public["embeddings.word_embeddings.weight"][list(rows.values())], 7)
    first, second = np.split((vectors + 8).astype(np.uint8), 2, axis=1)
    places = public["embeddings.position_embeddings.weight"][:MOST_PIECES]
    fixed = {
        "pieces": np.frombuffer(" ".join(rows).encode(), np.uint8),
        "vectors": first << 4 | second,
        "vectors.scale": scale,
        "places": places + public["embeddings.token_type_embeddings.weight"][0],
        "input.weight": public["embeddings.LayerNorm.weight"],
        "input.bias": public["embeddings.LayerNorm.bias"],
    }
    layers = {
        f"{layer}.{part}.{kind}": np.concatenate([public[f"encoder.layer.{layer}.{name}.{kind}"] for name in sources])
        for layer in range(LAYERS)
        for part, sources in PARTS.items()
        for kind in ("weight", "bias")
    }
    return fixed, vectors * scale[:, None], layers


def rounded_layers(layers):
    stored = dict(layers)
    for name, array in layers.items():
        if array.ndim == 2:
            stored[name], stored[name.replace("weight", "scale")] = rounded(array, 31)
    return stored
