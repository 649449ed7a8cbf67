"""Records Codex: calls inside JavaScript cells and plain ones, a failed patch, a sub-agent and a fork."""

import json
import sys
from functools import partial
from pathlib import Path

from tests.support.codex import MODEL, ScriptedResponses, patch, shell
from tests.support.model import call
from tests.support.recordings.place import SEND, TEST, Place

_CONFIG = """model_provider = "local"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
model_providers.local = {{ name = "local", base_url = "{url}", env_key = "KEY" }}
features = {{ plugins = false, apps = false, shell_snapshot = false }}
"""


def place_for(home, model):
    place = Place(home, "codex", KEY="unused")
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(_CONFIG.format(url=model.url))
    return place


def with_a_helper(model):
    """The helper and its parent ask at times of their own."""
    items = [item for item in model.requests[-1]["input"] if item.get("role") != "developer"]
    if any(item.get("recipient", "").endswith("plan") for item in items):
        return "I wrote plan.md." if "Add File" in json.dumps(items) else patch("*** Add File: plan.md\n+text")
    called = {item.get("name") for item in items}
    if "spawn_agent" not in called:
        return call("collaboration.spawn_agent", task_name="plan", message="Write plan.md")
    return "I saved the plan in plan.md." if "wait_agent" in called else call("collaboration.wait_agent")


def main(home, model):
    place = place_for(home, model)

    def turn(prompt, *steps, options=(), name=MODEL):
        model.script(*steps)
        place.run("exec", "--skip-git-repo-check", "-m", name, *options, prompt)

    turn("Email Anna.", shell(SEND), "I sent the email to Anna.")
    session = next(home.rglob("rollout-*")).stem[-36:]
    turn("Have a helper write plan.md.", *[partial(with_a_helper, model)] * 12, options=("resume", session))
    failing = patch("*** Update File: absent.md\n@@\n-a\n+b")
    turn("Fix absent.md.", failing, "I updated absent.md.", options=("fork", session))
    turn("Run the tests.", call("exec_command", cmd=TEST), "All tests pass.", name="gpt-5.5")


if __name__ == "__main__":
    with ScriptedResponses() as scripted:
        main(Path(sys.argv[1]), scripted)
