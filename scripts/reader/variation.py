"""Makes more sentences out of the examples."""

import random
from collections import defaultdict
from dataclasses import replace

import torch
from torch.nn import functional

JOINS = {"en": " and ", "de": " und ", "fr": " et ", "es": " y ", "pt": " e ", "ru": " и ", "zh": ",并", "ja": "、"}
ORNAMENTS = "🎉👍📝📅✨🙂🔔📧🚀💡📌"
NEIGHBOURS = 16


def restyle(examples):
    """Yields each example, some with another ending, and a sixth as many again that join two, with known labels."""
    alike = defaultdict(list)
    for example in examples:
        if not example.labels & {"opens", "done", "compose", "recap"} and example.words[-1] not in ":?？":
            alike[example.language, example.is_request].append(example)
        chance = random.random()
        words = example.words.rstrip(".。") if chance < 0.25 else example.words
        yield replace(example, words=f"{words} {random.choice(ORNAMENTS)}" if chance < 0.05 else words)
    for (language, _), group in alike.items():
        for _ in range(len(group) // 6):
            first, second = random.sample(group, 2)
            join = random.choice(
                [JOINS.get(language, ", "), ", "] if first.claimed and second.claimed else ["; ", " — "]
            )
            words = first.words.rstrip(".。!") + join + second.words
            yield replace(first, words=words, labels=first.labels | second.labels)


class Mutator:
    """Swaps pieces for like ones, crosses sentences and cuts them. Only the teacher can say what the result means."""

    def __init__(self, sentences, languages, vectors, longest):
        self._longest, self._groups = longest, defaultdict(list)
        for pieces, language in zip(sentences, languages, strict=True):
            self._groups[language, pieces[0]].append(pieces)
        used, unit = sorted({piece for pieces in sentences for piece in pieces}), functional.normalize(vectors)
        nearest = torch.cat(
            [(unit[some] @ unit.T).topk(NEIGHBOURS + 1).indices for some in torch.tensor(used).split(1000)]
        )
        self._neighbours = dict(zip(used, nearest[:, 1:].tolist(), strict=True))

    def mutate(self, pieces, language):
        first, body, chance = pieces[0], pieces[1:], random.random()
        other = random.choice(self._groups[language, first])[1:]
        cut, other_cut = random.randint(0, len(body)), random.randint(0, len(other))
        if chance < 0.25:
            body = body[: max(1, cut)] + other[other_cut:]
        elif chance < 0.45:
            body = body[:cut] + other[other_cut : other_cut + random.randint(1, 4)] + body[cut + random.randint(0, 3) :]
        elif chance < 0.55:
            body = body[:cut] + body[cut + random.randint(1, 4) :] or body
        rate = 0.25 if chance >= 0.55 else 0.08
        body = [random.choice(self._neighbours[piece]) if random.random() < rate else piece for piece in body]
        return [first, *body][: self._longest]
