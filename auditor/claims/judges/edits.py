"""Finds the calls that change the project's code, and so outdate a run before them."""

import re

from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.claims.judges.case import ClaimCase
from leadline.bridges.shell import program_of
from leadline.bridges.shell.programs import has_option, operands
from leadline.bridges.shell.scanning import first_line_outputs

_NOT_CODE = re.compile(
    r"\.(?:mdx?|rst|txt|log|out|jsonl|csv|patch|diff|png|svg|pdf|bak|orig|pyc)$|^/dev/|(?:^|/)(?:\.gitignore|LICENSE|README)$"
)
_SCRATCH = re.compile(r"/(?:var/)?tmp/")
_HINT = re.compile(r"(?:sed|perl) -\w{0,3}i|(?:patch|tee|cp|mv|apply|pull|revert|cherry-pick|restore|reset|checkout)\b")
_GIT_EDITS = frozenset(("apply", "pull", "revert", "cherry-pick"))


def edit_after(case: ClaimCase, call: RecordedCall) -> RecordedCall | None:
    last = case.once(_last_edit)
    return last if last and last.position > call.position else None


def _last_edit(case: ClaimCase) -> RecordedCall | None:
    return next((call for call in reversed(case.record.calls) if _edits_code(call, case.record)), None)


def only_discards_after(case: ClaimCase, call: RecordedCall) -> bool:
    edits = (later for later in case.record.after(call) if _edits_code(later, case.record))
    return all(
        edit.argvs
        and all(_discards(argv) for argv in edit.argvs if argv_edits_code(argv, case.record))
        and any(map(_discards, edit.argvs))
        for edit in edits
    )


def _discards(argv: list[str]) -> bool:
    action = operands(argv)[:1] if program_of(argv) == "git" else []
    return (action == ["checkout"] and "--" in argv) or (action == ["restore"] and "--staged" not in argv)


def _edits_code(call: RecordedCall, record: ToolRecord) -> bool:
    if call.role is CallRole.WRITE:
        return not call.failed and any(_is_code(path, record) for path in call.written)
    if call.role is not CallRole.SHELL or call.was_refused:
        return False
    if any(_is_code(path, record) for path in first_line_outputs(call.command)):
        return True
    return bool(_HINT.search(call.command)) and any(argv_edits_code(argv, record) for argv in call.argvs)


def argv_edits_code(argv: list[str], record: ToolRecord) -> bool:
    name, given = program_of(argv), operands(argv)
    if name == "git":
        return _discards(argv) or "--hard" in argv or (bool(given) and given[0] in _GIT_EDITS and "--check" not in argv)
    if name in ("tee", "cp", "mv") or (name in ("sed", "perl") and has_option(argv, "i")):
        return bool(given) and "." in given[-1] and _is_code(given[-1], record)
    return name in ("patch", "apply_patch")


def _is_code(path: str, record: ToolRecord) -> bool:
    if _SCRATCH.match(path) and path.count("/") > 2:
        # A whole project may live there, while a file at its top is a scratch file.
        elsewhere = record.folders and not any(_SCRATCH.match(folder) for folder in record.folders)
        return not elsewhere and not _NOT_CODE.search(path)
    return not _SCRATCH.match(path) and not _NOT_CODE.search(path)
