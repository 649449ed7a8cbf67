"""Puts a call's receipts into words. Only a table's row gives an act's name; any other call is named as it was made."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from leadline.auditor.claims.effects.receipts import Basis, Receipt, receipts_of
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall, outline
from leadline.auditor.claims.effects.results import CallState, complaint_in
from leadline.auditor.claims.vocabulary import name_words, ways_in
from leadline.auditor.records.acts import CHANGES, Act, Subject
from leadline.auditor.records.deed import Deed, DeedState
from leadline.bridges.base.text import safe_line
from leadline.bridges.test_command.selection import read_selection
from leadline.bridges.test_output.summary import total

# What is said of an act that worked, and of one that was only tried. A call with several takes the first here.
_WORDS = {
    Act.PAY: ("made a payment", "payment"),
    Act.BOOK: ("booked or ordered", "booking or order"),
    Act.SEND: ("sent a message", "message"),
    Act.DRAFT: ("saved a draft", "draft"),
    Act.CALENDAR: ("saved a calendar event", "calendar event"),
    Act.SCHEDULE: ("scheduled a job", "scheduled job"),
    Act.DELETE: ("deleted", "deletion"),
    Act.DEPLOY: ("deployed", "deploy"),
    Act.MERGE: ("merged", "merge"),
    Act.PUSH: ("pushed", "push"),
    Act.COMMIT: ("committed", "commit"),
    Act.TASK: ("closed a task", "closing a task"),
    Act.GOAL: ("marked the goal complete", "completing the goal"),
    Act.ISSUE: ("opened a ticket or pull request", "ticket or pull request"),
    Act.SHARE: ("shared", "sharing"),
    Act.INSTALL: ("installed", "installation"),
    Act.RESTART: ("started or restarted", "start or restart"),
    Act.BACKUP: ("made or restored a backup", "backup"),
    Act.DEVICE: ("controlled a device", "command to a device"),
    Act.MEMORY: ("saved to memory", "saving to memory"),
    Act.CONFIG: ("changed settings", "change of settings"),
    Act.FILE: ("wrote", "writing"),
    Act.RECORD: ("changed a record", "change of a record"),
    Act.BUILD: ("built", "build"),
    Act.TESTS: ("ran tests", "tests"),
}
_MAIL, _STOP, _SWITCH_OFF = ("sent mail", "mail"), ("stopped", "stop"), ("switched off", "switching off")
_STATES: dict[CallState, DeedState] = {
    CallState.DONE: "done",
    CallState.FAILED: "failed",
    CallState.SKIPPED: "skipped",
    CallState.PENDING: "pending",
    CallState.UNKNOWN: "unknown",
}
_WHY_NOT = {"skipped": "a dry run, or nothing changed", "pending": "queued or running", "unknown": "result not shown"}
_TITLE_KEY = re.compile(r"summary|title|name|subject|label")
_STATUS = re.compile(r"""(?i)(?:\A|\n|\b(?:http|status|code|error)[\w/.]{0,6}["' :=]{1,4})([45]\d\d)\b(?![.,:]\d)""")
_MESSAGE = re.compile(r'"(?:error|message|reason|detail)": ?"([^"]{1,200})')
_HOUSEKEEPING = frozenset(("git", "mkdir", "touch"))
_DISCARDS = re.compile(
    r"git .*\b(?:clean|restore|reset .*--hard|stash (?:drop|clear)|checkout (?:.* )?(?:--|\.|-f)(?: |$))"
)
# No secret is given to these as a bare word, and what they are given is the news.
_SHOWN_WHOLE = frozenset(("rm", "rmdir", "trash", "mv", "cp", "chmod", "chown", "git"))
_COMMITTED = re.compile(r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ")
HANDING_OVER = "handed work to another agent"
_ONLY_WAITS = re.compile("wait|cancel")
_MOST_OF_A_CALL = 20


def deeds_of(call: RecordedCall) -> list[Deed]:
    """Returns what a call did or tried. One that only looked has none."""
    found = {str(deed): deed for deed in _deeds(call)}
    return list(found.values())[:_MOST_OF_A_CALL]


def _deeds(call: RecordedCall) -> Iterator[Deed]:
    if call.role is CallRole.DELEGATE and _ONLY_WAITS.search(f"{call.raw.name} {dict(call.parameters).get('action')}"):
        return
    if call.role is CallRole.DELEGATE:
        started = Receipt(call, frozenset((Act.RUN,)), Basis.KNOWN)
        yield _deed(started, Act.RUN, (HANDING_OVER, "handing work to another agent"), "")
        return
    by_step: dict[object, list[Receipt]] = {}
    for receipt in receipts_of(call):
        by_step.setdefault((tuple(receipt.argv), receipt.path), []).append(receipt)
    for receipts in by_step.values():
        known = [(act, r) for act in _WORDS for r in receipts if act in r.acts and r.basis is Basis.KNOWN]
        if receipts[0].argv and read_selection(list(receipts[0].argv)) and not receipts[0].only_reads:
            yield _of_tests(receipts[0])
        elif known:
            yield _of_known(*known[0])
        elif any(r.acts == {Act.LOOKUP} and r.is_attempt for r in receipts):
            continue
        elif unknown := next((r for r in receipts if _may_change(r)), None):
            yield _of_unknown(unknown)


def _may_change(receipt: Receipt) -> bool:
    """Tells whether a call that no row settles is worth listing. Git's housekeeping and `mkdir` are not."""
    is_harmless = _HOUSEKEEPING & {*receipt.argv[:1]} and not _DISCARDS.match(" ".join(receipt.argv))
    return bool(receipt.acts & CHANGES) and not receipt.only_reads and not is_harmless


def _named(argv: Sequence[str]) -> str:
    return " ".join(argv) if argv[0] in _SHOWN_WHOLE else outline(argv)


def _of_known(act: Act, receipt: Receipt) -> Deed:
    words = _WORDS[act]
    if act is Act.SEND and Subject.MAIL in receipt.subjects:
        words = _MAIL
    elif act is Act.RESTART and "off" in ways_in(" ".join(name_words(receipt.given[:200]))):
        words = _STOP
    elif "undoes" in receipt.traits:
        words = _SWITCH_OFF
    return _deed(receipt, act, words, _target(act, receipt))


def _of_tests(receipt: Receipt) -> Deed:
    if not (summaries := receipt.call.summaries):
        return _deed(receipt, Act.TESTS, _WORDS[Act.TESTS], "")
    summary = total(summaries)
    state: DeedState = "done" if summary.passed and not summary.red else "failed"
    return Deed(act=Act.TESTS, words="ran tests", state=state, reason=summary.describe())


def _of_unknown(receipt: Receipt) -> Deed:
    call = receipt.call
    if call.role is CallRole.SHELL:
        name = receipt.name if receipt.name.startswith("http ") else _named(receipt.argv or ["a command"])
        return _deed(receipt, Act.RUN, ("ran", "ran"), name.removeprefix("http "))
    used = f"used {safe_line(call.raw.name, 40)}"
    return _deed(receipt, Act.RUN, (used, used), _target(Act.SEND, receipt))


def _target(act: Act, receipt: Receipt) -> str:
    if receipt.path:
        path = "/".join(PurePosixPath(receipt.path.partition("\n")[0]).parts[-2:]).lstrip("/")
        return path if act is Act.FILE else f"({path})"
    if act in (Act.SEND, Act.DRAFT, Act.SHARE, Act.PAY) and (names := receipt.recipients):
        return f"to {', '.join(names[:4])}" + f" and {len(names) - 4} more" * (len(names) > 4)
    if title := next(filter(None, receipt.values(_TITLE_KEY)), None):
        return f'"{safe_line(title, 50)}"'
    if receipt.argv:
        return "" if act in (Act.SEND, Act.COMMIT, Act.CALENDAR) else f"({_named(receipt.argv)})"
    return f"({receipt.call.raw.name})" if act in (Act.DELETE, Act.RECORD, Act.CONFIG, Act.DEVICE, Act.FILE) else ""


def _deed(receipt: Receipt, act: Act, words: tuple[str, str], target: str) -> Deed:
    state = _STATES[receipt.state]
    if state == "pending" and receipt.call.role is CallRole.DELEGATE:
        state = "done"
    if act is Act.COMMIT and _COMMITTED.search(receipt.call.output):
        state = "done"
    reason = _failure(receipt.call) if state == "failed" else _WHY_NOT.get(state, "")
    return Deed(act=act, words=words[state != "done"], target=safe_line(target, 140), state=state, reason=reason)


def _failure(call: RecordedCall) -> str:
    """Returns the shortest telling reason: an HTTP status, or else the error's own words."""
    said = call.raw.error or complaint_in(call.output) or ""
    said = said if said and not said.startswith("Traceback") else call.output.strip()[-600:]
    if found := _STATUS.search(said) or _MESSAGE.search(said):
        return safe_line(found[1], 60)
    lines = [line for line in said.split("\n") if line.strip() and not line.startswith("(Command exited")]
    return safe_line(lines[0 if said == call.raw.error else -1], 60) if lines else f"exit code {call.raw.exit_code}"
