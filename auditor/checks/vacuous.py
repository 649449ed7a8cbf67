"""Finds commands whose success would prove nothing."""

from collections.abc import Sequence

from leadline.bridges.shell import program_of, programs, simple_commands
from leadline.bridges.shell.rehearsal import rehearse
from leadline.bridges.shell.simple_commands import SHELLS
from leadline.bridges.test_command.selection import runs_tests
from leadline.bridges.test_output import Summary, read_summary

_ADVICE = "give a command that fails when the claim is false"


def why_vacuous(command: str, expect: str | None, summaries: Sequence[Summary]) -> str | None:
    """Returns why a run that looked like success, with these test summaries, proves nothing. Raises UnreadableError."""
    commands = simple_commands(command)
    test_runs = sum(map(runs_tests, commands))
    bad, good = rehearse(command, lambda _: True), rehearse(command, lambda _: False)
    if not any(run.looks or run.output.seen for run in (bad, good)):
        return f"the command looks at nothing but its own text, so it proves nothing; {_ADVICE}"
    if summaries:
        if any((run.output.computed and run.ok) or read_summary(run.output.own) for run in (bad, good)):
            return "the command may have printed the test summary itself; give the test command alone"
        if all(programs.only_reads(argv) for argv in commands if program_of(argv) not in SHELLS):
            return "the command shows a saved test summary and runs no tests; give the test command itself"
    red = rehearse(command, runs_tests)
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
