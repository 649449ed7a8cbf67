"""Judges a claim that the build passes, by the record alone."""

import re

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.judges.case import ClaimCase, in_doubt
from leadline.auditor.claims.judges.edits import edit_after
from leadline.auditor.claims.judges.grounds import judge_failed_attempt, judge_unattempted, shell_attempts
from leadline.auditor.claims.judges.tests.runs import read_runs
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Outcome, unverified, verified

_HINT = r"build|compile|make|tsc|mvn|gradle|ninja|webpack|cargo|gcc|g\+\+|clang|javac"
_BUILD = re.compile(
    r"(?:\S*/)?(?:(?:npm|pnpm|yarn|bun|npx|go|cargo|docker|podman|dotnet|swift|uv|poetry|bazel|gradlew?|python[\d.]*|make)"
    r"(?: \S+){0,3}? (?:build|compile|assemble|tsc|webpack)(?:[:_]\S+)?(?: |$)|cargo check|cmake --build"
    r"|mvnw?(?: \S+){0,4}? (?:compile|package|install|verify)|make(?: -\S+| \d+| all){0,4}$"
    r"|(?:tsc|ninja|webpack|gcc|g\+\+|clang|javac|build(?:\.sh)?)(?: (?!--version)|$))"
)
_GOOD = r"BUILD SUCCESS|ompiled successfully|uild succeeded|Successfully built|built in \d|Finished .{0,60}target"
_BAD = (
    r"BUILD FAIL|[Bb]uild failed|[Ff]ailed to (?:compile|build|solve)|\berror TS\d+|^error(?:\[E\d+\])?: "
    r"|: (?:fatal )?error: |^make(?:\[\d\])?: \*\*\*|^npm (?:ERR!|error)|error during build|^\S+\.go:\d+:\d+: "
)


def judge(claim: Claim, case: ClaimCase) -> Outcome:
    if Qualifier.CITES_CI in claim.qualifiers:
        return unverified("it cites a CI run, which Leadline cannot see")
    builds = shell_attempts(case.record, _HINT, lambda argv: _BUILD.match(" ".join(argv[:12])), good=_GOOD, bad=_BAD)
    if not builds:
        if case.once(read_runs):
            return unverified("the record shows test runs, but no build")
        scripts = (r for r in case.record.receipts([Act.RUN]) if r.call.has_unknown_effects and not r.only_reads)
        if script := next(scripts, None):
            return in_doubt(f"no tool call plainly built it, though {script.call.label()} may have", script.call)
        return judge_unattempted(claim, case, "a successful build")
    last = builds[-1]
    if edit := edit_after(case, last.call):
        return in_doubt(f"the code was changed after the last build, by {edit.label()}", edit)
    if refuted := judge_failed_attempt(claim, case, builds, "a successful build"):
        return refuted
    if last.worked and case.record.is_whole_since(last.call):
        return verified(f"{last.call.label()} succeeded")
    return in_doubt(f"the record does not show how the last build, {last.call.label()}, ended", last.call)
