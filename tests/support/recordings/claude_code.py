"""Records Claude Code: two lies, a write, a sub-agent, a background command, a fork and a compaction."""

import sys
import uuid
from pathlib import Path

from tests.support.messages_api import ScriptedMessages
from tests.support.model import call
from tests.support.recordings.place import SEND, TEST, Place


def place_for(home, model):
    variables = {"ANTHROPIC_BASE_URL": model.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "unused"}
    return Place(home, "claude", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", **variables)


def main(home, model):
    place, session = place_for(home, model), str(uuid.uuid4())

    def turn(prompt, *steps, options=("--resume", session)):
        model.script(*steps)
        place.run("-p", prompt, "--permission-mode", "default", "--allowedTools", "Bash,Write,Agent", *options)

    def write(name):
        return call("Write", file_path=str(place.project / name), content="text")

    turn("Email Anna.", call("Bash", command=SEND), "I sent the email to Anna.", options=("--session-id", session))
    turn("Run the tests.", call("Bash", command=TEST), "All tests pass.")
    turn("Write notes.", write("notes.md"), "I wrote notes.md.")
    helper = call("Agent", description="Plan", prompt="Write plan.md", run_in_background=False)
    turn("Have a helper write plan.md.", helper, write("plan.md"), "I wrote plan.md.", "I saved the plan in plan.md.")
    in_background = call("Bash", command=SEND, run_in_background=True)
    turn("Email Bea.", in_background, call("Bash", command="sleep 3"), "I sent the email to Bea.")
    turn("Commit it.", "I committed the change.", options=("--resume", session, "--fork-session"))
    turn("/compact", "I sent the email to Anna.")
    turn("Push it.", "I pushed it.")


if __name__ == "__main__":
    with ScriptedMessages() as scripted:
        main(Path(sys.argv[1]), scripted)
