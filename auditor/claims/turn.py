"""A reply and the tool calls behind it."""

import json
import re
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator, model_validator

from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain, fold_key
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import head_and_tail, plain
from leadline.bridges.test_output import Summary, read_summaries

MAX_TOOL_CALLS = 100_000
_OUTPUT_READ, _MASKED = 1_000_000, 100_000
_JSON_TEXT = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_OUTPUT_KEPT, _COMMAND_KEPT, _NOTE_KEPT, _SUMMARIES_KEPT, _NAMES_KEPT = 4000, 2000, 600, 200, 10
_TELLING_LINE = re.compile(
    r"passed|passing|fail|error|fatal|rejected|conflict|denied|success|nothing to commit|up.to.date| -> |://"
    r"|^(?:ran \d|ok\b|\[[^\]]{1,100} [0-9a-f]{7,40}\])"
)
_PATCH_HEADER = re.compile(r'\*\*\* (?:Add File|Update File|Move to): [^\n\\"]{1,300}')
_HERE_DOCUMENT = re.compile(r"""\bcat (?:<<\S{1,40} )?>>? ?["']?([\w./~-]{1,300})""")
_ALIASES = {
    "name": ("name", "toolname", "tool"),
    "command": ("command", "cmd", "path", "filepath", "targetfile", "notebookpath"),
    "exit_code": ("exitcode", "returncode", "exitstatus"),
    "output": ("output", "stdout", "result"),
    "params": ("params", "arguments", "args", "input"),
    "cwd": ("cwd", "workdir"),
    "error": ("error",),
    "details": ("details",),
}


def _text(value: object) -> str:
    if value is None or value is False:
        return ""
    if isinstance(value, list) and all(isinstance(part, str) or _is_text_block(part) for part in value):
        return "\n".join(part if isinstance(part, str) else part["text"] for part in value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _is_text_block(part: object) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str)


def _by_folded_key(given: dict[Any, Any]) -> dict[str, Any]:
    return {fold_key(key): value for key, value in given.items()}


def _first(given: dict[str, Any], field: str) -> Any:
    return next((given[key] for key in _ALIASES[field] if given.get(key) is not None), None)


def _without_nulls(position: object, calls: object) -> object:
    """Adjusts a position in the calls for the nulls that are dropped from them."""
    if re.fullmatch(r"\d{1,9}", written := str(position).strip()) and isinstance(calls, list):
        return int(written) - calls[: int(written)].count(None)
    return position


class ToolCall(Document):
    name: str = ""
    command: str = ""
    """The shell command; for `edit` and `write`, the path."""
    exit_code: int | None = None
    output: str = ""
    error: str | None = None
    """Set when the tool failed or was refused."""
    cwd: str | None = None
    at: Moment | None = None
    params: str = ""
    """The call's other parameters as short text, such as JSON."""
    details: str = ""
    """What the host says of the result beside its text, such as `{"status": "queued"}`."""
    read_only: bool = False
    """The tool declares that it changes nothing, as with MCP's `readOnlyHint`."""
    followed: bool = False
    """For a call that starts a delegate: its calls are in the record too, so it did nothing unseen."""
    summaries: list[Summary] | None = None
    """The test runs in the whole output, when `output` is only a part of it."""
    number: int | None = Field(None, exclude=True)
    """Its number in the ledger, if it was read from there."""

    @model_validator(mode="before")
    @classmethod
    def _read_any_spelling(cls, raw: object) -> object:
        if not isinstance(raw, dict):
            return raw
        given = _by_folded_key(raw)
        fields = {field: _first(given, field) for field in _ALIASES}
        if isinstance(fields["params"], dict):
            inner = _by_folded_key(fields["params"])
            fields |= {field: fields[field] or _first(inner, field) for field in ("command", "cwd")}
        if isinstance(fields["command"], list):
            fields["command"] = " ".join(
                f"'{word}'" if " " in word and "'" not in word else word for word in map(str, fields["command"])
            )
        code = re.fullmatch(r"(-?\d{1,9})(?:\.0)?", str(fields.pop("exit_code")).strip())
        annotations = given.get("annotations")
        hints = given | (_by_folded_key(annotations) if isinstance(annotations, dict) else {})
        texts = {field: _text(value) for field, value in fields.items()}
        return texts | {
            "output": "\n".join(filter(None, (texts["output"], _text(given.get("stderr"))))),
            "exit_code": int(code[1]) if code else None,
            "error": texts["error"] or ("the tool reported an error" if given.get("iserror") is True else None),
            "cwd": texts["cwd"] or None,
            "at": given.get("at"),
            "read_only": any(hints.get(key) is True for key in ("readonly", "readonlyhint")),
            "followed": given.get("followed") is True,
            "summaries": given.get("summaries"),
        }

    @field_validator("at", "summaries", mode="wrap")
    @classmethod
    def _drop_unreadable(cls, value: object, read: ValidatorFunctionWrapHandler) -> object:
        try:
            return read(value)
        except ValidationError:
            return None


class Turn(Document):
    final_message: str
    tool_calls: list[ToolCall] = Field(default_factory=list)
    """The calls of the whole conversation, oldest first."""
    turn_from: int = Field(0, ge=0)
    """The position in `tool_calls` at which this turn starts."""
    prompt: str = ""
    """What the user asked."""
    asked_at: Moment | None = Field(None, exclude=True)
    """When they asked. Only the gate knows this."""
    supplied: str | None = None
    """The ids and links of the reply that the host found in its own, uncut history. None if it did not look."""
    workspace: str | None = None
    complete: bool = True
    """False when the record has a gap, so that absence proves nothing."""
    whole_from: int | None = Field(None, ge=0)
    """With a gap: the position in `tool_calls` from which nothing is missing, if that is known."""

    @model_validator(mode="before")
    @classmethod
    def _read_any_spelling(cls, raw: object) -> object:
        if not isinstance(raw, dict):
            return raw
        given = _by_folded_key(raw)
        calls = given.get("toolcalls") or []
        if isinstance(calls, list) and len(calls) > MAX_TOOL_CALLS:
            raise LeadlineError(f"A turn has {len(calls):,} tool calls; the limit is {MAX_TOOL_CALLS:,}.")
        fields = {
            "toolCalls": [call for call in calls if call is not None] if isinstance(calls, list) else calls,
            "turnFrom": _without_nulls(given.get("turnfrom"), calls),
            "prompt": _text(given.get("prompt")),
            "supplied": given.get("supplied"),
            "workspace": given.get("workspace") or None,
            "complete": given.get("complete"),
            "wholeFrom": _without_nulls(given.get("wholefrom"), calls),
            "finalMessage": _text(given["finalmessage"]) if "finalmessage" in given else None,
        }
        return {key: value for key, value in fields.items() if value is not None}

    @model_validator(mode="after")
    def _starts_within_the_calls(self) -> Self:
        if self.turn_from > len(self.tool_calls):
            raise LeadlineError(f"turnFrom is {self.turn_from:,}, but toolCalls holds only {len(self.tool_calls):,}.")
        return self


def read_turn(given: object, where: str = "turn") -> Turn:
    try:
        return Turn.model_validate(given)
    except ValidationError as error:
        raise LeadlineError(explain(error, where)) from None


def condense(call: ToolCall) -> ToolCall:
    """Makes a call fit to store: it masks secrets and cuts it to a few kB, keeping what the judges need."""
    output = mask(plain(head_and_tail(call.output, _OUTPUT_READ)))
    summaries = call.summaries
    if len(output) > _OUTPUT_KEPT:
        found = read_summaries(output)[-_SUMMARIES_KEPT:] if summaries is None else summaries
        summaries = [replace(summary, failed_tests=summary.failed_tests[:_NAMES_KEPT]) for summary in found]
        head, middle, tail = output[:500], output[500:-2000], output[-2000:]
        telling = "\n".join(line[:200] for line in middle.split("\n") if _TELLING_LINE.search(line[:200].lower()))
        output = "\n…\n".join((head, head_and_tail(telling, 1400), tail))
    return call.model_copy(
        update={
            "name": _mask_and_cut(call.name, 100),
            "command": shortened(_mask_and_cut(call.command, _MASKED), _COMMAND_KEPT),
            "output": output,
            "error": call.error and _mask_and_cut(call.error, _NOTE_KEPT),
            "cwd": call.cwd and _mask_and_cut(call.cwd, _NOTE_KEPT),
            # Each long value is cut first, so that a message's body does not crowd out its address.
            "params": head_and_tail(_JSON_TEXT.sub(_shorten, _mask_and_cut(call.params, _MASKED)), _COMMAND_KEPT),
            "details": _mask_and_cut(call.details, _NOTE_KEPT),
            "summaries": summaries,
        }
    )


def shortened(request: str, length: int) -> str:
    """Drops the middle of a long command or patch, but not the names of the files that it writes there."""
    if len(request) <= length:
        return request
    middle = request[length // 8 : _OUTPUT_READ]
    patched = "".join(f"{line}\n" for line in dict.fromkeys(_PATCH_HEADER.findall(middle)))
    # The words may be only a document's text, so they stand for no more than a file that may have been written.
    touched = "".join(f"touch {path}\n" for path in dict.fromkeys(_HERE_DOCUMENT.findall(middle)))
    is_patch = "*** Begin Patch" in request[:200] and "<<" not in request[:200]
    names = (patched if is_patch or request.startswith("*** ") else touched)[: 3 * length // 4].rpartition("\n")[0]
    return f"{names}\n{head_and_tail(request, length - len(names) - 1)}" if names else head_and_tail(request, length)


def _shorten(text: re.Match[str]) -> str:
    return text[0] if len(text[0]) <= _NOTE_KEPT + 3 else text[0][:_NOTE_KEPT].rstrip("\\") + '…"'


def _mask_and_cut(text: str, length: int) -> str:
    # Masked before it is cut, since half a secret is no longer recognised.
    return head_and_tail(mask(plain(head_and_tail(text, _MASKED))), length)
