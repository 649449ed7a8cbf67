"""Checks `command` evidence: a shell command that succeeds, and could have failed."""

import hashlib
import re
from pathlib import Path

from leadline.auditor.checks import vacuous
from leadline.auditor.checks.base import Check, CheckBatch
from leadline.auditor.checks.execution import Execution, execute, pin_folders
from leadline.auditor.checks.suite_run import failed_tests, printed_by, why_doubtful
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, unverified, verified
from leadline.bridges.base import expectation
from leadline.bridges.base.expectation import Presence
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.command import GitError, git
from leadline.bridges.shell import UnreadableError, program_of, programs, simple_commands
from leadline.bridges.shell.parser import parse
from leadline.bridges.shell.scanning import rough_words
from leadline.bridges.test_command.runners import LISTING_FLAGS
from leadline.bridges.test_output import read_summaries, read_summary

_QUOTE_WIDTH = 160
# Error messages and traces repeat a command's own words.
_REPEATS_COMMAND = re.compile(r"^\++ |no such file|not found|cannot (?:access|open|stat)|^fatal: |^curl: \(", re.I)
_COULD_NOT_LOOK = re.compile(r"No such file or directory|^fatal: ", re.M)


def _pin(evidence: Evidence, origin: Origin, batch: CheckBatch) -> Evidence:
    return evidence.model_copy(update=pin_folders(evidence, origin))


def _run(evidence: Evidence, origin: Origin, batch: CheckBatch) -> Outcome:
    command, environment = evidence.value, batch.environment
    cwd = origin.resolve(evidence.cwd or evidence.repo)
    try:
        parse(command)  # What cannot be read cannot be judged, so it is not run either.
        run = execute(command, cwd, origin, environment, timeout=evidence.timeout_seconds)
        outcome = run if isinstance(run, Outcome) else _judge(command, (evidence.expect or "").strip(), run)
    except UnreadableError as error:
        return unverified(f"cannot tell what the command would prove, as {error}; give a simpler one")
    if not isinstance(run, Outcome) and read_summary(run.output):
        outcome.printed = printed_by(run)
    if outcome.is_verified:
        outcome.identity = hashlib.sha256(f"{evidence.key()} {_head(cwd)}".encode()).hexdigest()[:20]
    return outcome


def _head(folder: Path) -> str:
    """Returns the current commit, since a rerun is new work only if there has been a commit."""
    try:
        return git(folder, "rev-parse", "--verify", "--quiet", "HEAD", timeout=10)
    except (GitError, OSError):
        return ""


def _judge(command: str, expect: str, run: Execution) -> Outcome:
    commands = simple_commands(command)
    # A commit message may quote a test run.
    is_history = program_of(commands[0]) == "git" and all(map(programs.only_reads, commands)) if commands else False
    summary = None if is_history else read_summary(run.output)
    if summary and summary.red:
        return failed_tests(run, summary)
    if summary and (not summary.ran or len(commands) == 1) and (doubt := why_doubtful(run, summary)):
        return unverified(doubt, None if summary.ran else Reason.NO_TESTS_RAN)
    if not summary and not expect and any(LISTING_FLAGS.intersection(argv) for argv in commands):
        return unverified("it only lists or compiles tests, so none ran; run them")
    counted_none = run.exit_code == 1 and expect == "0" and commands and program_of(commands[-1]) in programs.SEARCHERS
    if run.exit_code and not counted_none:
        return run.failure("exit code 0", f"exit code {run.exit_code}, {_quote_end(run.output)}")
    if expect and (miss := _missing(command, expect, run)):
        return miss
    if reason := vacuous.why_vacuous(command, expect, run, read_summaries(run.output) if summary else ()):
        return unverified(reason)
    rests_on_absence = expect == "0" or {"!", "-z"} & set(rough_words(command))
    if rests_on_absence and not summary and (run.obstacle or _COULD_NOT_LOOK.search(run.output)):
        return unverified(f"finding nothing proves nothing when a step could not look: {_quote_end(run.output)}")
    seen = summary.describe() if summary else "exit code 0"
    return verified(f'{seen}, and the output has "{safe_line(expect, _QUOTE_WIDTH)}"' if expect else seen)


def _missing(command: str, expect: str, run: Execution) -> Outcome | None:
    lines = run.output.splitlines()
    if expect in command and not _REPEATS_COMMAND.search(expect):
        lines = [line for line in lines if not _REPEATS_COMMAND.search(line)]
    if (found := expectation.presence(expect, "\n".join(lines))) is Presence.WHOLE:
        return None
    if found is Presence.DOUBTFUL:
        return unverified(expectation.why_doubtful(safe_line(expect, _QUOTE_WIDTH), "the output"))
    if run.truncated:
        return unverified("the output was too long to search whole; filter it, with `grep` for instance")
    return run.failure(f'"{safe_line(expect, _QUOTE_WIDTH)}" in the output', _quote_end(run.output))


def _quote_end(output: str) -> str:
    # Masked before it is cut, since half a secret no longer looks like one.
    text = " ".join(mask(output[-20_000:]).split())
    return f'output "{"…" if len(text) > _QUOTE_WIDTH else ""}{text[-_QUOTE_WIDTH:]}"' if text else "no output"


CHECK = Check(Evidence, _pin, _run)
