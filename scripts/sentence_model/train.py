"""Tunes the sentence model to link a symptom to the fact behind it, and writes the weights that ship.

    pip install ".[train]" && python scripts/sentence_model/train.py

`examples.txt` is model-written, and its projects are imagined. `#` begins a project and `##` a pack, whose lines are
`fact | task | task`. Lines outside any pack hold requests that need no fact. Keep the subjects of the benchmark's
projects out of it. New weights need a higher `FORMAT` in `retrieval/indexer.py`, and a look at `retrieval/cut_off.py`.
"""

import random
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from weights import public_model, rounded_layers

from leadline.kernel.context.retrieval.network.sentences import HEADS, LAYERS, WEIGHTS, SentenceModel

RUNS, ROUNDS, RATE = 3, 2, 1e-4
PROJECTS_A_STEP, UNRELATED_A_STEP = 2, 12
SHARPNESS, NO_FACT = 20, 0.25
"""A task chooses among the facts of its step and "no fact", which always has this closeness."""
TUNED_SHARE = 0.7
"""The rest is the public model's, which knows the subjects that the examples lack."""
CENTRING = 0.5
"""Tuning draws all talk of software together. Taking away this much of the mean vector parts it again."""


def read_examples():
    """Returns each project's facts with their tasks, and the unrelated requests."""
    projects, unrelated, pack = [], [], None
    for line in filter(None, Path(__file__).with_name("examples.txt").read_text("utf-8").splitlines()):
        if line.startswith("# "):
            projects.append([])
            pack = None
        elif line.startswith("## "):
            pack = line.removeprefix("## ")
        elif pack:
            fact, *tasks = line.split(" | ")
            projects[-1].append((f"{pack}: {fact}", tasks))
        else:
            unrelated += line.split(" | ")
    return [facts for facts in projects if facts], unrelated


class Network:
    """Does the sums of `SentenceModel` in PyTorch. Only the layers learn."""

    def __init__(self, fixed, vectors, layers):
        self.pieces, self.vectors = SentenceModel(fixed).pieces, torch.tensor(vectors)
        self.layers = {name: torch.tensor(array, requires_grad=True) for name, array in layers.items()}
        self.all = self.layers | {name: torch.tensor(fixed[name]) for name in ("places", "input.weight", "input.bias")}

    def linear(self, name, given):
        return functional.linear(given, self.all[f"{name}.weight"], self.all[f"{name}.bias"])

    def normalise(self, name, given):
        weight, bias = self.all[f"{name}.weight"], self.all[f"{name}.bias"]
        return functional.layer_norm(given, weight.shape, weight, bias, 1e-12)

    def embed(self, texts):
        rows = torch.nn.utils.rnn.pad_sequence([torch.tensor(self.pieces(text)) for text in texts], True, -1)
        present = rows >= 0
        state = self.normalise("input", self.vectors[rows] + self.all["places"][: rows.shape[1]])
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.ops.mkldnn._is_mkldnn_bf16_supported()):
            for layer in range(LAYERS):
                heads = self.linear(f"{layer}.attend", state).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
                attended = functional.scaled_dot_product_attention(*heads, present[:, None, None])
                mixed = self.linear(f"{layer}.mix", attended.transpose(1, 2).flatten(2))
                state = self.normalise(f"{layer}.mixed", state + mixed)
                wide = functional.gelu(self.linear(f"{layer}.widen", state), approximate="tanh")
                state = self.normalise(f"{layer}.output", state + self.linear(f"{layer}.narrow", wide))
        return functional.normalize((state.float() * present[..., None]).sum(1))


def loss_of(network, facts, unrelated):
    tasks = [(task, place) for place, (_, own) in enumerate(facts) for task in own]
    texts, wanted = zip(*tasks, *((request, len(facts)) for request in unrelated), strict=True)
    closeness = network.embed(texts) @ network.embed([fact for fact, _ in facts]).T
    return functional.cross_entropy(SHARPNESS * functional.pad(closeness, (0, 1), value=NO_FACT), torch.tensor(wanted))


def tune(network, projects, unrelated, seed):
    """Returns the tuned layers. A step takes whole projects, so that a task must tell its fact from similar ones."""
    chance = random.Random(seed)
    order = [project for _ in range(ROUNDS) for project in chance.sample(projects, len(projects))]
    optimiser = torch.optim.AdamW(network.layers.values(), weight_decay=0, fused=True)
    for start in range(0, len(order), PROJECTS_A_STEP):
        done = (start + PROJECTS_A_STEP / 2) / len(order)
        optimiser.param_groups[0]["lr"] = RATE * min(done / 0.1, (1 - done) / 0.9)
        facts = [fact for project in order[start : start + PROJECTS_A_STEP] for fact in project]
        loss_of(network, facts, chance.sample(unrelated, UNRELATED_A_STEP)).backward()
        torch.nn.utils.clip_grad_norm_(network.layers.values(), 1)
        optimiser.step()
        optimiser.zero_grad()
    return {name: tensor.detach().numpy() for name, tensor in network.layers.items()}


def main():
    # The order of a parallel sum, and so its result, depends on the number of threads.
    torch.set_num_threads(1)
    (projects, unrelated), (fixed, vectors, public) = read_examples(), public_model()
    runs = [tune(Network(fixed, vectors, public), projects, unrelated, seed) for seed in range(RUNS)]
    tuned = {name: np.mean([run[name] for run in runs], 0) for name in public}
    stored = fixed | rounded_layers({name: old + TUNED_SHARE * (tuned[name] - old) for name, old in public.items()})
    texts = [text for facts in projects for fact, tasks in facts for text in (fact, tasks[0])]
    stored[f"{LAYERS - 1}.output.bias"] -= CENTRING * SentenceModel(stored).embed(texts).mean(0)
    # Not compressed, since every `resume` reads it. Git and the wheel compress it themselves.
    np.savez(WEIGHTS, **stored)


if __name__ == "__main__":
    main()
