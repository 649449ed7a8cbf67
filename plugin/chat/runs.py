"""`/planner run` and the commands that follow a run, which are for operators only."""

import json
import re
from collections.abc import Callable
from functools import partial

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.kernel.runs import operations, report
from leadline.kernel.runs.driver import StartedRun
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Run, RunChat
from leadline.plugin.app.kernel import agent_named, kernel_of
from leadline.plugin.app.run_checks import EXAMPLES, given_checks, is_json
from leadline.plugin.app.run_driver import result_for_chat
from leadline.plugin.chat.chat_command import ChatCommand

_USAGE = "Say what to do, as in /planner run Add a changelog. It takes --in FOLDER, --check COMMAND and --agent NAME."
# Phones turn two hyphens into a dash, and straight quotes into curly ones.
_DASHES, _NAMES = "(?:--|—|–)", "check|in|agent|hypothesis|suite"
_OPTION = re.compile(rf"(?:^| ){_DASHES}({_NAMES})[ =]")
_WORD = re.compile(r"""["“]([^"”]*)["”]|'([^']*)'|(\S+)""")
_QUOTED = re.compile(r"""["“]([^"”]*)["”]|['‘]([^'’]*)['’]|`([^`]*)`""")
_UP_TO_AN_OPTION = re.compile(rf".*?(?= {_DASHES}(?:{_NAMES})[ =]|$)", re.S)
_STEPS_SHOWN = 10


def _kernel(command: ChatCommand) -> Kernel:
    command.require_operator()
    return command.app.driver.kernel if command.app.driver else kernel_of(command.app)


def _chat(command: ChatCommand) -> RunChat | None:
    return RunChat(channel=command.sender.channel, to=command.sender.chat) if command.app.driver else None


def _go(command: ChatCommand, begin: Callable[[], StartedRun], verb: str) -> str:
    if not (driver := command.app.driver):
        # At the command line there is no service to hand it to.
        return result_for_chat(begin().execute())
    driver.require_room()
    started = begin()
    run = started.run
    where = f" on the branch {run.worktree.branch}" if run.worktree and not run.worktree.has_own_repository else ""
    news = "The result will come here." if command.sender.chat else f"Follow it with /planner runs {run.id}."
    driver.launch(started)
    return f"⏳ Run {run.id} {verb}{where}. {news}\n/planner stop {run.id}"


def _options(text: str) -> tuple[str, dict[str, list[str]]]:
    options: dict[str, list[str]] = {}
    while found := _OPTION.search(text):
        rest = text[found.end() :]
        value, length = _check_at(rest) if found[1] in ("check", "suite") else _word_at(rest)
        options.setdefault(found[1], []).append(value)
        text = text[: found.start()] + rest[length:]
    return text.strip(), options


def _word_at(text: str) -> tuple[str, int]:
    if not (word := _WORD.match(text)):
        raise LeadlineError(_USAGE)
    return word[1] or word[2] or word[3] or "", word.end()


def _check_at(text: str) -> tuple[str, int]:
    """Reads JSON, a quoted command, or a bare one that runs to the next option."""
    start = int(text.startswith(("'", "‘", "`")))
    if not is_json(text[start:]):
        command = _QUOTED.match(text) or _UP_TO_AN_OPTION.match(text)
        assert command
        # A phone has turned the command's own flags into dashes too.
        return re.sub(r"(?<= )[—–](?=\w)", "--", command[command.lastindex or 0]), command.end()
    for reading in (text, re.sub("[“”]", '"', text)):
        try:
            end = json.JSONDecoder().raw_decode(reading, start)[1]
        except (ValueError, RecursionError):
            continue
        return reading[start:end], end + start
    raise LeadlineError(f"--check is not valid JSON. {EXAMPLES}")


def _run(command: ChatCommand) -> str:
    kernel, app = _kernel(command), command.app
    goal, options = _options(command.rest)
    if not goal:
        raise LeadlineError(_USAGE)
    agent = agent_named(app, options.get("agent", [command.sender.agent])[-1])
    folder = app.origin(app.host.workspaces.get(agent)).resolve(options.get("in", ["."])[-1])
    checks = given_checks(app, options.get("check", []), options.get("hypothesis", [""])[-1])
    start = partial(operations.start, kernel, goal, folder, agent=agent, checks=checks, worktree=True)
    suite = options["suite"][-1] if "suite" in options else None
    return _go(command, lambda: start(chat=_chat(command), suite=suite), "has started")


def _may_show(command: ChatCommand, run: Run) -> bool:
    """Tells whether the sender may see a run. A group sees only the runs that were started there."""
    is_here = run.chat and (run.chat.channel, run.chat.to) == (command.sender.channel, command.sender.chat)
    return command.sight is None or bool(is_here)


def _chosen(command: ChatCommand, kernel: Kernel, statuses: tuple[str, ...]) -> tuple[int, str]:
    """Returns the number of the named run, or of the only one with a fitting status, and the words after it."""
    if named := re.match(r"(?:#|run-)?(\d{1,12})\b ?", command.rest):
        if not _may_show(command, operations.get(kernel, int(named[1]))):
            command.require_privacy()
        return int(named[1]), command.rest[named.end() :]
    fitting = [run for run in operations.find(kernel, limit=10) if run.status in statuses and _may_show(command, run)]
    if len(fitting) != 1:
        listing = "\n".join(map(report.line, fitting))
        raise LeadlineError(
            f"Say which: /planner {command.verb} N\n{listing}" if fitting else f"No run to {command.verb}."
        )
    return fitting[0].id, command.rest


def _runs(command: ChatCommand) -> str:
    kernel = _kernel(command)
    if re.fullmatch(r"(?:#|run-)?\d{1,12}", command.rest):
        run = operations.get(kernel, _chosen(command, kernel, ())[0])
        steps = [report.step_line(step) for step in operations.steps(kernel, run.id)[-_STEPS_SHOWN:]]
        return "\n".join([result_for_chat(run), "", *steps]).strip()
    none = f'No run matches "{one_line(command.rest, 40)}".' if command.rest else "No runs yet. /planner run GOAL"
    found = operations.find(kernel, query=command.rest, limit=15)
    return "\n".join(report.line(run) for run in found if _may_show(command, run)) or none


def _stop(command: ChatCommand) -> str:
    kernel = _kernel(command)
    run = operations.stop(kernel, _chosen(command, kernel, ("running", "waiting"))[0])
    return f"Run {run.id} is {'stopping' if run.status == 'running' else 'stopped'}."


def _continue(command: ChatCommand) -> str:
    kernel = _kernel(command)
    number, guidance = _chosen(command, kernel, ("stopped", "waiting", "failed"))
    return _go(command, lambda: operations.resume(kernel, number, guidance, chat=_chat(command)), "goes on")


def _retry(command: ChatCommand) -> str:
    kernel = _kernel(command)
    number = _chosen(command, kernel, ("stopped", "waiting", "failed", "unverified"))[0]
    return _go(command, lambda: operations.retry(kernel, number, chat=_chat(command)), "has started")


COMMANDS = {"run": _run, "runs": _runs, "stop": _stop, "continue": _continue, "retry": _retry}
