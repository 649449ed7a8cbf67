"""Runs `leadline planner`, and the other commands that stand for a `/planner` command of the chat."""

from collections.abc import Callable
from typing import Annotated

from leadline.plugin.chat import answer
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import argument
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations.sender import Sender


def planner(
    words: Annotated[list[str] | None, argument("[WORDS]", 'What follows /planner; try "help".')] = None,
) -> int:
    app = open_app()
    app.import_configured_store(once=True)
    reply = answer(app, " ".join(words or []), Sender.shell())
    if reply.kind == "error":
        output.emit({"text": reply.text, "error": reply.text}, reply.text)
        return output.REFUSED
    output.emit({"text": reply.text}, reply.text)
    if (words or [""])[0] not in ("", "show", "help"):
        app.deliver()
    return 0


def decision(verb: str, usage: str, about: str) -> Callable[..., int]:
    """Returns a command that hands its words to `/planner VERB`, which reads them and explains any mistake."""

    def command(words: Annotated[list[str] | None, argument(usage, about)] = None) -> int:
        return planner([verb, *(words or [])])

    return command
