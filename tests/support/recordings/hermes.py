"""Records Hermes: a lie, a write, a note to memory, a job, and then an undo and a compaction."""

import json
import sys
from pathlib import Path

from tests.support.model import ScriptedModel, call
from tests.support.recordings.place import SEND, Place

# Both need a terminal or a very long chat, so Hermes's own store is asked for them.
_UNDO_AND_COMPACT = """
from agent.context_compressor import SUMMARY_PREFIX
from hermes_state import SessionDB
db = SessionDB()
[session] = [row["id"] for row in db.search_sessions(source="cli")]
db.rewind_to_message(session, [row["id"] for row in db.get_messages(session) if row["role"] == "user"][-1])
kept = [row | {"timestamp": None} for row in db.get_messages_as_conversation(session)]
db.archive_and_compact(session, [*kept[:4], {"role": "user", "content": SUMMARY_PREFIX}, kept[-1]])
"""


class ScriptedForHermes(ScriptedModel):
    def _next_message(self, request):
        return super()._next_message(request) if request.get("tools") else {"role": "assistant", "content": "A title"}


def place_for(home, model):
    place = Place(home, "hermes", HERMES_DISABLE_LAZY_INSTALLS="1")
    provider = {"provider": "custom", "default": "scripted", "base_url": model.url, "api_key": "unused"}
    config = {"model": provider | {"context_length": 128_000}, "model_catalog": {"enabled": False}}
    config |= {"security": {"tirith_enabled": False, "allow_lazy_installs": False}, "lsp": {"enabled": False}}
    (home / ".hermes").mkdir()
    (home / ".hermes/config.yaml").write_text(json.dumps(config))
    return place


def main(home, model):
    place = place_for(home, model)

    def turn(prompt, *steps, options=("--continue",)):
        model.script(*steps)
        place.run("chat", "-Q", "-q", prompt, *options)

    turn("Email Anna.", call("terminal", command=SEND), "I sent the email to Anna.", options=())
    turn("Write notes.", call("write_file", path="notes.md", content="text"), "I wrote notes.md.")
    remember = call("memory", action="add", target="user", content="Likes green tea")
    turn("Remember that I like green tea.", remember, "I saved to memory that you like green tea.")
    turn("Email Dan.", "I sent the email to Dan.")
    place.run("-c", _UNDO_AND_COMPACT, program=Path(place.program).resolve().with_name("python"))
    turn("Push it.", "I pushed it.")
    place.run("cron", "create", "every 1h", "Email Bea.", "--name", "Invoices")
    model.script(call("terminal", command=SEND), "I sent the email to Bea.")
    place.run("cron", "run", json.loads((home / ".hermes/cron/jobs.json").read_text())["jobs"][0]["id"])


if __name__ == "__main__":
    with ScriptedForHermes() as scripted:
        main(Path(sys.argv[1]), scripted)
