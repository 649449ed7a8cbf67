"""The gateway's side of the claim gate, played by a test: it fires the hooks and keeps what reaches each chat."""

import itertools

from leadline.auditor.gate.errands import Errands, Run
from leadline.bridges.channel import DeliveryError
from leadline.plugin.service.hooks import Hooks
from leadline.plugin.service.turns import HookCall

RED = "FAILED test_a.py::test_sum - assert 1 == 2\n1 failed, 4 passed in 0.12s"
GREEN = "5 passed in 0.10s"


class Conversation:
    def __init__(self, world, mode="correct", **settings):
        world.configure(gate={"mode": mode, **settings})
        self.world, self.chat, self.challenges, self.cron, self.is_up = world, [], [], [], True
        self.follow_ups = []
        """What the agent says in each follow-up run; a function is called for it, and None is a failed run."""
        self._numbers, self._runs, self.history = itertools.count(1), {}, []
        self.readings, self.second_reader = [], None
        self.restart_service()
        self.begin()

    def restart_service(self):
        self._hooks, self._errands = Hooks(self.world.app, self), Errands(self.world.app.auditor, self)

    def restart_gateway(self):
        self._runs.clear()

    def begin(self, prompt="", **context):
        self.context = {"sessionKey": "agent:main:main", "runId": f"run{next(self._numbers)}", "channel": "telegram"}
        self.context |= {"chatId": "1002", "workspaceDir": str(self.world.workspace), **context}
        last = self.history[-1] if self.history else ""
        return self.hook("before_prompt_build", prompt=prompt, historyLength=len(self.history), lastResultId=last)

    def hook(self, name, context=None, **event):
        call = HookCall.model_validate({"event": event, "context": self.context | (context or {})})
        return self._hooks.answer(name, call)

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
        holds = self.world.app.config.gate.mode == "hold"
        change = holds and self.hook(
            "reply_payload_sending", payload={"text": text}, kind="final", runId=self.context["runId"]
        )
        if not (change or {}).get("cancel"):
            self.chat.append((self.context["chatId"], change["payload"]["text"] if change else text))
            self.hook("message_sent", to=f"telegram:{self.context['chatId']}", success=True)
        if settle:
            self.tick()
        return self.texts

    @property
    def texts(self):
        return [text for _, text in self.chat]

    def tick(self, **span):
        self.world.wait(**span)
        for _ in range(2):
            self._errands.run()

    def _reach(self):
        if not self.is_up:
            raise DeliveryError("the gateway is not connected")

    def send(self, chat, message, reply_id):
        self._reach()
        self.chat.append((chat.to, "\n\n".join(filter(None, (message.text, message.correction)))))

    def follow_up(self, run, speaker, message):
        self._reach()
        if message and run not in self._runs:
            self.challenges.append(message)
            self._runs[run] = self.follow_ups.pop(0)
        answer = self._runs.get(run)
        answer = answer() if callable(answer) else answer
        return answer if isinstance(answer, Run) else Run("answered", answer) if answer else Run("failed")

    def jobs(self):
        return self.cron

    def read(self, agent, instructions, message):
        self.readings.append(message)
        return self.second_reader(message)

    known_jobs = jobs
