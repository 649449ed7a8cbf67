"""Finds and runs the command that the arguments name, and prints its errors in Barry Cache's format."""

import logging
from importlib import import_module

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats.rows import ChoiceError
from leadline.plugin.cli import output
from leadline.plugin.cli.context.commands import COMMANDS, ContextCommand
from leadline.plugin.cli.context.invocation import Invocation, UsageError

_HELP = ("--help", "-h", "help")
_USAGE = "leadline context COMMAND [FLAGS] [--json]"


def dispatch(words: list[str]) -> int:
    command = next((each for each in COMMANDS if words[: len(each.name.split())] == each.name.split()), None)
    if not command:
        return _list_commands(words)
    rest = words[len(command.name.split()) :]
    if "--help" in rest or rest == ["-h"]:
        output.emit({"usage": command.usage, "about": command.about}, f"{command.about}.\n\nUsage: {command.usage}")
        return 0
    module, _, function = command.handler.partition(".")
    try:
        code: int | None = getattr(import_module(f"{__package__}.{module}"), function)(Invocation(command, rest))
    except BrokenPipeError:
        raise
    except LeadlineError as error:
        usage = command.usage if isinstance(error, UsageError | ChoiceError) else None
        return _fail(str(error), usage, error.options if isinstance(error, ChoiceError) else None)
    except OSError as error:
        return _fail(f"Cannot use {error.filename or 'a file'}: {error.strerror}.")
    except Exception as error:
        logging.getLogger(__name__).exception("Leadline failed")
        return _fail(f"Leadline failed: {type(error).__name__}: {error}")
    return code or 0


def _list_commands(words: list[str]) -> int:
    named = [word for word in words if word not in _HELP]
    near: list[ContextCommand] = COMMANDS
    for place, word in enumerate(named[:2]):
        near = [each for each in near if each.name.split()[place : place + 1] == [word]] or near
    options = [each.name for each in near]
    if named and named == words:
        return _fail(f'There is no command "{one_line(" ".join(named[:2]), 60)}".', _USAGE, options)
    lines = "\n".join(f"  {each.name:19}{each.about}" for each in near)
    document = {"usage": _USAGE, "options": options}
    output.emit(document, f"Usage: {_USAGE}\n\n{lines}\n\nAdd --help to a command for its flags.")
    return 0


def _fail(message: str, usage: str | None = None, options: list[str] | None = None) -> int:
    if not output.wants_json():
        listed = f"\nCommands: {', '.join(options)}" if options and usage == _USAGE else ""
        return output.fail(message + (f"\nUsage: {usage}" if usage else "") + listed, output.FAILED)
    optional = {key: value for key, value in (("usage", usage), ("options", options)) if value}
    output.emit({"ok": False, "error": message} | optional, "")
    return output.FAILED
