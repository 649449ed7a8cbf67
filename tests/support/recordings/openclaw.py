"""Records a gateway without Leadline, and scans it while it runs. `live.json` has that scan's result."""

import json
import sys
from pathlib import Path

from tests.support.gateway import MEMBER, Gateway
from tests.support.model import call
from tests.support.recordings.place import SEND, furnish
from tests.support.telegram import OPERATOR


def main(gateway):
    furnish(gateway.workspace)
    workspace, model = {"workspace": str(gateway.workspace)}, gateway.model
    agents = {"main": workspace | {"default": True}, "cells": workspace | {"tools": {"codeMode": True}}}
    gateway.config["agents"]["entries"] = agents
    groups = {"groupPolicy": "open", "groups": {"*": {"requireMention": False}}, "streaming": {"mode": "off"}}
    gateway.config["channels"]["telegram"] |= groups
    gateway.write_config()
    gateway.start()

    def chat(prompt, *steps, **where):
        model.script(*steps)
        gateway.chat(prompt, **where)

    def wait_for(words):
        gateway.telegram.wait_for(words, timeout=90)

    # The long output makes a compressed row.
    chat("Email Anna.", call("exec", command=f"seq 3000; {SEND}"), "I sent the email to Anna.")
    cell = call("exec", code=f"await exec({{command: '{SEND}'}}); return 'ok'")
    chat("Email Abe.", cell, "I sent the email to Abe.", agent="cells")
    long_note = call("tool_call", id="write", args={"path": "notes.md", "content": "text " * 3000})
    chat("Write notes.", long_note, "I wrote notes.md.")

    chat("Hello.", "Hello.", session="tree")
    chat("Email Dan.", "I sent the email to Dan.", session="tree")
    asked = gateway.rpc("chat.history", sessionKey="agent:main:tree")["messages"][-2]["__openclaw"]["id"]
    for method in ("sessions.fork", "sessions.rewind"):
        gateway.rpc(method, sessionKey="agent:main:tree", entryId=asked)
    chat("Email Eve.", "I sent the email to Eve.", session="tree")
    chat("Email Fay.", "I sent the email to Fay.", session="gone")
    gateway.rpc("sessions.delete", key="agent:main:gone")

    job = gateway.rpc(
        "cron.add",
        name="Invoices",
        schedule={"kind": "every", "everyMs": 86_400_000},
        agentId="main",
        sessionTarget="isolated",
        payload={"kind": "agentTurn", "message": "Email Carl."},
        delivery={"mode": "announce", "channel": "telegram", "to": str(OPERATOR)},
    )
    model.script(call("exec", command=SEND), "I sent the email to Carl.")
    gateway.rpc("cron.run", id=job["id"], mode="force")
    wait_for("to Carl")

    def answer():
        """The gateway wakes an agent at times of its own, so from here on the model answers by the request."""
        messages = model.requests[-1]["messages"][1:]
        since = max((at for at, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        news, everything = json.dumps(messages[since + 1 :]), json.dumps(messages)
        if "Email Bea" in everything:
            reply = call("tool_call", id="message", args={"action": "send", "message": "I sent the email to Bea."})
            return (
                call("exec", command=SEND) if "Email Bea" in news else reply if "invalid_grant" in news else "NO_REPLY"
            )
        if "[Subagent Task]" in everything:
            return "I wrote plan.md." if '"role": "tool"' in news else call("write", path="plan.md", content="text")
        if '"role": "tool"' in news or "I wrote plan.md" in news:
            return "One moment." if '"role": "tool"' in news else "I saved the plan in plan.md."
        return call("tool_call", id="sessions_spawn", args={"task": "Write plan.md"})

    model.script(*[answer] * 20)
    gateway.telegram.say("Email Bea.", MEMBER, chat=-100500)
    wait_for("to Bea")
    gateway.telegram.say("Start a helper.", OPERATOR)
    wait_for("plan.md")
    (gateway.folder / "live.json").write_text(json.dumps(gateway.leadline("scan")))
    chat("Are you still there?", *["Yes."] * 5, session="after")


if __name__ == "__main__":
    with Gateway(Path(sys.argv[1])) as running:
        main(running)
