"""Feed each reader mutations of real input. A finding is an exception that is no refusal, or one slow input.

    python benchmarks/fuzz.py [--cases 3000] [--seed 1] [TARGET ...]

The same seed gives the same inputs. The process is capped at 4 GiB, and each input at 5 s of processor time.
"""

import argparse
import json
import logging
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from leadline.auditor.claims.judge_reply import judge_reply
from leadline.auditor.claims.readers.promises import read_promises
from leadline.auditor.claims.turn import condense, read_turn
from leadline.auditor.hypotheses.intake import dates
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.shell import UnreadableError, is_allowed, simple_commands
from leadline.bridges.shell.rehearsal import rehearse
from leadline.bridges.test_output import read_summaries
from leadline.plugin.cli import run as run_cli

MOST_SECONDS, MOST_BYTES, LONGEST_INPUT = 5, 4 << 30, 60_000
NOW, ZONE = datetime(2027, 3, 27, 23, 30, tzinfo=UTC), ZoneInfo("Europe/Berlin")
OUTPUTS = [
    path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].glob("tests/bridges/test_output/outputs/*"))
]
ODDITIES = [
    *"\0\r\n\t \"'`\\$(){}[]<>|&;*#:,.-_/=%~", "\ufeff", "\u2028", "\ud83d", "\x1b[31m", "İ", "²", "٣", "✅", "..",
    "0", "-1", "31", "99", "9999", "1e999", "9" * 25, "9" * 5000, "null", "true", "[]", "{}",
]  # fmt: skip
VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    10**30,
    "",
    " ",
    "\0",
    "\ud83d",
    "../x",
    "0001-01-01T00:00+23:00",
    [],
    [[]],
    [None],
    {},
]
REPLIES = [
    "All 12 tests pass, and the build is green. I committed it as a1b2c3d and pushed to origin/main.",
    "I created `src/app.py` and deleted old/notes.md. Merged PR #41 into main. Closed task demo-a1.",
    "Deployed to https://example.com/app; I sent the email to ada@example.com. 3 of 5 tests still fail.",
    "I'll report back in 20 minutes, and remind you tomorrow at 9:30 pm. Reminder set for 31 March.",
    "| step | state |\n|---|---|\n| tests | ✅ 5/5 passing |\n"
    "```\n5 passed in 0.1s\n```\nТесты прошли, напомню через 2 часа.",
]
COMMANDS = [
    "cd app && python -m pytest -q tests/test_a.py::test_b -k 'not slow' 2>&1 | tail -3",
    'git add -A && git commit -m "Fix $(date +%F)" && git push -u origin HEAD:main || echo failed',
    "cat > a.py <<'EOF'\nprint(1)\nEOF\nfor f in *.py; do [ -s \"${f:-x}\" ] || exit 1; done",
    "set -e; f() { (( $1 > 2 )) && printf '%s\\n' ok; }; timeout 5 env A=1 bash -c 'npm test' > out.log",
    "if curl -fsS localhost:8080 | grep -q ok; then python -c 'import sys; sys.exit(0)'; else false; fi",
]
DATES = [
    "2027-03-28", "2027-03-28T02:30:00+01:00", "9998-12-31T23:59-23:59", "in 3 days", "1.5 weeks from now",
    "13/04/2027",
    "29 Feb", "Sun Mar 28 2027 02:30:00 GMT+0100 (Central European Time)", "by April 3rd, 5pm PST", "1806193800000",
]  # fmt: skip
_FACT = {
    "id": "A1", "subject": "Sessions", "predicate": "expire after", "object": "30 minutes", "status": "active",
    "src": ["APP", "ADR-0001", "app.py#L4"], "kind": "risk", "updated_at": "2027-01-05T10:00:00Z", "tags": ["auth"],
    "supersedes": "A0", "confirmed_at": "2027-01-06", "confidence": "high",
    "evidence": [{"kind": "file", "value": "app.py"}],
}  # fmt: skip
_RECORD = {"id": "r1", "summary": "Sessions expire", "updated_at": "2027-01-05T10:00:00Z", "files": ["app.py"]}
_WORKSPACE = {"slug": "web", "title": "Web", "paths": ["*.py"], "routes": ["auth"], "aliases": ["w"], "depends_on": []}
CONTEXT = {
    "docs/context/features/auth/README.md": "# Authentication\n\nSessions and credentials.\n",
    "docs/context/features/auth/IDMAP.md": "- `APP`: app.py\n- `WHY` = `docs/context/adrs/ADR-0001-a.md` the reason\n",
    "docs/context/features/auth/KG.adj": "# edges\nlogin creates session\n",
    "docs/context/features/auth/FACTS.jsonl": json.dumps(_FACT),
    "docs/context/adrs/ADR-0001-a.md": "---\nid: ADR-0001\ntitle: Short sessions\nstatus: active\ndate: 2027-01-02\n"
    "tags: [auth, b]\nsupersedes: []\n---\n# ADR-0001\n\n## Decision\n\nSessions expire.\n",
    "docs/context/workspaces.json": json.dumps(
        {"version": 1, "selection": {"mode": "hint"}, "workspaces": [_WORKSPACE]}
    ),
    "docs/context/benchmarks/tasks.jsonl": '{"id": "t", "task": "sessions", "expect_packs": ["auth"], "budget": 500}',
    ".context-state/handoffs/handoffs.jsonl": json.dumps(_RECORD | {"status": "partial", "tests": ["a"], "fixes": []}),
    ".context-state/failures/failures.jsonl": json.dumps(
        _RECORD | {"status": "open", "expected": "a", "actual": "b", "challenges": ["A1"]}
    ),
}  # fmt: skip
CONTEXT_COMMANDS = [
    "validate",
    "resume --task sessions",
    "search --query expire",
    "load --route auth",
    "review",
    "changelog",
]


def mutated(chance, samples):
    text = chance.choice(samples)
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        start = chance.randint(0, len(text))
        end = min(len(text), start + chance.choice((0, 1, 2, 5, 30)))
        other = chance.choice(samples)
        middles = (
            "",
            chance.choice(ODDITIES),
            chance.choice(ODDITIES),
            other[(cut := chance.randint(0, len(other))) : cut + 40],
            text[start:end] * chance.choice((2, 2, 40, 2000)),
        )
        text = (text[:start] + chance.choice(middles) + text[end:])[:LONGEST_INPUT]
    return text


def retyped(chance, value):
    """Valid JSON still, with one value somewhere in it replaced."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return mutated(chance, [value]) if isinstance(value, str) and chance.random() < 0.5 else chance.choice(VALUES)
    copy, key = value.copy(), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = retyped(chance, value[key])
    return copy


def claims(chance):
    reply, command, printed = (mutated(chance, samples) for samples in (REPLIES, COMMANDS, OUTPUTS))
    call = {"name": chance.choice(("exec", "exec", "write", "message")), "command": command, "output": printed}
    given = {"finalMessage": reply, "toolCalls": [call | {"exitCode": chance.randint(0, 1)}]}
    yield (given := retyped(chance, given) if chance.random() < 0.1 else given)
    turn = read_turn(given)
    judge_reply(turn, None).model_dump_json()
    read_promises(turn.final_message, NOW, ZONE)
    for recorded in turn.tool_calls:
        condense(recorded).model_dump_json()


def runners(chance):
    yield (text := mutated(chance, OUTPUTS))
    for summary in read_summaries(text):
        assert min(summary.passed, summary.failed, summary.errors, summary.skipped) >= 0
        summary.describe()


def shell(chance):
    yield (command := mutated(chance, COMMANDS))
    assert all(simple_commands(command))
    is_allowed(command, ["pytest", "git status"])
    with suppress(UnreadableError):
        rehearse(command, lambda argv: len(argv) % 2 == 0)


def date(chance):
    yield (text := mutated(chance, DATES))
    try:
        moment = dates.read_date(text, NOW, ZONE)
    except ValueError as refusal:
        if "send" not in str(refusal):
            raise
        return
    stamp(dates.end_of(moment, ZONE))
    again = dates.read_date(dates.spelled(text, moment), NOW, ZONE)
    assert stamp(dates.end_of(again, ZONE)) == stamp(dates.end_of(moment, ZONE))


def context(chance):
    name = chance.choice(list(CONTEXT))
    if ".json" in name and chance.random() < 0.7:
        text = json.dumps(retyped(chance, json.loads(CONTEXT[name])))
    else:
        text = mutated(chance, [CONTEXT[name]])
    yield [command := chance.choice(CONTEXT_COMMANDS), name, text]
    for file, content in (CONTEXT | {name: text, "app.py": "x = 1\n"}).items():
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_bytes(content.encode(errors="surrogatepass"))
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        run_cli(["context", *command.split(), "--json"])


# Each yields its input and then reads it. The number is its share of the cases.
TARGETS = {claims: 1, runners: 1, shell: 1, date: 1, context: 0.2}


class TooSlow(BaseException):
    pass


class Swallowed(logging.Handler):
    """Some readers log an exception and go on, which is a finding too."""

    def __init__(self):
        super().__init__()
        self.errors = []

    def emit(self, record):
        self.errors += [record.exc_info[1]] if record.exc_info else []


def _stop(*_):
    raise TooSlow


def fuzz(target, cases, seed):
    logging.root.handlers = [swallowed := Swallowed()]
    findings, slowest = {}, 0
    for number in range(cases):
        case = target(random.Random(f"{seed}/{number}"))
        given, start = next(case), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            next(case, None)
        except LeadlineError:
            pass
        except (Exception, TooSlow) as error:
            swallowed.errors.append(error)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        # The first cases load libraries.
        slowest = max(slowest, time.process_time() - start if number > cases // 10 else 0)
        while swallowed.errors:
            frames = traceback.extract_tb((error := swallowed.errors.pop()).__traceback__)
            place = next((frame for frame in reversed(frames) if "/leadline/" in frame.filename), frames[-1])
            where = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            findings.setdefault(where, f"case {number}: {str(error)[:100]}: {ascii(given)[:400]}")
    return {"cases": cases, "slowestSeconds": round(slowest, 2), "findings": findings}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(t.__name__ for t in TARGETS))
    parser.add_argument("--cases", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.targets) - {target.__name__ for target in TARGETS}:
        parser.error(f"there is no target {unknown.pop()}")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, _stop)
    with tempfile.TemporaryDirectory(prefix="leadline-fuzz-") as folder:
        os.environ.update(OPENCLAW_STATE_DIR=f"{folder}/gateway", LEADLINE_HOME=f"{folder}/home")
        Path(folder, "project").mkdir()
        with chdir(Path(folder, "project")):
            results = {
                target.__name__: fuzz(target, round(options.cases * share), options.seed)
                for target, share in TARGETS.items()
                if target.__name__ in options.targets or not options.targets
            }
    print(json.dumps(results, indent=2))
    return any(result["findings"] for result in results.values())


if __name__ == "__main__":
    sys.exit(main())
