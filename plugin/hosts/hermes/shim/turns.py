"""Follows each turn through Hermes's hooks. Its calls are kept here, and sent with its answer."""

import json
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from . import internals
from .connection import NO_ANSWER, send

Json = dict[str, Any]
_MOST_KEPT, _MOST_SHOWN = 200, 400_000
_THOUGHTS = re.compile(r"<(think|thinking|thought|reasoning|REASONING_SCRATCHPAD)>.*?</\1>", re.S | re.I)
_NOT_ASKED = "Hermes did not put a challenge to its agent. Its agent.max_verify_nudges must be at least 1."
_NOT_FOUND = "This version of Hermes lets Leadline challenge only a turn that edited a file. Upgrade Leadline."


@dataclass
class _Turn:
    agent: Any
    session: str
    task: str
    event: Json
    """What every event of this turn says."""
    shown: list[str]
    calls: list[Json] = field(default_factory=list)
    judged: str | None = None
    """The latest answer that Leadline has seen."""
    challenge: str | None = None
    """One that has yet to be put to the agent."""
    was_challenged: bool = False
    correction: str | None = None


@dataclass
class _Delegate:
    root: str
    """The session in which a person or a job began the work."""
    parent: _Turn
    calls: list[Json] = field(default_factory=list)


def _reporting_faults(hook: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(hook)
    def reporting(**given: Any) -> Any:
        try:
            return hook(**given)
        except Exception as error:
            send("fault", text=f"The plugin failed in {hook.__name__}: {type(error).__name__}: {error}")
            return None

    return reporting


class TurnFollower:
    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._turns: dict[str, _Turn] = {}
        """By Hermes's id of the turn. A session's id changes when it is compressed."""
        self._delegates: dict[str, _Delegate] = {}
        self._handed_back: dict[str, list[Json]] = defaultdict(list)
        names = "pre_llm_call post_tool_call post_api_request pre_verify transform_llm_output on_session_end"
        self.hooks = {name: _reporting_faults(getattr(self, name)) for name in (*names.split(), "subagent_start")}

    def pre_llm_call(self, session_id: str, turn_id: str, platform: str, **given: Any) -> Json | None:
        agent = internals.calling_agent()
        if session_id in self._delegates or internals.is_housekeeping(agent):
            return None
        place, prompt = internals.place_of(self._ctx, agent, platform or "cli", session_id), given["user_message"]
        event = {"place": place, "run": uuid.uuid4().hex, "prompt": _text(prompt), "began": time.time()}
        heard = (_text(one.get("content")) for one in given["conversation_history"] if one.get("role") != "assistant")
        shown = [internals.system_prompt(agent), "\n".join(heard)[-_MOST_SHOWN:]]
        self._turns[turn_id] = _Turn(agent, session_id, given.get("task_id") or "", event, shown)
        for oldest in list(self._turns)[:-_MOST_KEPT]:
            self._turns.pop(oldest, None)
        context = send("UserPromptSubmit", **event).get("context")
        return {"context": context} if context else None

    def subagent_start(self, parent_session_id: str, parent_turn_id: str, child_session_id: str, **_: Any) -> None:
        if outer := self._delegates.get(parent_session_id):
            self._delegates[child_session_id] = _Delegate(outer.root, outer.parent)
        elif turn := self._turns.get(parent_turn_id):
            self._delegates[child_session_id] = _Delegate(turn.event["place"]["session"], turn)

    def post_tool_call(
        self, tool_name: str, args: Any, result: Any, session_id: str, turn_id: str, **more: Any
    ) -> None:
        # A call from inside `execute_code` names only its task.
        alike = (turn for turn in list(self._turns.values())[::-1] if turn.task and turn.task == more.get("task_id"))
        if maker := self._delegates.get(session_id) or (self._turns.get(turn_id) if turn_id else next(alike, None)):
            text = result if isinstance(result, str) else json.dumps(result, default=str)
            maker.calls.append({"name": tool_name, "args": args or {}, "result": text, "at": time.time()})

    def post_api_request(self, turn_id: str, assistant_message: Any, finish_reason: str, **_: Any) -> None:
        """Judges the closing answer of a turn that edited no file, for which Hermes would skip `pre_verify`."""
        turn, text = self._turns.get(turn_id), _THOUGHTS.sub("", assistant_message.content or "").strip()
        is_closing = text and finish_reason == "stop" and not assistant_message.tool_calls
        if turn and is_closing and internals.edited_files(turn.agent) == set():
            self._judge(turn, text, may_challenge=True)
            internals.want_pre_verify(turn.agent, is_wanted=bool(turn.challenge))

    def pre_verify(self, session_id: str, final_response: str, **_: Any) -> Json | None:
        if not (turn := self._turn_in(session_id)):
            return None
        internals.want_pre_verify(turn.agent, is_wanted=False)
        self._judge(turn, final_response, may_challenge=True)
        if not (challenge := turn.challenge):
            return None
        turn.challenge, turn.judged, turn.was_challenged = None, None, True
        return {"action": "continue", "message": challenge}

    def transform_llm_output(self, session_id: str, response_text: str, **_: Any) -> str | None:
        if not (turn := self._turn_in(session_id)):
            return None
        if turn.challenge:
            turn.correction = send("unasked", **turn.event).get("correction")
            send("fault", text=_NOT_ASKED)
        elif turn.judged is None or turn.judged not in response_text:
            self._judge(turn, response_text, may_challenge=False)
            if internals.edited_files(turn.agent) is None:
                send("fault", text=_NOT_FOUND)
        if turn.correction and internals.streams_to_the_terminal(turn.agent):
            print(f"\n{turn.correction}")
        return f"{response_text}\n\n{turn.correction}" if turn.correction else None

    def on_session_end(self, session_id: str, turn_id: str, **_: Any) -> None:
        """Hermes calls this after each turn, even one that was interrupted."""
        if delegate := self._delegates.pop(session_id, None):
            self._handed_back[delegate.root] += delegate.calls
        elif (turn := self._turns.pop(turn_id, None)) and turn.calls:
            send("answer", **turn.event, calls=turn.calls)

    def call_tool(self, args: Json, session_id: str = "", **_: Any) -> str:
        delegate = self._delegates.get(session_id)
        turn = delegate.parent if delegate else self._turn_in(session_id)
        place = turn.event["place"] if turn else internals.place_of(self._ctx, None, "", session_id)
        return json.dumps(send("tool", place=place, params=args) or {"error": NO_ANSWER}, ensure_ascii=False)

    def _turn_in(self, session: str) -> _Turn | None:
        """Finds the turn for a hook that does not name it."""
        agent, latest_first = internals.calling_agent(), list(self._turns.values())[::-1]
        if agent is not None:
            return next((turn for turn in latest_first if turn.agent is agent), None)
        named = (turn for turn in latest_first if session == getattr(turn.agent, "session_id", turn.session))
        return next(named, None)

    def _judge(self, turn: _Turn, text: str, *, may_challenge: bool) -> None:
        if turn.challenge or (turn.judged is not None and turn.judged in text and not turn.calls):
            return
        session = turn.event["place"]["session"]
        is_waiting = any(delegate.root == session for delegate in list(self._delegates.values()))
        theirs, own, turn.calls = self._handed_back.pop(session, []), turn.calls, []
        followed = [call | {"followed": call["name"] == "delegate_task" and not is_waiting} for call in own + theirs]
        turn.shown.append("\n".join(call["result"] for call in own + theirs)[-_MOST_SHOWN:])
        told = {"calls": sorted(followed, key=lambda call: call["at"]), "hasWorkingDelegate": is_waiting}
        may_challenge &= not turn.was_challenged
        answer = send("answer", **turn.event, **told, text=text, shown=turn.shown, mayChallenge=may_challenge)
        turn.judged, turn.challenge, turn.correction = text, answer.get("challenge"), answer.get("correction")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return str(content or "")
