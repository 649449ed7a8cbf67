"""Reads the training examples, whose format `examples/README.md` gives."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from leadline.auditor.claims.readers.prose import words_of
from leadline.auditor.records.acts import EVERY_ACT

FOLDER = Path(__file__).parent / "examples"
ACTS = sorted(act.name.lower() for act in EVERY_ACT)
CLAIMING = ("did", "got", "had")
STANCES = (*CLAIMING, "not", "will", "other")
MARKS = ("done", "found", "nothing", "opens")
REQUESTS = ("compose", "recap")
LABELS = ["claim", *STANCES, *MARKS, "asks", *REQUESTS, *ACTS]
_OF_REPLIES = {f"{stance}:{act}" for stance in STANCES for act in ACTS} | {*MARKS, "quoted", "-"}
_OF_REQUESTS = {*ACTS, *REQUESTS, "-"}


@dataclass(frozen=True)
class Example:
    language: str
    words: str
    labels: frozenset[str]
    is_request: bool
    is_held_out: bool = False

    @property
    def claimed(self):
        return {act for stance, _, act in (label.partition(":") for label in self.labels) if stance in CLAIMING}

    @property
    def acts(self):
        """The acts that it claims or asks for, or else those that it speaks of."""
        return self.claimed or {label.rpartition(":")[2] for label in self.labels} & set(ACTS)

    @property
    def targets(self):
        true = {label.partition(":")[0] for label in self.labels} | self.acts
        true |= {"asks"} if self.is_request and self.acts else {"claim"} if self.claimed else set()
        return [float(label in true) for label in LABELS]


def read_examples():
    """Reads all examples. A tenth is held out in runs of lines, as neighbours are often one sentence in many tenses."""
    examples = []
    for path in sorted(FOLDER.glob("*/*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
            if not line.strip() or line.startswith("#"):
                continue
            written, _, text = line.partition(" | ")
            labels, is_request = frozenset(written.removeprefix("?").split()), written.startswith("?")
            if not text.strip() or not labels or labels - (_OF_REQUESTS if is_request else _OF_REPLIES):
                raise ValueError(f"{path}:{number} should be known labels, ' | ' and a sentence")
            is_held_out = zlib.crc32(f"{path.parent.name}/{path.name}/{number // 25}".encode()) % 10 == 0
            if "quoted" not in labels and (words := words_of(text)):
                examples.append(Example(path.parent.name, words, labels, is_request, is_held_out))
    return examples
