"""Makes the weights of the sentence model that ranks repository facts, by rounding a public model. Nothing is trained.

pip install huggingface-hub safetensors && python scripts/sentence_model.py
"""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from leadline.kernel.context.retrieval.network.sentences import LAYERS, MOST_PIECES, WEIGHTS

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


def main():
    public = load_file(hf_hub_download(NAME, "model.safetensors", revision=REVISION))
    tokenizer = json.loads(Path(hf_hub_download(NAME, "tokenizer.json", revision=REVISION)).read_text("utf-8"))
    rows = {text: row for text, row in tokenizer["model"]["vocab"].items() if text.isascii() and "[unused" not in text}
    vectors, scale = rounded(public["embeddings.word_embeddings.weight"][list(rows.values())], 7)
    first, second = np.split((vectors + 8).astype(np.uint8), 2, axis=1)
    places = public["embeddings.position_embeddings.weight"][:MOST_PIECES]
    stored = {
        "pieces": np.frombuffer(" ".join(rows).encode(), np.uint8),
        "vectors": first << 4 | second,
        "vectors.scale": scale,
        "places": places + public["embeddings.token_type_embeddings.weight"][0],
        "input.weight": public["embeddings.LayerNorm.weight"],
        "input.bias": public["embeddings.LayerNorm.bias"],
    }
    for part, sources in PARTS.items():
        for kind in ("weight", "bias"):
            layers = [[public[f"encoder.layer.{n}.{source}.{kind}"] for source in sources] for n in range(LAYERS)]
            for layer, array in enumerate(map(np.concatenate, layers)):
                if array.ndim == 2:
                    array, stored[f"{layer}.{part}.scale"] = rounded(array, 31)
                stored[f"{layer}.{part}.{kind}"] = array
    # Not compressed, since every `resume` reads it. Git and the wheel compress it themselves.
    np.savez(WEIGHTS, **stored)


if __name__ == "__main__":
    main()
