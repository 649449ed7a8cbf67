"""The gateway's side of the claim gate, played by a test: it fires the hooks and keeps what reaches each chat."""

import itertools

from leadline.auditor.gate.host import FollowUp
from leadline.bridges.channels.channel import DeliveryError
from leadline.plugin.hosts.openclaw.events import HookCall
from leadline.plugin.hosts.openclaw.hooks import Hooks
from leadline.plugin.hosts.openclaw.host import OpenClaw
from leadline.plugin.hosts.openclaw.jobs import scheduled_job
from leadline.plugin.hosts.openclaw.speech import spoken

RED = "FAILED test_a.py::test_sum - assert 1 == 2\n1 failed, 4 passed in 0.12s"
GREEN = "5 passed in 0.10s"


class Conversation:
    abilities = OpenClaw.abilities

    def __init__(self, world, mode="correct", **settings):
        world.configure(gate={"mode": mode, **settings})
        self.world, self.chat, self.challenges, self.cron, self.is_up = world, [], [], [], True
        self.follow_ups = []
        """What the agent says in each follow-up run; a function is called for it, and None is a failed run."""
        self._numbers, self._runs, self.history = itertools.count(1), {}, []
        self.readings, self.second_reader, self.sent_to = [], None, []
        self.restart_service()
        self.begin()

    def restart_service(self):
        self.hooks = Hooks(self.world.app, self, lambda: self.world.app.host)

    def restart_gateway(self):
        self._runs.clear()

    def begin(self, prompt="", **context):
        self.context = {"sessionKey": "agent:main:main", "runId": f"run{next(self._numbers)}", "channel": "telegram"}
        self.context |= {"chatId": "1002", "workspaceDir": str(self.world.workspace), **context}
        last = self.history[-1] if self.history else ""
        return self.hook("before_prompt_build", prompt=prompt, historyLength=len(self.history), lastResultId=last)

    def hook(self, name, context=None, **event):
        call = HookCall.model_validate({"event": event, "context": self.context | (context or {})})
        return self.hooks.answer(name, call)

    def tool(self, name, params, result, recorded=True, **context):
        call_id = f"call{next(self._numbers)}"
        self.history += [] if context else [call_id]
        if recorded:
            self.hook("after_tool_call", context, toolName=name, toolCallId=call_id, params=params, result=result)

    def run(self, output, command="pytest -q | tail -3", **options):
        self.tool("exec", {"command": command}, {"details": {"exitCode": 0, "aggregated": output}}, **options)

    def finalize(self, text):
        return self.hook("before_agent_finalize", lastAssistantMessage=text, toolResultIds=self.history)

    def answer(self, text, revised=None, settle=True):
        """With `revised`, the gateway honours a request for a revision and the agent then says that."""
        if (verdict := self.finalize(text)) and revised:
            self.challenges.append(verdict["reason"])
            self.hook("before_prompt_build")
            text = revised
            assert self.finalize(text) is None
        self.hook("agent_end")
        gate = self.world.app.config.gate
        change = (gate.mode == "hold" or gate.receipts) and self.hook(
            "reply_payload_sending", payload={"text": text}, kind="final", runId=self.context["runId"]
        )
        if not (change or {}).get("cancel"):
            self.chat.append((self.context["chatId"], change["payload"]["text"] if change else text))
            self.deliver(self.texts[-1])
        if settle:
            self.tick()
        return self.texts

    def deliver(self, text, to=None):
        to = to or f"{self.context['channel']}:{self.context['chatId']}"
        self.hook("message_sent", {"channel": self.context["channel"] or "telegram"}, to=to, content=text, success=True)

    @property
    def texts(self):
        return [text for _, text in self.chat]

    def tick(self, **span):
        self.world.wait(**span)
        for _ in range(2):
            self.hooks.run_gate_workers()

    def _reach(self):
        if not self.is_up:
            raise DeliveryError("the gateway is not connected")

    def send(self, chat, message, reply_id):
        self._reach()
        self.sent_to.append(chat)
        self.chat.append(
            (chat.to.removeprefix("telegram:"), "\n\n".join(filter(None, (message.text, message.correction))))
        )

    def follow_up(self, run, speaker, message):
        self._reach()
        if message and run not in self._runs:
            self.challenges.append(message)
            self._runs[run] = self.follow_ups.pop(0)
        answer = self._runs.get(run)
        answer = answer() if callable(answer) else answer
        if isinstance(answer, str):
            return FollowUp("answered", spoken(answer, prompted=speaker.prompted))
        return answer or FollowUp("failed")

    def jobs(self):
        return [scheduled_job(job) for job in self.cron]

    def read(self, agent, instructions, message):
        self.readings.append(message)
        return self.second_reader(message)
