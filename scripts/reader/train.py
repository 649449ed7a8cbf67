"""Trains the claim reader on `examples/`, and writes the weights that ship.

    python scripts/reader/train.py

A 12-layer teacher learns the examples. It then labels them and many mutations of them for a 3-layer pupil, which is
small and quick enough to ship. A tenth of the examples is held out of both, for `benchmarks/reader.py`.
It needs the extra `train`, and downloads the public model that `base_model.py` names.
"""

import argparse
import random
import sys
import time
import zipfile
from pathlib import Path

import base_model
import numpy as np
import torch
from corpus import ACTS, LABELS, read_examples
from model import Network
from torch.nn import functional
from variation import Mutator, restyle

from leadline.auditor.claims.readers.network.pieces import MAX_PIECES, REPLY, REQUEST, Pieces

SHIPPED = Path(__file__).parents[2] / "auditor/claims/readers/network/weights.npz"
TEACHER, PUPIL = {"depth": 12, "inner": 1536}, {"depth": 3, "inner": 768}
BATCH, TEACHER_ROUNDS, MUTATIONS = 64, 2, 3
# The order of a parallel sum, and so its result, depends on the number of threads.
THREADS = 1


def batches(rows, size=BATCH):
    """Groups rows of like lengths, to spare padding."""
    rows = sorted(rows, key=lambda row: len(row[0]) + random.random())
    groups = [rows[start : start + size] for start in range(0, len(rows), size)]
    random.shuffle(groups)
    return groups


def fit(network, rounds, rate):
    """Trains the network. Each row holds pieces, the labels' chances, and how far the sentence speaks of an act."""
    network.train()
    dense = [value for name, value in network.named_parameters() if not name.startswith("vectors")]
    optimisers = [torch.optim.AdamW(dense, rate, weight_decay=0.05, fused=True)]
    if network.vectors.weight.requires_grad:
        optimisers.append(torch.optim.SparseAdam(network.vectors.parameters(), rate))
    groups, began = [group for rows in rounds for group in batches(rows)], time.monotonic()
    for number, group in enumerate(groups):
        progress = number / len(groups)
        sentences, chances, weights = zip(*group, strict=True)
        losses = functional.binary_cross_entropy_with_logits(network(sentences), torch.stack(chances), reduction="none")
        loss = losses[:, : -len(ACTS)].sum() + losses[:, -len(ACTS) :].sum(1) @ torch.tensor(weights)
        (loss / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(dense, 5)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(1, 0.01 + 20 * progress) * (1 - progress)
            optimiser.step()
            optimiser.zero_grad()
        if number % 500 == 0:
            print(f"step {number:,} of {len(groups):,}, {time.monotonic() - began:.0f} s", file=sys.stderr)
    network.eval()


def training_rows(examples, pieces):
    return [
        (pieces.of(e.words, REQUEST if e.is_request else REPLY), torch.tensor(e.targets), float(bool(e.acts)))
        for e in examples
    ]


@torch.no_grad()
def teacher_rows(teacher, sentences):
    rows = []
    for group in batches([(sentence,) for sentence in sentences], 256):
        some = [sentence for (sentence,) in group]
        chances = teacher(some).sigmoid()
        rows += zip(some, chances, chances[:, -len(ACTS) :].amax(1).tolist(), strict=True)
    return rows


def train_pupil(pupil, teacher, examples, pieces):
    """Trains the pupil and returns its pieces' vectors, compressed. A second round adapts the layers to that loss."""
    sentences, languages = [row[0] for row in training_rows(examples, pieces)], [e.language for e in examples]
    mutator = Mutator(sentences, languages, teacher.vectors.weight, MAX_PIECES)
    pairs = list(zip(sentences, languages, strict=True))
    from_teacher = teacher_rows(teacher, [mutator.mutate(*pair) for pair in pairs * MUTATIONS])
    pupil.vectors.weight.requires_grad_(True)
    fit(pupil, [from_teacher + training_rows(restyle(examples), pieces)], 6e-4)
    codes, codebook = base_model.compress(pupil.vectors.weight.requires_grad_(False).numpy())
    pupil.vectors.weight.copy_(torch.tensor(codebook[np.arange(codes.shape[1]), codes].reshape(len(codes), -1)))
    fit(pupil, [from_teacher + training_rows(restyle(examples), pieces)], 4e-4)
    return {"codes": codes, "codebook": codebook}


def save(path, arrays):
    """Saves as `numpy.savez_compressed` does, but with no dates, so that the same weights make the same file."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                np.save(file, array, allow_pickle=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    random.seed(options.seed)
    torch.manual_seed(options.seed)
    torch.set_num_threads(THREADS)
    examples = [example for example in read_examples() if not example.is_held_out]
    vocabulary, public = base_model.load()
    texts, scores, rows = base_model.choose_pieces(vocabulary, examples)
    pieces, vectors = Pieces(texts, scores), public["embeddings.word_embeddings.weight"][rows]
    teacher, pupil = Network(public, vectors, **TEACHER), Network(public, vectors, **PUPIL)
    fit(teacher, [training_rows(restyle(examples), pieces) for _ in range(TEACHER_ROUNDS)], 1.5e-4)
    compressed = train_pupil(pupil, teacher, examples, pieces)
    arrays = {"labels": np.array(LABELS), "pieces": texts, "scores": scores} | compressed | dict(pupil.arrays())
    save(options.output, arrays)
    print(f"{options.output}: {options.output.stat().st_size / 1e6:.1f} MB, from {len(examples):,} examples")


if __name__ == "__main__":
    main()
