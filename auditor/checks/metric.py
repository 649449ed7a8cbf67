"""Checks `metric` evidence: a command prints one number, which is compared with `expect`."""

import re
from decimal import Decimal

from leadline.auditor.checks.base import Check, CheckBatch
from leadline.auditor.checks.execution import Execution, execute, pin_folders
from leadline.auditor.checks.numbers import Comparison, Quantity, read_quantity
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, unverified, verified
from leadline.bridges.base.text import safe_line
from leadline.bridges.shell import UnreadableError, program_of, programs, simple_commands
from leadline.bridges.shell.parser import parse
from leadline.bridges.shell.rehearsal import rehearse

_NUMBER = re.compile(r"(?<![\w.%])-?\d+(?:\.\d+)?")


def _pin(evidence: Evidence, origin: Origin, batch: CheckBatch) -> Evidence:
    expect = (evidence.expect or "").strip() or None
    if expect:
        Comparison.parse(expect)
    return evidence.model_copy(update={**pin_folders(evidence, origin), "expect": expect})


def _run(evidence: Evidence, origin: Origin, batch: CheckBatch) -> Outcome:
    command, environment = evidence.value, batch.environment
    try:
        parse(command)  # What cannot be read cannot be judged, so it is not run either.
        run = execute(command, origin.resolve(evidence.cwd), origin, environment, timeout=evidence.timeout_seconds)
        if isinstance(run, Outcome):
            return run
        reading = _reading(command, run)
    except UnreadableError as error:
        return unverified(f"cannot tell what the command would measure, as {error}; give a simpler one")
    if isinstance(reading, Outcome):
        return reading
    outcome = _compare(reading, evidence.expect, run)
    if outcome.is_verified:
        outcome.identity = f"{evidence.key()} {outcome.value}"
    return outcome


def _reading(command: str, run: Execution) -> Quantity | Outcome:
    commands = simple_commands(command)
    printed = f'"{safe_line(run.output[:20_000], 120)}"' if run.output.strip() else "nothing"
    counted_none = run.exit_code == 1 and run.output.strip() == "0" and program_of(commands[-1]) in programs.SEARCHERS
    if run.obstacle:
        return unverified(f"nothing was measured, as {run.obstacle}")
    if run.exit_code and not counted_none:
        return unverified(
            f"nothing was measured: the command ended with exit code {run.exit_code} and printed {printed}"
        )
    quantity = None if run.truncated else read_quantity(run.output, {word for argv in commands for word in argv[1:]})
    if quantity is None:
        return unverified(f"the command printed {printed}, which is not one plain number")
    if _may_have_typed(command, quantity):
        return unverified(f"the command may have printed {quantity} itself, without measuring it")
    return quantity


def _may_have_typed(command: str, quantity: Quantity) -> bool:
    """Returns whether the command may have typed the number, as in `make bench; echo 42` or `cat result || echo 0`."""
    good, bad = rehearse(command, lambda _: False), rehearse(command, lambda _: True)
    if good.output.computed or not good.output.seen:
        return True
    own = _NUMBER.findall(f"{good.output.own} {bad.output.own if bad.ok else ''}")
    return quantity.number in map(Decimal, own)


def _compare(reading: Quantity, expect: str | None, run: Execution) -> Outcome:
    comparison = Comparison.parse(expect) if expect else None
    number = reading.measured_in(comparison.bound.unit if comparison else "")
    if number is None:
        return unverified(f"the command printed {reading}; print a plain number, or give `expect` the same unit")
    if comparison is None:
        outcome = unverified(f'measured {reading}; add `expect`, such as "< 200", to make it a test')
    elif comparison.holds(number):
        outcome = verified(f"measured {reading}, which is {comparison}")
    else:
        outcome = run.failure(str(comparison), str(reading))
    outcome.value = float(number)
    return outcome


CHECK = Check(Evidence, _pin, _run)
