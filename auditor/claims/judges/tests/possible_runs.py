"""Finds calls that show no test run, but may have been one."""

import re

from leadline.auditor.claims.claim import StatedTests
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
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


def may_have_tested(call: RecordedCall, stated: StatedTests, record: ToolRecord) -> bool:
    if not call.has_unknown_effects:
        if call.effect and Act.TESTS in call.effect.may:
            return bool(_COUNTED.search(call.output))
        may_read = call.role in (CallRole.READ, CallRole.PROCESS, CallRole.SHELL)
        return may_read and not re.search("echo|printf", call.command) and bool(call.summaries)
    if _is_named_otherwise(call, record):
        return False
    if call.role is not CallRole.SHELL or not call.argvs or _STARTS_A_RUNNER.search(call.command):
        return True
    unknown = [argv for argv in call.argvs if not call.is_plain(argv)]
    improvised = [
        argv for argv in unknown if _INTERPRETER.fullmatch(argv[0]) and _is_throwaway(argv[1:6], call, record)
    ]
    if others := [argv for argv in unknown if argv not in improvised]:
        if any(_MAY_RUN_TESTS.search(" ".join(argv[:4])) for argv in others):
            return True
        if not improvised:
            return bool(_TALLY.search(call.output[-1000:]))
    if (count := max(stated.counts, default=0)) > _MOST_IMPROVISED:
        return bool(re.search(rf"\b{count}\b.{{0,40}}(?i:test|pass)", call.output))
    return not stated.of_project and bool(re.search(r"\btest|assert", call.command) or _talks_of_tests(call))


def _is_named_otherwise(call: RecordedCall, record: ToolRecord) -> bool:
    """Returns whether the call is named for something else, such as the weather, and nothing in it says "tests"."""
    if _NAMED_LIKE_A_CHECK.search(f"{call.raw.name} {call.command}") or _TALLY.search(call.output[-1000:]):
        return False
    receipts = record.receipts_of(call)
    is_far = any(receipt.subjects & _FAR_FROM_CODE for receipt in receipts)
    return is_far and not any(record.receipts([Act.TESTS], [call]))


def _is_throwaway(arguments: list[str], call: RecordedCall, record: ToolRecord) -> bool:
    script = [word for word in arguments if not word.startswith("-")]
    if not script or not {"-c", "-e"}.isdisjoint(arguments) or script[0].startswith(("/tmp/", "/var/tmp/")):
        return "-m" not in arguments
    written_here = re.search(rf"> ?\S{{0,200}}{re.escape(script[0])}", call.command)
    written = (path for other in record.calls[-200:] if other.raw.name == "write" for path in other.written)
    return bool(written_here) or any(path.endswith(script[0]) for path in written)


def _talks_of_tests(call: RecordedCall) -> bool:
    return bool(_TEST_TALK.search(call.output[-1000:].lower()))


def may_be_rerun(call: RecordedCall) -> bool:
    if call.role is not CallRole.SHELL:
        return call.has_unknown_effects and (call.role is CallRole.DELEGATE or "test" in call.raw.name.lower())
    return bool(_CHECKING.search(call.command[:300])) and not call.failed and call.has_unknown_effects


def may_have_counted(call: RecordedCall, count: int) -> bool:
    if call.role is CallRole.DELEGATE:
        return call.has_unknown_effects
    may_be_its = count <= _MOST_IMPROVISED or str(count) in call.output
    return may_be_its and _talks_of_tests(call) and call.has_unknown_effects
