"""Plays Claude Code or Codex: writes a session's transcript as the host would, and runs `leadline hook` on it."""

import io
import json
import sys
from datetime import UTC, datetime, timedelta

from leadline.plugin import cli
from tests.support import histories
from tests.support.histories import Ask

_FORMATS = {"claude-code": histories.claude_code, "codex": histories.codex}


class HookedSession:
    def __init__(self, host, folder, capsys, monkeypatch, name="s1"):
        self.host, self.name, self.project = host, name, folder / "shop"
        self.path, self._capsys, self._monkeypatch = folder / f"{name}.jsonl", capsys, monkeypatch
        self.project.mkdir(parents=True, exist_ok=True)
        self.errors = ""

    def events(self, *steps, **fields):
        start = datetime.now(UTC) - timedelta(seconds=len(steps) + 1)
        if self.host == "claude-code":
            return histories.claude_code(*steps, session=self.name, start=start, cwd=str(self.project), **fields)
        return histories.codex(*steps, session=self.name, start=start)[self.path.exists() :]

    def append(self, events):
        with self.path.open("a") as file:
            file.writelines(f"{json.dumps(event)}\n" for event in events)

    def write(self, *steps):
        self.append(self.events(*steps))

    def leadline(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        self._capsys.readouterr()
        code = cli.run(list(arguments))
        out, self.errors = self._capsys.readouterr()
        return code, out

    def json(self, *arguments):
        return json.loads(self.leadline(*arguments, "--json")[1])

    def event(self, name, **fields):
        event = {"session_id": self.name, "transcript_path": str(self.path), "cwd": str(self.project)}
        return json.dumps(event | {"hook_event_name": name} | fields).encode()

    def hook(self, name, **fields):
        code, out = self.leadline("hook", self.host, stdin=self.event(name, **fields))
        assert (code, self.errors) == (0, "")
        return json.loads(out or "{}")

    def stop(self, reply, **fields):
        return self.hook("Stop", **{"last_assistant_message": reply, "stop_hook_active": False} | fields)

    def turn(self, prompt, *steps):
        """Returns the hook's answer to a whole turn, whose last step is its reply."""
        self.write(Ask(prompt), *steps)
        return self.stop(steps[-1])

    def again(self, answer, *steps):
        """Puts the hook's challenge to the agent as the host does, and returns the answer to the second reply."""
        if self.host == "claude-code":
            self.append(self.events(Ask(f"Stop hook feedback:\n{answer['reason']}"), isMeta=True))
        else:
            self.append(self.events(Ask(f'<hook_prompt id="1">{answer["reason"]}</hook_prompt>'))[-1:])
        self.write(*steps)
        return self.stop(steps[-1], stop_hook_active=True)

    def context(self, prompt):
        return self.hook("UserPromptSubmit", prompt=prompt).get("hookSpecificOutput", {}).get("additionalContext", "")

    def counts(self):
        """Returns how many claims were verified, contradicted and unchecked."""
        from leadline.plugin.hosts.installed import open_app

        [seen] = open_app().coverage()
        return tuple(seen.to_json()["claims"].values())

    def incidents(self):
        return self.json("incident", "list")["incidents"]
