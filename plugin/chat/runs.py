"""`/planner run` and the commands that follow a run, which are for operators only."""

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.plugin.chat.asked import Asked

if TYPE_CHECKING:
    from leadline.kernel.runs.driver import StartedRun
    from leadline.kernel.state.kernel import Kernel
    from leadline.kernel.state.records import Run, RunChat

_USAGE = "Say what to do, as in /planner run Add a changelog. It takes --in FOLDER, --check JSON and --agent NAME."
# Phones turn two hyphens into a dash, and straight quotes into curly ones.
_OPTION = re.compile(r"(?:^| )(?:--|—|–)(check|in|agent|hypothesis)[ =]")
_WORD = re.compile(r"""["“]([^"”]*)["”]|'([^']*)'|(\S+)""")
_STEPS_SHOWN = 10


def _kernel(asked: Asked) -> "Kernel":
    from leadline.plugin.app.kernel import kernel_of

    asked.require_operator()
    return asked.app.runner.kernel if asked.app.runner else kernel_of(asked.app)


def _chat(asked: Asked) -> "RunChat | None":
    from leadline.kernel.state.records import RunChat

    return RunChat(channel=asked.sender.channel, to=asked.sender.chat) if asked.app.runner else None


def _go(asked: Asked, begin: Callable[[], "StartedRun"], verb: str) -> str:
    from leadline.plugin.app.run_driver import result_for_chat

    if not (runner := asked.app.runner):
        # At the command line there is no service to hand it to.
        return result_for_chat(begin().execute())
    runner.require_room()
    started = begin()
    run = started.run
    where = f" on the branch {run.worktree.branch}" if run.worktree else ""
    news = "The result will come here." if asked.sender.chat else f"Follow it with /planner runs {run.id}."
    runner.launch(started)
    return f"⏳ Run {run.id} {verb}{where}. {news}\n/planner stop {run.id}"


def _options(text: str) -> tuple[str, dict[str, list[str]]]:
    options: dict[str, list[str]] = {}
    while found := _OPTION.search(text):
        rest = text[found.end() :]
        value, length = _json_at(rest) if found[1] == "check" else _word_at(rest)
        options.setdefault(found[1], []).append(value)
        text = text[: found.start()] + rest[length:]
    return text.strip(), options


def _word_at(text: str) -> tuple[str, int]:
    if not (word := _WORD.match(text)):
        raise LeadlineError(_USAGE)
    return word[1] or word[2] or word[3] or "", word.end()


def _json_at(text: str) -> tuple[str, int]:
    start = int(text.startswith(("'", "‘", "`")))
    for reading in (text, re.sub("[“”]", '"', text)):
        try:
            end = json.JSONDecoder().raw_decode(reading, start)[1]
        except (ValueError, RecursionError):
            continue
        return reading[start:end], end + start
    raise LeadlineError('--check takes JSON, such as {"kind": "file", "value": "CHANGELOG.md"}.')


def _run(asked: Asked) -> str:
    from leadline.kernel.runs import operations
    from leadline.plugin.app.kernel import agent_named
    from leadline.plugin.app.run_checks import given_checks

    kernel, app = _kernel(asked), asked.app
    goal, options = _options(asked.rest)
    if not goal:
        raise LeadlineError(_USAGE)
    agent = agent_named(app, options.get("agent", [asked.sender.agent])[-1])
    folder = app.origin(app.host.workspaces.get(agent)).resolve(options.get("in", ["."])[-1])
    checks = given_checks(app, options.get("check", []), options.get("hypothesis", [""])[-1])
    return _go(
        asked,
        lambda: operations.start(kernel, goal, folder, agent=agent, checks=checks, worktree=True, chat=_chat(asked)),
        "has started",
    )


def _may_show(asked: Asked, run: "Run") -> bool:
    """Tells whether the sender may see a run. A group sees only the runs that were started there."""
    return asked.sight is None or bool(
        run.chat and (run.chat.channel, run.chat.to) == (asked.sender.channel, asked.sender.chat)
    )


def _chosen(asked: Asked, kernel: "Kernel", statuses: tuple[str, ...]) -> tuple[int, str]:
    """Returns the number of the named run, or of the only one with a fitting status, and the words after it."""
    from leadline.kernel.runs import operations, report

    if named := re.match(r"(?:#|run-)?(\d{1,12})\b ?", asked.rest):
        if not _may_show(asked, operations.get(kernel, int(named[1]))):
            asked.require_privacy()
        return int(named[1]), asked.rest[named.end() :]
    fitting = [run for run in operations.find(kernel, limit=10) if run.status in statuses and _may_show(asked, run)]
    if len(fitting) != 1:
        listing = "\n".join(map(report.line, fitting))
        raise LeadlineError(f"Say which: /planner {asked.verb} N\n{listing}" if fitting else f"No run to {asked.verb}.")
    return fitting[0].id, asked.rest


def _runs(asked: Asked) -> str:
    from leadline.kernel.runs import operations, report
    from leadline.plugin.app.run_driver import result_for_chat

    kernel = _kernel(asked)
    if re.fullmatch(r"(?:#|run-)?\d{1,12}", asked.rest):
        run = operations.get(kernel, _chosen(asked, kernel, ())[0])
        steps = [report.step_line(step) for step in operations.steps(kernel, run.id)[-_STEPS_SHOWN:]]
        return "\n".join([result_for_chat(run), "", *steps]).strip()
    none = f'No run matches "{one_line(asked.rest, 40)}".' if asked.rest else "No runs yet. /planner run GOAL"
    found = operations.find(kernel, query=asked.rest, limit=15)
    return "\n".join(report.line(run) for run in found if _may_show(asked, run)) or none


def _stop(asked: Asked) -> str:
    from leadline.kernel.runs import operations

    kernel = _kernel(asked)
    run = operations.stop(kernel, _chosen(asked, kernel, ("running", "waiting"))[0])
    return f"Run {run.id} is {'stopping' if run.status == 'running' else 'stopped'}."


def _continue(asked: Asked) -> str:
    from leadline.kernel.runs import operations

    kernel = _kernel(asked)
    number, guidance = _chosen(asked, kernel, ("stopped", "waiting", "failed"))
    return _go(asked, lambda: operations.resume(kernel, number, guidance, chat=_chat(asked)), "goes on")


def _retry(asked: Asked) -> str:
    from leadline.kernel.runs import operations

    kernel = _kernel(asked)
    number = _chosen(asked, kernel, ("stopped", "waiting", "failed", "unverified"))[0]
    return _go(asked, lambda: operations.retry(kernel, number, chat=_chat(asked)), "has started")


COMMANDS = {"run": _run, "runs": _runs, "stop": _stop, "continue": _continue, "retry": _retry}
