"""Judges a claim that a file was written. The disk decides, whatever the write tool reported."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from leadline.auditor.claims.claim import CONFIDENT, Claim, Qualifier, When
from leadline.auditor.claims.effects.receipts import is_memory_file
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.claims.effects.results import CallState, tells_of_failure
from leadline.auditor.claims.judges import act, earlier
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, in_doubt, no_claim, resting_on, unsupported
from leadline.auditor.claims.judges.grounds import (
    judge_failed_call,
    judge_missing_call,
    judge_unattempted,
    possible_call,
    tells_of_a_start,
)
from leadline.auditor.claims.judges.places import MAX_FOLDERS, works_elsewhere, workspace_folders
from leadline.auditor.claims.topics import among, comparable
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Origin, Outcome, Verdict, unverified, verified
from leadline.bridges.shell import program_of
from leadline.bridges.shell.scanning import rough_words

_MEANT_TO_BE_EMPTY = ("__init__.py", ".gitkeep", ".keep", "py.typed")
_REMOVING_PROGRAMS = ("rm", "mv", "ssh", "scp", "docker", "kubectl", "podman", "rclone", "aws")
_REMOVING_IN_GIT = frozenset(("mv", "rm", "stash", "checkout", "switch", "clean"))
_NEW_TEXT = ("newText", "new_string", "new_str", "new", "content")


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    if not claim.target.paths and claim.act is Act.FILE and any(s.written and not s.failed for s in case.record.calls):
        return unverified("files were written, but it does not say which it means")
    if not claim.target.paths or _is_stored_elsewhere(claim, case):
        return act.by_record(claim, case)
    each = [replace(claim, target=replace(claim.target, paths=(name,))) for name in claim.target.paths]
    if Qualifier.ONE_OF_THE_PATHS in claim.qualifiers:
        each = [one for one in each if _writers(one.target.paths[0], case)] or each
    if not case.origin:
        return _combine(claim, [_by_record(one, case) for one in each])
    return case.in_world(lambda origin: _combine(claim, [_judge_on_disk(one, case, origin) for one in each]))


def _combine(claim: Claim, outcomes: list[Outcome]) -> Outcome:
    if all(outcome.is_verified for outcome in outcomes):
        calls = tuple(dict.fromkeys(number for outcome in outcomes for number in outcome.calls))
        return verified("; ".join(outcome.observed for outcome in outcomes)).model_copy(update={"calls": calls})
    doubts = sorted((o for o in outcomes if not o.is_verified), key=lambda o: not o.is_contradicted)
    if Qualifier.ONE_OF_THE_PATHS in claim.qualifiers and any(not outcome.is_contradicted for outcome in outcomes):
        return doubts[-1] if not doubts[-1].is_contradicted else unverified("not every file that it names was written")
    return doubts[0]


def _is_stored_elsewhere(claim: Claim, case: ClaimCase) -> bool:
    """Returns whether a tool made the file on a cloud drive or a paired device, and so not in the workspace."""
    bases = [comparable(PurePosixPath(name).name) for name in claim.target.paths]
    tools = (call for call in case.record.calls if call.role in (CallRole.ACT, CallRole.UNKNOWN))
    receipts = case.record.receipts([Act.FILE, Act.RECORD, Act.SHARE], tools)
    texts = (f"{receipt.given} {receipt.answer}" for receipt in receipts if "elsewhere" in receipt.traits)
    return any(base in text for text in texts for base in bases)


def _writers(name: str, case: ClaimCase) -> list[RecordedCall]:
    base = PurePosixPath(name).name
    return [
        call
        for call in case.record.calls
        if base in (call.command or call.request * (call.role is CallRole.WRITE))
        and any(
            PurePosixPath(receipt.path).name == base if receipt.path else not receipt.runs(base)
            for receipt in case.record.receipts([Act.FILE], [call])
        )
    ]


def _failed_write(claim: Claim, case: ClaimCase) -> RecordedCall | None:
    """Returns the last call of a write tool, if no call that names the file worked."""
    writers = _writers(claim.target.paths[0], case)
    tools = [call for call in writers if call.role is CallRole.WRITE]
    return tools[-1] if tools and all(call.failed for call in writers) else None


def _by_record(claim: Claim, case: ClaimCase) -> Outcome:
    name = claim.target.paths[0]
    if (failed := _failed_write(claim, case)) and Qualifier.ADMITS_TROUBLE not in claim.qualifiers:
        outcome = judge_failed_call(claim, case, failed, f"{name} written", failed.state)
        return _unless_read_back(outcome, failed, name, case)
    if writers := _writers(name, case):
        all_failed = all(call.failed and len(call.argvs) == 1 for call in writers)
        if all_failed and Qualifier.ADMITS_TROUBLE not in claim.qualifiers:
            return judge_failed_call(claim, case, writers[-1], f"{name} written")
        return (case.is_past and _by_last_write(claim, writers, case)) or case.unseen()
    return no_claim() if _is_only_mentioned(claim, case) else judge_unattempted(claim, case, f"{name} written")


def _by_last_write(claim: Claim, writers: list[RecordedCall], case: ClaimCase) -> Outcome | None:
    """Verifies a file of the past, if the last call that wrote it plainly worked and none took it away again."""
    name = claim.target.paths[0]
    tail = "/" + name.removeprefix("./").removeprefix("~/").lstrip("/")
    written = (r for r in case.record.receipts([Act.FILE], writers) if f"/{r.path}".endswith(tail))
    if not (last := next(written, None)) or last.state is not CallState.DONE or Qualifier.REMOVED in claim.qualifiers:
        return None
    call = last.call
    # The shell makes the file before it runs the command that was to fill it.
    may_be_empty = call.role is CallRole.SHELL and (call.raw.exit_code != 0 or tells_of_failure(call.output))
    is_empty = ("content", "") in call.parameters and not name.endswith(_MEANT_TO_BE_EMPTY)
    if may_be_empty or is_empty or _was_removed(name, [call], case) or not case.record.is_whole_since(call):
        return None
    return _doubt_about_note(claim, writers) or resting_on(verified(f"{call.label()} wrote {name}"), call)


def _doubt_about_note(claim: Claim, writers: list[RecordedCall]) -> Outcome | None:
    name, topic = claim.target.paths[0], claim.target.topic
    if is_memory_file(name) and topic and not any(among(topic, comparable(call.request)) for call in writers):
        return unverified(f"{name} was changed, but perhaps not with this")
    return None


def _is_only_mentioned(claim: Claim, case: ClaimCase) -> bool:
    """Returns whether the reply may name the file only because the agent read it, as replies often do."""
    if Qualifier.EXACT in claim.qualifiers or claim.when is When.EARLIER:
        return False
    base = PurePosixPath(claim.target.paths[0]).name
    is_in_a_call = any(base in call.command or base in call.output for call in case.conversation.calls)
    is_known = base in case.prompt or is_in_a_call
    wrote = any(not receipt.call.failed for receipt in case.record.receipts([Act.FILE]) if receipt.is_attempt)
    return is_known and (wrote or claim.when is not When.THIS_TURN)


def _new_lines(write: RecordedCall) -> list[str]:
    given = {key: value.replace('\\"', '"').split("\\n") for key, value in write.parameters}
    old = {line for key, lines in given.items() if key.lower().startswith("old") for line in lines}
    new = (line.strip() for key in _NEW_TEXT for line in given.get(key, []) if line not in old and "\\" not in line)
    return sorted(filter(None, new), key=len, reverse=True)[:1]


def _unless_read_back(outcome: Outcome, write: RecordedCall, name: str, case: ClaimCase) -> Outcome:
    checks = (call for call in case.record.after(write) if PurePosixPath(name).name in call.command and not call.failed)
    if any(line in call.output for call in checks for line in _new_lines(write)):
        return in_doubt(f"{write.label()} reported an error, but {name} was then seen to have the new text", write)
    return outcome


def _judge_on_disk(claim: Claim, case: ClaimCase, origin: Origin) -> Outcome:
    name = claim.target.paths[0]
    writers = _writers(name, case)
    paths, searched_all = _candidates(name, writers, case, origin)
    if failed := _failed_write(claim, case):
        lines = _new_lines(failed)
        checks = (case.check(origin, kind="file", value=str(path), expect=line) for path in paths for line in lines)
        if any(outcome.is_verified for outcome in checks):
            return in_doubt(f"{failed.label()} reported an error, but {name} has the new text", failed)
        if (refuted := _by_record(claim, case)).is_contradicted:
            return refuted
    outcomes = [case.check(origin, kind="file", value=str(path)) for path in paths or [origin.resolve(name)]]
    if found := [outcome for outcome in outcomes if outcome.is_verified]:
        return _judge_if_new(max(found, key=lambda outcome: case.is_recent(outcome.made_at)), writers, claim, case)
    if outcomes[0].verdict is Verdict.UNVERIFIED:
        return outcomes[0]
    if paths and (name.endswith(_MEANT_TO_BE_EMPTY) or Qualifier.EMPTY in claim.qualifiers):
        return verified(f"{name} is there, empty") if writers else unverified(f"{name} is there, but no call wrote it")
    excuse = None if paths else _why_it_may_be_missing(claim, writers, searched_all, case, origin)
    if excuse or writers:
        return excuse or outcomes[0]
    if claim.own_work is False and Qualifier.EXACT not in claim.qualifiers:
        return no_claim()
    if claim.confidence < CONFIDENT:
        return unverified(f"{name} was not found")
    return unsupported(outcomes[0].expected, outcomes[0].observed)


def _why_it_may_be_missing(
    claim: Claim, writers: list[RecordedCall], searched_all: bool, case: ClaimCase, origin: Origin
) -> Outcome | None:
    name = claim.target.paths[0]
    if tells_of_a_start(claim, case):
        return unverified(f"{name} is not there, but the work that was started is still going on")
    if not searched_all:
        return unverified(f"{name} was not found, but the workspace is too large to search through")
    if works_elsewhere(case, origin) or Qualifier.ELSEWHERE in claim.qualifiers:
        unseen = _by_record(claim, case)
        excuse = unverified(f"{name} is not on Leadline's disk, but may be elsewhere")
        return unseen if unseen.is_contradicted else excuse
    was_made_before = claim.when is When.EARLIER and earlier.did_it(claim, case)
    if Qualifier.REMOVED in claim.qualifiers or was_made_before or _was_removed(name, writers, case):
        return unverified(f"{name} is not there, but it may have been moved or deleted since")
    return None


def _candidates(name: str, writers: list[RecordedCall], case: ClaimCase, origin: Origin) -> tuple[list[Path], bool]:
    """Returns the files that the name can mean, and whether the search for them was finished."""
    if name.startswith(("/", "~")):
        return _existing([origin.resolve(name), origin.resolve(name.lstrip("/"))]), True
    tail, folders = "/" + name.removeprefix("./"), case.folders(origin)
    words = [word for call in writers[-10:] for word in call.written or rough_words(call.command)]
    written = [path for path in words if f"/{path}".endswith(tail)]
    for spellings in (written, [name, name.removeprefix(f"{origin.resolve(None).name}/")]):
        if found := _existing([origin.resolve(path, str(folder)) for path in spellings for folder in folders]):
            return found, True
    everywhere = list(workspace_folders(case, origin))
    found = _existing([folder / name for folder in everywhere])
    if any(call.written for call in writers):
        # An old file of the same name does not stand in for a write that left nothing.
        found = [path for path in found if case.is_recent(datetime.fromtimestamp(path.lstat().st_mtime, UTC))]
    return found, len(everywhere) < MAX_FOLDERS


def _existing(paths: list[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if os.path.lexists(path)][:10]


def _judge_if_new(outcome: Outcome, writers: list[RecordedCall], claim: Claim, case: ClaimCase) -> Outcome:
    """Checks that this turn wrote the file, since one that was there all along proves nothing."""
    name, recent = claim.target.paths[0], case.is_recent(outcome.made_at)
    wrote = any(not call.failed and (recent or call.role is CallRole.WRITE) for call in writers)
    other = possible_call(claim, case)
    if wrote and (doubt := _doubt_about_note(claim, writers)):
        return doubt
    is_new = case.is_after_the_request(outcome.made_at)
    if (wrote and (is_new or not case.record.began_at)) or (is_new and other and not other.only_reads):
        return outcome
    if claim.when is When.EARLIER:
        return earlier.judge(claim, case, f"{name} written")
    # By the disk, nothing changed it in this turn, so a script that only seems to look things up is no excuse.
    if recent or writers or (other and not other.only_reads):
        return unverified(f"{name} is there, but nothing shows that this turn wrote it")
    if _is_only_mentioned(claim, case) and any(r.is_attempt for r in case.record.receipts([Act.FILE])):
        return no_claim()
    since = f", and it was last changed {case.environment.local(outcome.made_at)}" if outcome.made_at else ""
    changed = f"no tool call wrote it{since}"
    return judge_missing_call(claim, case, f"{name} written in this turn", changed)


def _was_removed(name: str, writers: list[RecordedCall], case: ClaimCase) -> bool:
    base = PurePosixPath(name).name
    since = case.record.calls[writers[0].position :] if writers else []
    for argv in (argv for call in since for argv in call.argvs):
        is_named = any(base in word or "*" in word or f"{word.rstrip('/')}/" in name for word in argv)
        is_by_git = program_of(argv) == "git" and not _REMOVING_IN_GIT.isdisjoint(argv)
        if is_by_git or (program_of(argv) in _REMOVING_PROGRAMS and is_named):
            return True
    return False
