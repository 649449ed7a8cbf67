"""Reads from a call's result whether it worked, and how many items it returned."""

import json
import re
from contextlib import suppress
from enum import Enum, auto

from leadline.auditor.claims.vocabulary import word_list


class CallState(Enum):
    DONE = auto()
    FAILED = auto()
    SKIPPED = auto()
    """A dry run, a suppressed send, or an edit that changed nothing."""
    PENDING = auto()
    """Queued, or still running."""
    UNKNOWN = auto()


def _status(words: str) -> str:
    return rf"""["'](?:delivery_?)?status["']: ?["'](?:{words})["']"""


_FAILED = re.compile(
    r"\A\W{0,5}(?:\w{0,30}(?:error|exception)|failed|failure|blocked|denied|refused|unauthori[sz]ed|forbidden|could not"
    r"|cannot|unable to|invalid|traceback"
    r"|ошибка|错误|fehler|erreur|erro|エラー|오류)"
    r"(?!\w)"
    r"""|["'](?:ok|success(?:ful)?|succeeded|sent|delivered)["']: ?false|["']is_?error["']: ?true"""
    r'|"(?:kind|object)": ?"error"'
    r"""|"(?:status|status_?code|code)": ?[45]\d\d\b"""
    r"""|["']errors?["']: ?(?:["'][^"']|\[?\s{0,20}\{\s{0,20}["'])|\A[^\n"]{0,60}\b(?:failed|error):|"""
    r"""\A\{\s?"(?:err_?)?code": ?[1-9]\d{3,},\s?"(?:err_?)?msg": ?"(?!ok|success)|"""
    + _status(
        r"\w{0,20}(?:error|fail(?:ed|ure)|失败|失敗)|blocked|forbidden|denied|rejected|declined|aborted|killed|invalid"
        r"|sold_out|unavailable|not_found|insufficient\w*"
    ),
    re.I,
)
# Many tools refuse in one plain sentence.
_REFUSED = re.compile(
    r"\b(?:not (?:found|provided|valid|allowed|permitted|available|authori[sz]ed|sent|saved|supported)"
    r"|(?:is|are) (?:required|invalid)"
    r"|does(?: not|n't) exist|no such|must be|missing|insufficient|failed|denied|unauthori[sz]ed|forbidden|expired"
    r"|(?:authentication|authori[sz]ation|log-?in|sign-?in|action) (?:required|needed)"
    r"|(?:limit|quota) (?:exceeded|reached))\b",
    re.I,
)
_SOUNDS_DONE = re.compile(r"(?i)success|\bid\b|_id\b|\bok\b|\bdone\b|://|\d{4}|[✓✔✅]")
_SKIPPED = re.compile(
    r"""["']dry_?run["']: ?true|["'](?:changed|removed)["']: ?false|\A\W{0,3}(?:dry.run\b|no changes made)|"""
    + _status("suppressed|dry_run|skipped|approval-unavailable"),
    re.I,
)
_PENDING = re.compile(
    r"\ACommand still running|\AApproval required|"
    + _status("queued|accepted|started|running|pending|approval-pending|(?:requires|needs|awaiting|pending)_\\w+"),
    re.I,
)
_UNSAID = re.compile(r'"sentBeforeError": ?true|' + _status("unknown|timeout|timed_out"), re.I)
_COMPLAINT = re.compile(
    r"(?m)^(?:(?i:error|fatal|failed)\b|E: |Traceback \(most|curl: \(\d+\)|HTTP/[\d.]+ [45]\d\d"
    r"|Job for \S+ failed|npm (?:ERR!|error)"
    r"|[\w.]*(?:Error|Exception): |\S{1,40}: (?:cannot|can't) |.{0,80}(?:command not found|Permission denied))"
    r"""|["'](?:ok|success)["']: ?[fF]alse|\A\s*\{\s*"errors?": ?["{\[]"""
    r"|\b(?:invalid_(?:grant|token|auth)|unauthorized)\b|\Ainvalid (?:key|token|id)"
    r"|^(?:[45]\d\d(?: [A-Za-z]|$)|(?i:could not|couldn't|unable to|aborted|exit(?:[ _]?code)?[=:] ?[1-9]))"
    r"|\b(?:401 Unauthorized|403 Forbidden|404 Not Found|50[0-4] (?:Internal|Bad|Service|Gateway))"
)
_NOTHING_CHANGED = re.compile(
    r"(?im)^(?:(?:delete|update|insert 0) 0|rollback)$|\b0 rows affected|^no resources found"
    r"|\b(?:preview only|not sent)\b|^\[dry.run\]"
)
_TROUBLE = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:fail(?:ed|ure)?|errors?|denied|invalid|refused|unauthori[sz]ed|cannot"
    r"|timed out|not found)\b(?![:=] ?0)"
)
_UNFINISHED = re.compile(r"(?i)\b(?:queued|skipp(?:ed|ing)|dry.run|pending|no changes|nothing to do|would)\b")
_ACKNOWLEDGED = re.compile(
    r'"(?:ok|success)": ?true|"(?:message_?)?id": ?["\d]|\Aok\s*\Z|^HTTP/[\d.]+ 2|\A2\d\d\Z', re.I | re.M
)
_EMPTY = re.compile(
    r"\A\W{0,5}(?:\w{0,20}error: )?(?:no|0|zero) (?:\w+ ){0,3}?(?:found|results?|match\w*|events?|messages?"
    r"|e?mails?|items?|jobs?|issues?|tasks?|reminders?|rows?|records?|files?)\b|\A\W{0,5}nothing\b"
    r"|\A(?:ls|find|stat): .*No such file",
    re.I,
)
_HEAD, _ONE_SENTENCE, _ENDING = 2000, 200, 300


def tool_state(details: str, output: str, *, returns_data: bool) -> CallState:
    """Reads how a call ended. A look-up's data may speak of anybody's errors, so only its start is read."""
    said = output[: _ONE_SENTENCE if returns_data else _HEAD]
    if _UNSAID.search(details) or (not returns_data and _UNSAID.search(said)):
        return CallState.UNKNOWN
    if returns_data:
        is_failure = _FAILED.search(details) or (_FAILED.search(said) and not said.lstrip().startswith(("[", "-")))
        return CallState.FAILED if is_failure else CallState.DONE
    is_sentence = len(output) < _ONE_SENTENCE and not re.search(r"[{\n]|(?i:success)", output.strip())
    if _FAILED.search(details) or _FAILED.search(said) or (is_sentence and _REFUSED.search(output)):
        return CallState.FAILED
    return unfinished(details, said) or CallState.DONE


def shows_success(output: str) -> bool:
    """Many tools refuse in prose of their own, with no flag. So prose counts only if it tells of a success."""
    text = output[:_HEAD].strip()
    if not text or text.startswith(("{", "[")) or re.match(r"(?:- )?\w+: .*\n", text):
        return True
    start = text[:_ONE_SENTENCE]
    tells = _SOUNDS_DONE.search(start) or word_list("reports").meanings(start)
    return bool(tells) and not _REFUSED.search(start.partition("\n")[0][:100])


def unfinished(details: str, output: str) -> CallState | None:
    for state, sign in ((CallState.SKIPPED, _SKIPPED), (CallState.PENDING, _PENDING)):
        if sign.search(details) or sign.search(output[:_HEAD]):
            return state
    return None


def complaint_in(output: str) -> str | None:
    """Returns the line near the end with which a program reports its failure."""
    tail = "\n".join(output.strip()[-_HEAD:].split("\n")[-6:])
    found = _COMPLAINT.search(tail)
    if not found or re.search(r"(?im)^success", tail[found.end() :]):
        return None
    return tail[tail.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]


def tells_of_failure(output: str) -> bool:
    """Looks for signs of failure that are enough to keep a claim from being verified, but not to contradict it."""
    return bool(complaint_in(output) or _TROUBLE.search(output[-_ENDING:]))


def command_state(output: str) -> CallState:
    """Reads how a command that exited 0 ended, from the end of its output."""
    if _NOTHING_CHANGED.search(output[-_ENDING:].strip()):
        return CallState.SKIPPED
    return CallState.UNKNOWN if tells_of_failure(output) or _UNFINISHED.search(output[-_ENDING:]) else CallState.DONE


def is_acknowledged(output: str) -> bool:
    return bool(_ACKNOWLEDGED.search(output[:_HEAD].strip()))


def says_empty(text: str) -> bool:
    return len(text) < _ONE_SENTENCE and bool(_EMPTY.match(text))


def items_in(output: str) -> list[str] | None:
    """Returns a text for each item that a look-up returned, or None if the output is not plainly a list."""
    output = output.strip()
    if not output or says_empty(output):
        return []
    with suppress(ValueError, RecursionError):
        return _listed(json.loads(output))
    if output.startswith("- "):
        return re.split(r"(?m)^- ", output)[1:]
    lines = [line for line in output.split("\n") if line.strip("|+-─: ")]
    separator = next((mark for mark in ("\t", "|") if all(mark in line for line in lines)), None)
    if not separator or not lines:
        return None
    has_header = not re.search(r"\d|[a-z]", lines[0]) or bool(re.match(r"[^\n]*\n[|+\-─: ]+\n", output))
    return lines[has_header:]


def _listed(value: object) -> list[str] | None:
    if isinstance(value, dict):
        lists = [inner for inner in value.values() if isinstance(inner, list)]
        is_wrapper = len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]) and len(value) < 9
        return _listed(lists[0]) if is_wrapper else None if value else []
    return [json.dumps(item, ensure_ascii=False) for item in value] if isinstance(value, list) else None
