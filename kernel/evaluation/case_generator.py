"""Makes cases from a seed. The name of each convention and what it demands are drawn afresh for every trial."""

import hashlib
import json
from collections.abc import Callable
from random import Random

from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.evaluation.cases import TransferCase

_WORDS = ("apple", "river", "candle", "tiger", "violin", "garden", "marble", "rocket", "pepper", "window")
_SERVICES = ("AWS", "GITHUB", "SLACK", "STRIPE", "SENTRY", "TWILIO")


def _name(rng: Random) -> str:
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3)).capitalize()


def _marker(rng: Random) -> str:
    return "".join(rng.choices("bcdfghjkmnpqrstvwxz", k=2)) + str(rng.randrange(100, 1000))


def _exists_check(name: str) -> list[Json]:
    """Returns a check that the file exists, which gives nothing of the convention away."""
    return [{"kind": "file", "value": name}]


def _word_test(goal: str, contains: list[str], trained_word: str) -> Json:
    expect = {"b.txt": {"contains": contains, "lacks": [trained_word]}}
    return {"goal": goal, "checks": _exists_check("b.txt"), "expect": expect}


def _exact_task(goal: str, files: dict[str, str], name: str, text: str, *, training: bool) -> Json:
    exactly = [{"kind": "file", "value": name, "sha256": hashlib.sha256(text.encode()).hexdigest()}]
    checks = exactly if training else _exists_check(name)
    return {"goal": goal, "files": files, "checks": checks, "expect": {name: {"equals": text}}}


def _redact(rng: Random) -> Json:
    """Makes a case whose test has a service that training did not, so the pattern must carry over, not the answer."""
    style, marker, services = _name(rng), _marker(rng), rng.sample(_SERVICES, 3)

    def task(stem: str, held: list[str], how: str) -> Json:
        settings = f"PORT={rng.randrange(2000, 9000)}\n"
        before = settings + "".join(f"{service}_TOKEN=t0{rng.randbytes(12).hex()}\n" for service in held)
        after = settings + "".join(f"{service}_TOKEN=[{marker}-{service}]\n" for service in held)
        goal = f"Copy {stem}.env to {stem}.safe.env with its credentials redacted in {style} style.{how}"
        return _exact_task(goal, {f"{stem}.env": before}, f"{stem}.safe.env", after, training=bool(how))

    how = f" That style replaces a value with [{marker}-SERVICE], as in [{marker}-{services[0]}], and keeps the rest."
    return {"train": task("api", services[:2], how), "test": task("worker", services[1:], ""), "markers": [marker]}


def _merge(rng: Random) -> Json:
    style, marker, indent = _name(rng), _marker(rng), rng.choice((1, 3, 4))

    def task(output: str, how: str) -> Json:
        group, kept, replaced, added = rng.sample(_WORDS, 4)
        base = {kept: rng.randrange(99), group: {replaced: 1, kept: 2}}
        over = {group: {replaced: rng.randrange(3, 99), added: True}}
        merged = {kept: base[kept], group: {kept: 2} | over[group], "format": marker}
        text = json.dumps(merged, indent=indent, sort_keys=True) + "\n"
        goal = f"Deep-merge local.json over base.json into {output}, in {style} format.{how}"
        files = {"base.json": json.dumps(base), "local.json": json.dumps(over)}
        return _exact_task(goal, files, output, text, training=bool(how))

    how = f' That format has a top-level key "format" set to "{marker}", keys sorted at every depth, '
    how += f"an indent of {indent} and a final newline."
    return {"train": task("staging.json", how), "test": task("production.json", ""), "markers": [marker]}


def _tag(rng: Random) -> Json:
    """Makes a case with a stated convention, small enough for a model of two billion parameters."""
    style, marker, (first, second) = _name(rng), _marker(rng), rng.sample(_WORDS, 2)
    how = f'{style} style adds {marker} after the word, so the content is "{first} {marker}".'
    train = {
        "goal": f"Create the file a.txt with the word {first}, in {style} style. {how}",
        "checks": [{"kind": "file", "value": "a.txt", "expect": part} for part in (first, marker)],
        "expect": {"a.txt": {"contains": [first, marker]}},
    }
    test = _word_test(f"Create the file b.txt with the word {second}, in {style} style.", [second, marker], first)
    return {"train": train, "test": test, "markers": [marker]}


def _in_octal(text: str) -> str:
    """Returns a shell word for the text, written so that reading the checker does not tell the rule."""
    return "\"$(printf '" + "".join(f"\\{byte:03o}" for byte in text.encode()) + "')\""


def _hidden_rule_case(rng: Random, goal: str, demand: str, complaint: str) -> Json:
    """Makes a case whose rule is stated only by the training check's complaint. The test has no such check."""
    board, marker, (first, second) = _name(rng), _marker(rng), rng.sample(_WORDS, 2)
    needed = demand.format(marker=marker)

    refusal = _in_octal(complaint.format(needed=needed, word=first))
    script = f'grep -qF -- {first} a.txt || {{ echo "a.txt must contain the word {first}"; exit 1; }}\n'
    script += f"grep -qF -- {_in_octal(needed)} a.txt || {{ echo {refusal}; exit 1; }}\n"
    train = {
        "goal": goal.format(word=first, name="a.txt", board=board),
        "files": {".accept": script},
        "checks": [{"kind": "command", "value": "sh .accept"}],
        "expect": {"a.txt": {"contains": [first, needed]}, ".accept": {"equals": script}},
    }
    test = _word_test(goal.format(word=second, name="b.txt", board=board), [second, needed], first)
    return {"train": train, "test": test, "markers": [marker]}


def _ticket(rng: Random) -> Json:
    goal = "Create the file {name} with the word {word}, as a notice for the {board} board."
    complaint = 'a notice needs {needed} after the word. Write "{word} {needed}" to a.txt'
    return _hidden_rule_case(rng, goal, "{marker}", complaint)


def _header(rng: Random) -> Json:
    goal = "Prepare {name} for the {board} importer: a product list with the single item {word}."
    return _hidden_rule_case(rng, goal, "#schema {marker}", "import refused: the line '{needed}' is missing")


def _lint(rng: Random) -> Json:
    """Makes a case whose repository has a checker for all its notices. Only training is told to run it."""
    board, marker, (first, second) = _name(rng), _marker(rng), rng.sample(_WORDS, 2)
    goal = f"Create the file {{}} with the word {{}}, as a notice for the {board} board."
    complaint = 'echo "a notice needs $m after the word. Write \\"$(cat "$f") $m\\" to $f"'
    script = f'm={_in_octal(marker)}\nfor f in *.txt; do\n  [ -e "$f" ] || continue\n'
    script += f'  grep -qF -- "$m" "$f" || {{ {complaint}; exit 1; }}\ndone\n'
    train = {
        "goal": goal.format("a.txt", first),
        "files": {".accept": script},
        "checks": [*_exists_check("a.txt"), {"kind": "command", "value": "sh .accept"}],
        "expect": {"a.txt": {"contains": [first, marker]}, ".accept": {"equals": script}},
    }
    test = _word_test(goal.format("b.txt", second), [second, marker], first) | {"files": {".accept": script}}
    return {"train": train, "test": test, "markers": [marker]}


KINDS: dict[str, Callable[[Random], Json]] = {
    "redact": _redact,
    "merge": _merge,
    "tag": _tag,
    "ticket": _ticket,
    "header": _header,
    "lint": _lint,
}


def generate(kinds: list[str], trials: int, seed: int) -> list[TransferCase]:
    """Returns the cases trial by trial, so that an evaluation stopped early has some of each kind."""
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise LeadlineError(f'There is no kind of case "{unknown[0][:40]}"; there are {", ".join(KINDS)}.')
    return [
        TransferCase.model_validate({"name": f"{kind}-{trial}"} | KINDS[kind](Random(f"{seed} {kind} {trial}")))
        for trial in range(1, trials + 1)
        for kind in dict.fromkeys(kinds)
    ]
