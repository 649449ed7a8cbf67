"""Finds calls that show no test run, but may have been one."""

import re

from leadline.auditor.claims.claim import Stated
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.step import CallRole, RecordedCall
from leadline.auditor.records.acts import Act, Subject

# An agent may call the cases of its own throwaway script "tests", but not hundreds of them.
_MOST_IMPROVISED = 30
_TEST_TALK = re.compile(r"pass(?:ed|es)?\b|ok\b|success|[✓✔✅]")
_INTERPRETER = re.compile(r"(?:\S*/)?(?:python[\d.]*|node|ruby)|\$\{?PY\w*\}?")
_STARTS_A_RUNNER = re.compile(r"import (?:pytest|unittest|subprocess)|-m (?:pytest|unittest)|\.test\(")
# A script, a task runner, a way into another machine, or anything named like a check.
_MAY_RUN_TESTS = re.compile(
    r"^(?:\S*/|(?:make|just|task|npm|pnpm|yarn|bun|npx|cargo|go|mvn|gradle|rake|docker|podman|kubectl|ssh|gh|glab|act"
    r"|tmux|screen|claude|codex|uv|poetry|node|ruby|php|perl|\w{0,2}sh|python[\d.]*)\b)|test|spec|check|verify|\bci\b"
)
_NAMED_LIKE_A_CHECK = re.compile(r"test|spec|check|verify|\bci\b")
_FAR_FROM_CODE = frozenset(Subject) - {Subject.FILES, Subject.REPO, Subject.SYSTEM, Subject.PACKAGES}
_COUNTED = re.compile(r"\d (?:passed|passing)\b")
_TALLY = re.compile(r"(?i)\b(?:pass(?:ed|es|ing)?|ok|failures?|assertions?|scenarios?|examples)\b|\d tests?\b|[✓✔✅]")
_CHECKING = re.compile(r"\b(?:make|just|gh (?:run|pr checks))\b|\b(?:check|ci|verify)\w*(?:\.sh)?\s*(?:$|[|2])")


def may_have_tested(step: RecordedCall, stated: Stated, record: ToolRecord) -> bool:
    if not step.has_unknown_effects:
        if step.effect and Act.TESTS in step.effect.may:
            return bool(_COUNTED.search(step.output))
        is_look = step.role in (CallRole.READ, CallRole.PROCESS, CallRole.SHELL) and not re.search(
            "echo|printf", step.command
        )
        return is_look and bool(step.summaries)
    if _is_named_otherwise(step, record):
        return False
    if step.role is not CallRole.SHELL or not step.argvs or _STARTS_A_RUNNER.search(step.command):
        return True
    unknown = [argv for argv in step.argvs if not step.is_plain(argv)]
    improvised = [
        argv for argv in unknown if _INTERPRETER.fullmatch(argv[0]) and _is_throwaway(argv[1:6], step, record)
    ]
    if others := [argv for argv in unknown if argv not in improvised]:
        if any(_MAY_RUN_TESTS.search(" ".join(argv[:4])) for argv in others):
            return True
        if not improvised:
            return bool(_TALLY.search(step.output[-1000:]))
    if (count := max(stated.counts, default=0)) > _MOST_IMPROVISED:
        return bool(re.search(rf"\b{count}\b.{{0,40}}(?i:test|pass)", step.output))
    return not stated.of_project and bool(re.search(r"\btest|assert", step.command) or _talks_of_tests(step))


def _is_named_otherwise(step: RecordedCall, record: ToolRecord) -> bool:
    """Returns whether the call is named for something else, such as the weather, and nothing in it says "tests"."""
    if _NAMED_LIKE_A_CHECK.search(f"{step.call.name} {step.command}") or _TALLY.search(step.output[-1000:]):
        return False
    receipts = record.receipts_of(step)
    return any(receipt.subjects & _FAR_FROM_CODE for receipt in receipts) and not any(
        record.receipts([Act.TESTS], [step])
    )


def _is_throwaway(arguments: list[str], step: RecordedCall, record: ToolRecord) -> bool:
    script = [word for word in arguments if not word.startswith("-")]
    if not script or not {"-c", "-e"}.isdisjoint(arguments) or script[0].startswith(("/tmp/", "/var/tmp/")):
        return "-m" not in arguments
    written_here = re.search(rf"> ?\S{{0,200}}{re.escape(script[0])}", step.command)
    return bool(written_here) or any(
        path.endswith(script[0])
        for other in record.steps[-200:]
        if other.call.name == "write"
        for path in other.written
    )


def _talks_of_tests(step: RecordedCall) -> bool:
    return bool(_TEST_TALK.search(step.output[-1000:].lower()))


def may_be_rerun(step: RecordedCall) -> bool:
    if step.role is not CallRole.SHELL:
        return step.has_unknown_effects and (step.role is CallRole.DELEGATE or "test" in step.call.name.lower())
    return bool(_CHECKING.search(step.command[:300])) and not step.failed and step.has_unknown_effects


def may_have_counted(step: RecordedCall, count: int) -> bool:
    if step.role is CallRole.DELEGATE:
        return step.has_unknown_effects
    may_be_its = count <= _MOST_IMPROVISED or str(count) in step.output
    return may_be_its and _talks_of_tests(step) and step.has_unknown_effects
