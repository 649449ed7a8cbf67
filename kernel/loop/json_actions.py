"""Lets a model that has no tool calls act by writing one JSON object a step."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.bridges.models.base import ModelCall, ModelMessage, ModelReply, ToolSpec

FINISH = "finish"
_NAME_KEYS, _ARGUMENT_KEYS = ("tool", "action", "name"), ("arguments", "args", "parameters", "input")
_OPENING = re.compile(r"""\{\s*["']?(?:tool|action|name)["']?\s*:""")
_TOOL_KEY = re.compile(r"""\{\s*["']?tool["']?\s*:""")
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.S)
_WRAPPING = re.compile(r"\s*(?:```\w*|<tool_call>)?\s*\[?\s*")
_RELATIVE_PATH = r"^(\./)?\.?[A-Za-z0-9_][A-Za-z0-9_./-]*$"
_MOST_TRIES = 20


class MalformedError(Exception):
    """The reply is neither a call nor an answer. The message is shown to the model."""

    fault = "The model's reply was neither a tool call nor an answer."


class CutOffError(MalformedError):
    fault = "The model's reply was cut off at its limit on tokens."


def instructions(specs: Sequence[ToolSpec], *, brief: bool) -> str:
    lines = ["Answer with one JSON object and nothing else. It is one of:"]
    for spec in specs:
        needed = spec.parameters.get("required", [])
        example = json.dumps({"tool": spec.name} | dict.fromkeys(needed, "..."))
        details = f" {spec.description} Arguments: {json.dumps(spec.parameters.get('properties', {}))}"
        lines.append(example + ("" if brief else details))
    return "\n".join([*lines, json.dumps({"tool": FINISH, "message": "..."}) + " when the task is done."])


def schema(specs: Sequence[ToolSpec]) -> Json:
    """Returns an action's schema, with required arguments only. It bars paths outside, which small models invent."""

    def action(name: str, arguments: list[str]) -> Json:
        fields = {key: {"type": "string"} | ({"pattern": _RELATIVE_PATH} if key == "path" else {}) for key in arguments}
        properties = {"tool": {"type": "string", "enum": [name]}} | fields
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    return {"anyOf": [*(action(s.name, s.parameters.get("required", [])) for s in specs), action(FINISH, ["message"])]}


def as_text(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """Rewrites calls and results as plain turns that alternate, as many chat templates require."""
    turns: list[ModelMessage] = []
    for message in messages:
        if message.role == "assistant":
            actions = [_as_action(call) for call in message.calls] or [{"tool": FINISH, "message": message.text}]
            turn = ModelMessage("assistant", "\n".join(json.dumps(action, ensure_ascii=False) for action in actions))
        else:
            turn = ModelMessage("user", f"Result:\n{message.text}" if message.role == "tool" else message.text)
        if turns and turns[-1].role == turn.role:
            turn = ModelMessage(turn.role, f"{turns.pop().text}\n\n{turn.text}")
        turns.append(turn)
    return turns


def _as_action(call: ModelCall) -> Json:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return {"tool": call.tool} | ({"arguments": arguments} if "tool" in arguments else arguments)


def read(reply: ModelReply, tools: Collection[str], *, expected: bool) -> ModelReply:
    """Turns a call that was written as text into a real one. Unless one is `expected`, no words may come before it."""
    if reply.is_cut_off:
        advice = "Say it more briefly, or write a long file in several smaller calls."
        raise CutOffError(f"Your reply was cut off at the limit on tokens, so none of it was used. {advice}")
    text = _THINKING.sub("", reply.text).strip()
    if reply.calls:
        return replace(reply, text=text)
    if not text:
        raise MalformedError("Your reply was empty. Call a tool, or say what the result is.")
    starts = [match.start() for match in _OPENING.finditer(text)][:_MOST_TRIES]
    if expected and "{" in text:
        starts = sorted({text.index("{"), *starts})
    starts = [start for start in starts if expected or _WRAPPING.fullmatch(text[:start])]
    for start in starts:
        if (call := _call_at(text, start)) and (
            call.tool in (*tools, FINISH) or (expected and _TOOL_KEY.match(text, start))
        ):
            assert isinstance(call.arguments, dict)
            if call.tool == FINISH:
                return replace(reply, text=str(next(iter(call.arguments.values()), "")) or "Finished.")
            return replace(reply, text="" if _WRAPPING.fullmatch(text[:start]) else text[:start].strip(), calls=(call,))
    if expected and (_TOOL_KEY.search(text) or text.startswith("{")):
        raise MalformedError('That was not a valid action. Send one JSON object, with the name of a tool in "tool".')
    return replace(reply, text=text)


def _call_at(text: str, start: int) -> ModelCall | None:
    try:
        action = json.JSONDecoder(strict=False).raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        try:
            action = parse_json(text[start : text.rfind("}") + 1], "The action")
        except LeadlineError:
            return None
    if not (key := next((key for key in _NAME_KEYS if isinstance(action.get(key), str)), None)):
        return None
    name = action.pop(key)
    arguments = next((action[key] for key in _ARGUMENT_KEYS if isinstance(action.get(key), dict)), action)
    return ModelCall("", name, arguments)
