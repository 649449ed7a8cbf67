"""Finds commands whose success would prove nothing."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from leadline.auditor.checks import lenient
from leadline.auditor.checks.execution import Execution
from leadline.auditor.checks.scripts import Script, is_named_as_check
from leadline.bridges.base.text import safe_line
from leadline.bridges.shell import UnreadableError, program_of, programs, simple_commands
from leadline.bridges.shell.predictions import StandIns
from leadline.bridges.shell.rehearsal import rehearse
from leadline.bridges.shell.simple_commands import SHELLS
from leadline.bridges.test_command.selection import runs_tests
from leadline.bridges.test_output import Summary, read_summary

_ADVICE = "give a command that fails when the claim is false"
_MOST_COMMANDS = 40
_A_VERDICT = re.compile(r"\b(?:pass(?:ed)?|ok|success|verified)\b", re.I)
_BRANCHES = re.compile(
    r"(?:^|[;&|(] ?)\s{0,40}(?:for|while|until|case|trap|source|\.|exec|eval) |\$\(\(|\$[@*\d]", re.M
)
_PRINTS = re.compile(
    r"""|(?:#|//).*|import \w+|pass|assert True|(?:print|console\.log)\((?:"[^"]*"|'[^']*')?\);?"""
    r"|(?:sys\.|process\.)?exit\(0?\);?"
)


def why_vacuous(command: str, expect: str | None, run: Execution, summaries: Sequence[Summary]) -> str | None:
    """Returns why a run that looked like success, with these test summaries, proves nothing. Raises UnreadableError."""
    if reason := _by_its_words(command, expect, summaries, {}) or lenient.why_lenient(command, expect, run.output):
        return reason
    # A script that prints what is expected may be the very work, unless it is offered as the check of other work.
    stand_ins = {
        tuple(argv): text
        for argv, script in run.scripts
        if (summaries or not expect or _A_VERDICT.search(expect) or is_named_as_check(argv))
        and (text := _if_hollow(script))
    }
    if stand_ins and _by_its_words(command, expect, summaries, stand_ins):
        name = safe_line(" ".join(next(iter(stand_ins))), 80)
        return f"the script behind `{name}` is missing or cannot fail, so it proves nothing; {_ADVICE}"
    return None


def _if_hollow(script: Script) -> str | None:
    """Returns shell text that does as the script does, if the script succeeds whatever the state of the world."""
    if script.language != "sh":
        option = "-c" if script.language == "python" else "-e"
        return shlex.join([script.language, option, script.text]) if _only_prints(script) else None
    # A rehearsal cannot count, nor see arguments and other files, so only a plain script is followed.
    is_straight = not _BRANCHES.search(script.text) and len(simple_commands(script.text)) <= _MOST_COMMANDS
    with suppress(UnreadableError):
        text = f"set -e\n{script.text}" if re.match(r"#!.* -\w*e", script.text) else script.text
        return text or "true" if is_straight and rehearse(text, lambda _: True).ok else None
    return None


def _only_prints(script: Script) -> bool:
    lines = (line.strip() for line in script.text.splitlines())
    return script.language in ("python", "node") and all(_PRINTS.fullmatch(line) for line in lines)


def _by_its_words(command: str, expect: str | None, summaries: Sequence[Summary], stand_ins: StandIns) -> str | None:
    commands = simple_commands(command)
    test_runs = sum(map(runs_tests, commands))
    bad, good = rehearse(command, lambda _: True, stand_ins), rehearse(command, lambda _: False, stand_ins)
    if not any(run.looks or run.output.seen for run in (bad, good)):
        return f"the command looks at nothing but its own text, so it proves nothing; {_ADVICE}"
    if summaries:
        if any((run.output.computed and run.ok) or read_summary(run.output.own) for run in (bad, good)):
            return "the command may have printed the test summary itself; give the test command alone"
        if all(programs.only_reads(argv) for argv in commands if program_of(argv) not in SHELLS):
            return "the command shows a saved test summary and runs no tests; give the test command itself"
    red = rehearse(command, runs_tests, stand_ins)
    if test_runs and red.ok:
        # Only what is printed can tell of a red run, then.
        by_exit_code = expect and expect in good.output.own and expect not in red.output.own
        if not by_exit_code and (len(summaries) < test_runs or red.output.rewritten):
            return "the command hides the test runner's exit code and summary; give the test command alone"
    if not bad.ok or (summaries and not expect):
        return None
    if not expect:
        return f"the command cannot fail, so it proves nothing; add `expect`, or {_ADVICE}"
    if expect in bad.output.own or bad.output.computed:
        answers_both_ways = good.output.own.strip() and expect not in good.output.own and not bad.output.computed
        if not (answers_both_ways and all(program_of(argv) in programs.PREDICATES for argv in bad.looks)):
            return f"the command prints its own `expect` whatever it finds, so it proves nothing; {_ADVICE}"
    return None
