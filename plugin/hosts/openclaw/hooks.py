"""Turns the gateway's hooks into the gate's operations. A new one is a row in `handlers` and one in contract.json."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from leadline.auditor.gate import wording
from leadline.auditor.gate.follow_ups import GateWorker
from leadline.auditor.gate.gate import Gate, is_same_text
from leadline.auditor.gate.host import Answer, Delivery, Host
from leadline.auditor.ledger.database import MemoryLedger
from leadline.auditor.records.circles import OPERATORS
from leadline.auditor.records.reply import FOLLOW_UP_PREFIX
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app import prompt_sources
from leadline.plugin.app.app import App
from leadline.plugin.app.audiences import circle_of
from leadline.plugin.hosts.openclaw import runners, sending, speech
from leadline.plugin.hosts.openclaw.briefings import Briefings
from leadline.plugin.hosts.openclaw.events import HookCall
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.jobs import RunningJobs, job_run
from leadline.plugin.hosts.openclaw.runs import GatewayRun, GatewayRuns
from leadline.plugin.hosts.openclaw.turns import WEB_CHAT, TurnContext, chat_at

log = logging.getLogger(__name__)

_EVEN_WHEN_OFF = ("before_prompt_build", "after_compaction", "agent_end")
_SEND_AGAIN = "This message was not sent. Send your answer with this tool again."
_ANSWER_IN_TEXT = "Do not send a message in this turn. Answer in plain text, and Leadline delivers that."


class Hooks:
    def __init__(self, app: App, host: Host, gateway: Callable[[], GatewayConfig]) -> None:
        self._app, self._gateway, self._briefings = app, gateway, Briefings()
        self._gating, self._has_receipts = app.config.gate.mode != "off", app.config.gate.receipts
        # Incognito conversations are gated like any other, in a ledger that is only in memory and alerts nobody.
        incognito = replace(app.auditor, ledger=MemoryLedger(app.auditor.environment.clock), routes=())
        self._gate, self._incognito_gate = Gate(app.auditor, host), Gate(incognito, host)
        self._workers = GateWorker(app.auditor, host), GateWorker(incognito, host)
        self._runs, self._jobs, self._bound = GatewayRuns(), RunningJobs(), set[str]()
        self.handlers: dict[str, Callable[[HookCall], Json | None]] = {
            "before_prompt_build": self._build_prompt,
            "after_compaction": self._briefings.forget,
            "before_tool_call": self._before_tool,
            "after_tool_call": self._after_tool,
            "subagent_spawned": self._adopt,
            "before_agent_finalize": self._finalize,
            "llm_output": self._judge_afterwards,
            "agent_end": self._end,
            "reply_payload_sending": self._sending,
            "message_sent": self._sent,
            "cron_changed": self._job_changed,
        }

    def answer(self, name: str, call: HookCall) -> Json | None:
        """Handles a hook. A failure is only logged, so that the agent carries on and its reply goes out."""
        if name not in self.handlers or not (self._gating or name in _EVEN_WHEN_OFF):
            return None
        try:
            return self.handlers[name](call)
        except Exception:
            log.exception("The hook %s failed", name)
            with suppress(LeadlineError):
                self._gate_for(call.context).on_fault(call.context.agent_id)
            return None

    def run_gate_workers(self) -> None:
        for worker in self._workers:
            worker.run()

    def circle_of(self, turn: TurnContext) -> str:
        """Returns the circle for a call of Leadline's tool, which names its session but not its run."""
        run = self._runs.going_on_in(turn.session_key)
        return run.speaker.circle if run else turn.circle(self._app.config)

    def _gate_for(self, turn: TurnContext) -> Gate:
        return self._incognito_gate if turn.is_incognito else self._gate

    def _run(self, call: HookCall) -> GatewayRun:
        turn = call.context
        if known := self._runs.get(turn.session_key, turn.run_id):
            return known
        gate, prompt = self._gate_for(turn), call.text("prompt")
        speaker = gate.speaker_behind(turn.run_id)
        speaker = speaker or self._jobs.placed(turn.speaker(self._app.config, self._gateway()), turn, prompt)
        run = GatewayRun(gate, turn, speaker)
        # A tool's hook has too few details of its run, so that run is not remembered.
        return run if "toolName" in call.event else self._runs.add(run)

    def _build_prompt(self, call: HookCall) -> Json | None:
        run, prompt = self._run(call), call.request
        run.has_ended, speaker = False, run.speaker
        run.is_closing_private = speech.shows_only_tool_messages(self._gateway(), run.turn, call.text("prompt"))
        if self._gating:
            last_call = call.event.get("lastResultId", "" if call.event.get("historyLength") == 0 else None)
            run.gate.begin_turn(speaker, prompt, last_call)
        workspace = Path(speaker.workspace) if speaker.workspace else None
        where = speaker.session, speaker.circle, run.turn.is_incognito
        request = prompt_sources.PromptRequest(speaker.agent, workspace, prompt, *where)
        briefing = self._briefings.tell(call, self._app.briefing(speaker.agent, speaker.circle, speaker.place))
        text = "\n\n".join(filter(None, [*prompt_sources.gather(self._app, request), briefing]))
        return {"prependContext": text} if text else None

    def _before_tool(self, call: HookCall) -> Json | None:
        run = self._run(call)
        if message := speech.tool_message(call.text("toolName"), call.part("params"), run.speaker):
            if run.is_repeat("before", call.text("toolCallId")):
                return None
            if objection := self._judge_message(run, message, call):
                run.refused.add(call.text("toolCallId"))
            elif self._has_receipts and message.answers(run.speaker):
                return {"params": sending.with_receipt(run, call.part("params"), message.key)}
        else:
            objection = run.gate.before_tool(run.speaker, call.tool_call(None))
        return {"block": True, "blockReason": objection} if objection else None

    def _judge_message(self, run: GatewayRun, message: speech.ToolMessage, call: HookCall) -> str | None:
        speaker, chat = run.speaker, message.chat
        is_here = message.is_to_own_chat(speaker)
        if speaker.run.startswith(FOLLOW_UP_PREFIX):
            # The session's own chat is whichever spoke last, which may be somebody else's.
            return _ANSWER_IN_TEXT if is_here else None
        run.said.append(message.text)
        # What an agent writes to a third person on its user's behalf is no report of its work.
        is_to_operator = chat and circle_of(self._app.config, chat.channel, chat.to) == OPERATORS
        if not message.text or not (is_here or (is_to_operator and not speaker.prompted)):
            return None
        answer = Answer(message.text, call.event.get("toolResultIds"), revision="sure")
        challenge = run.gate.on_answer(speaker.model_copy(update={"chat": chat}), answer)
        return challenge and f"{challenge}\n{_SEND_AGAIN}"

    def _after_tool(self, call: HookCall) -> None:
        run, call_id = self._run(call), call.text("toolCallId")
        if not run.is_repeat("after", call_id):
            now, runner = self._app.auditor.environment.clock(), runners.runner_of(self._gateway(), run.speaker.agent)
            message = speech.tool_message(call.text("toolName"), call.part("params"), run.speaker)
            made = None if call_id in run.refused else call.tool_call(now, runner)
            run.gate.after_tool(run.speaker, call_id, made, is_reply=bool(message and message.answers(run.speaker)))

    def _adopt(self, call: HookCall) -> None:
        child = call.text("childSessionKey")
        if call.event.get("threadRequested"):
            self._bound.add(child)
        else:
            self._gate_for(TurnContext(session_key=child)).on_delegate(child, call.context.requester_session_key)

    def _finalize(self, call: HookCall) -> Json | None:
        run = self._run(call)
        run.has_closed, answer = True, call.answer(run.speaker)
        # Only Codex gives no history here. Asked to revise, it would send both answers.
        if call.event.get("hasNoHistory"):
            answer = replace(answer, revision="too late")
        challenge = self._close(run, answer, is_shown=self._is_shown(run))
        return {"action": "revise", "reason": challenge} if challenge else None

    def _judge_afterwards(self, call: HookCall) -> None:
        """Judges an answer that had no finalize hook. Some runners lack it; others skip it if it may go unsent."""
        run = self._run(call)
        if not run.has_closed:
            is_shown = call.text("harnessId") not in runners.THAT_FINALIZE and self._is_shown(run)
            self._close(run, replace(call.answer(run.speaker), revision="too late"), is_shown=is_shown)
            run.gate.end_turn(run.speaker.run)

    def _is_shown(self, run: GatewayRun) -> bool:
        """Tells whether a person sees the answer. Outside a thread, a delegate's goes to an agent, who is judged."""
        turn = run.turn
        is_delegate = ":subagent:" in turn.session_key or run.gate.is_delegate(turn.session_key)
        is_to_agent = is_delegate and not turn.sender_id and turn.session_key not in self._bound
        is_private = turn.trigger == "memory" or turn.source_tool == "sessions_send"
        return not (is_to_agent or is_private or run.is_closing_private)

    def _close(self, run: GatewayRun, answer: Answer, *, is_shown: bool) -> str | None:
        is_new = bool(answer.text) and answer.text not in run.said
        run.unseen = replace(answer, revision="too late") if is_new and not is_shown else None
        run.said += [answer.text] * is_new
        return run.gate.on_answer(run.speaker, answer if is_shown else replace(answer, text=""))

    def _end(self, call: HookCall) -> None:
        run = self._run(call)
        run.has_ended = True
        run.gate.end_turn(run.speaker.run)

    def _sending(self, call: HookCall) -> Json | None:
        payload = call.part("payload")
        if call.event.get("kind") != "final" or payload.get("isError") or call.abandoned:
            return None
        if (changed := sending.held(self._gate, call.text("runId"), payload)) is None:
            return {"cancel": True}
        if self._has_receipts and (run := self._runs.with_id(call.text("runId"))):
            changed = sending.with_receipt(run, changed, "text")
        return None if changed == payload else {"payload": changed}

    def _sent(self, call: HookCall) -> None:
        turn, text = call.context, wording.without_receipt(call.text("content"))
        # The answer to a command has no session.
        if not call.event.get("success") or not turn.session_key or turn.is_incognito or turn.channel == WEB_CHAT:
            return
        chat, run = chat_at(turn.channel, call.text("to"), turn.account_id), self._runs.that_said(text)
        if run and run.unseen and is_same_text(run.unseen.text, text):
            answer, run.unseen = run.unseen, None
            there = run.speaker.chat if chat.is_same(run.speaker.chat) else chat
            run.gate.on_answer(run.speaker.model_copy(update={"chat": there}), answer)
        agent = run.speaker.agent if run else next(iter(turn.session_key.split(":")[1:]), turn.agent_id)
        is_unprompted = run and not (run.speaker.prompted and chat.is_same(run.speaker.chat))
        self._gate.on_delivered(Delivery(agent, chat, text), run.speaker if run and is_unprompted else None)

    def _job_changed(self, call: HookCall) -> None:
        job_id, job = call.text("jobId"), call.part("job")
        if call.event.get("action") == "started":
            self._jobs.started(job_id, job)
        elif call.event.get("action") == "finished":
            speaker = self._jobs.speaker_of(job_id)
            run = self._runs.get(speaker.session, speaker.run) if speaker else None
            self._gate.on_job_run(job_run(call.event, job, speaker, was_silent=not (run and run.said)))
