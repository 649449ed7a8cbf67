"""Answers to the gateway's hooks. A new one is a row in `Hooks.handlers` and one in the shim's contract.json."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from leadline.auditor.claims.acts import CHANGES, Act
from leadline.auditor.claims.effects.receipts import receipts_of
from leadline.auditor.claims.effects.results import State
from leadline.auditor.claims.effects.step import Step
from leadline.auditor.claims.turn import ends
from leadline.auditor.evidence import Origin
from leadline.auditor.gate import blocks, errands, promises, replies, wording
from leadline.auditor.gate.judging import Aids
from leadline.auditor.gate.records import FOLLOW_UP_PREFIX, Outgoing, Stage
from leadline.auditor.gate.transcript import PAUSE, Transcript
from leadline.auditor.model import Json
from leadline.plugin import prompting
from leadline.plugin.app import App
from leadline.plugin.service.briefings import Briefings
from leadline.plugin.service.gate_link import GateLink, outgoing_payload
from leadline.plugin.service.turns import HookCall

log = logging.getLogger(__name__)

_STARTS_KEPT, _LONGEST_PROMPT = 200, 20_000


@dataclass(frozen=True)
class _Start:
    """How a run began. It stays in memory, so that what users write is not put on disk."""

    prompt: str = ""
    last_result: str | None = None


class Hooks:
    def __init__(self, app: App, gateway: GateLink) -> None:
        self._app, self._gateway, self._briefings = app, gateway, Briefings(app.briefing)
        self._gating = app.config.gate.mode != "off"
        self._starts: dict[str, _Start] = {}
        self.handlers: dict[str, Callable[[HookCall], Json | None]] = {
            "before_prompt_build": self._build_prompt,
            "after_compaction": self._briefings.forget,
            "before_tool_call": self._guard,
            "after_tool_call": self._record,
            "subagent_spawned": self._adopt,
            "before_agent_finalize": self._judge,
            "agent_end": self._end,
            "reply_payload_sending": self._hold,
            "message_sent": self._sent,
        }

    def answer(self, name: str, call: HookCall) -> Json | None:
        """Whatever goes wrong here, the agent carries on and its reply goes out."""
        if name not in self.handlers or not (self._gating or name in ("before_prompt_build", "after_compaction")):
            return None
        try:
            return self.handlers[name](call)
        except Exception:
            log.exception("The hook %s failed", name)
            return None

    def _build_prompt(self, call: HookCall) -> Json | None:
        turn = call.context
        if self._gating:
            self._begin(call)
        workspace = Path(turn.workspace_dir) if turn.workspace_dir else None
        request = prompting.PromptRequest(
            turn.agent_id, workspace, str(call.event.get("prompt") or ""), turn.session_key
        )
        texts = [*prompting.gather(self._app, request), self._briefings.tell(call)]
        return {"prependContext": text} if (text := "\n\n".join(filter(None, texts))) else None

    def _begin(self, call: HookCall) -> None:
        run, event = call.context.run_id, call.event
        last_result = event.get("lastResultId", "" if event.get("historyLength") == 0 else None)
        # A revision builds the prompt of the same run again.
        self._starts.setdefault(run, _Start(ends(str(event.get("prompt") or ""), _LONGEST_PROMPT), last_result))
        for oldest in list(self._starts)[:-_STARTS_KEPT]:
            self._starts.pop(oldest, None)
        with self._app.ledger.read() as tx:
            is_revision = replies.in_flight(tx, run)
        if is_revision:
            with self._app.ledger.write() as tx:
                replies.revising(tx, run)

    def _guard(self, call: HookCall) -> Json | None:
        auditor, turn, params, objection = self._app.auditor, call.context, call.part("params"), None
        if self._app.config.gate.mode == "observe":
            return None
        if call.event.get("toolName") == "update_goal":
            if str(params.get("status")).lower().startswith("complete"):
                objection = blocks.against_goal(auditor, turn.agent_id, turn.session_key)
        elif workspace := auditor.agents.get(turn.agent_id):
            folder = Origin(workspace=str(workspace)).resolve(str(params.get("workdir") or "."))
            closing = blocks.read_closing(str(params.get("command") or ""), folder)
            objection = blocks.against_close(auditor, closing) if closing else None
        return {"block": True, "blockReason": objection} if objection else None

    def _record(self, call: HookCall) -> None:
        turn, made = call.context, call.tool_call(self._app.auditor.environment.clock())
        step = Step(0, made, self._app.auditor.effects)
        traits = step.effect.traits if step.effect else frozenset()
        tried = [receipt for receipt in receipts_of(step) if receipt.is_attempt]
        acts = {act.value for receipt in tried for act in receipt.acts & CHANGES} | (traits & {PAUSE})
        # The calls inside a wrapper fire this hook themselves.
        kept = None if "wrapper" in traits else made
        with self._app.ledger.write() as tx:
            Transcript(tx, turn.session_key).add(
                turn.run_id, str(call.event.get("toolCallId")), kept, turn.agent_id, acts
            )
            if any(Act.SEND in receipt.acts and receipt.state is State.DONE and not receipt.argv for receipt in tried):
                promises.messaged(tx, turn.agent_id, turn.run_id, made.params)

    def _adopt(self, call: HookCall) -> None:
        with self._app.ledger.write() as tx:
            Transcript(tx, str(call.event.get("childSessionKey"))).touch(parent=call.context.requester_session_key)

    def _judge(self, call: HookCall) -> Json | None:
        turn, text = call.context, errands.spoken(str(call.event.get("lastAssistantMessage") or ""))
        start = self._starts.get(turn.run_id)
        with self._app.ledger.write() as tx:
            transcript = Transcript(tx, turn.session_key)
            call_ids = call.event.get("toolResultIds")
            transcript.compare(turn.run_id, call_ids, after=start.last_result if start else None, saw_start=bool(start))
            # A delegate answers to an agent, whose own reply is judged. A follow-up is judged when it is passed on.
            is_for_user = not transcript.is_delegate() and not turn.run_id.startswith(FOLLOW_UP_PREFIX)
        if not text or not is_for_user or turn.trigger == "memory":
            return None
        aids = Aids(self._gateway.known_jobs, partial(self._gateway.read, turn.agent_id), call.event.get("supplied"))
        speaker, prompt = turn.speaker(self._app.gateway), start.prompt if start else ""
        challenge = replies.answered(self._app.auditor, speaker, text, prompt, aids)
        return {"action": "revise", "reason": challenge} if challenge else None

    def _end(self, call: HookCall) -> None:
        with self._app.ledger.write() as tx:
            replies.ended(tx, call.context.run_id)

    def _hold(self, call: HookCall) -> Json | None:
        payload = call.part("payload")
        if call.event.get("kind") != "final" or payload.get("isError"):
            return None
        with self._app.ledger.write() as tx:
            # The gate keeps only an answer's text, so one with an attachment goes out and is corrected.
            can_hold = not (payload.get("mediaUrl") or payload.get("mediaUrls"))
            reply = None if call.abandoned else replies.sending(tx, str(call.event.get("runId")), can_hold=can_hold)
        if not reply or not reply.speaker.chat:
            return None
        if reply.withheld:
            return {"cancel": True}
        corrected = Outgoing(text=str(payload.get("text") or ""), correction=wording.correction(reply))
        return {"payload": payload | outgoing_payload(corrected, reply.speaker.chat.channel, reply.id)}

    def _sent(self, call: HookCall) -> None:
        with self._app.ledger.write() as tx:
            for reply in tx.replies.live():
                chat, is_out = (
                    reply.speaker.chat,
                    reply.stage in (Stage.ASKED, Stage.REVISED_FALSELY) and reply.ended_at,
                )
                if is_out and chat and str(call.event.get("to")).endswith(chat.to) and call.event.get("success"):
                    replies.shown(tx, self._app.auditor, reply)
