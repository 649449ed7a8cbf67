"""Runs `leadline kernel chat`: a conversation at the terminal."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, one_line, plain
from leadline.bridges.models.providers import Provider
from leadline.kernel.runs import changes, operations, report
from leadline.kernel.runs.driver import StartedRun
from leadline.kernel.state.records import Exit, Run
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import agent_named, kernel_of, providers_of
from leadline.plugin.app.models import doubt_about_model, hosted_model, offered_by
from leadline.plugin.app.run_checks import given_checks
from leadline.plugin.cli import output
from leadline.plugin.cli.experience import offer_profile
from leadline.plugin.cli.kernel import terminal
from leadline.plugin.cli.parameters import Agent
from leadline.plugin.hosts.installed import open_app

HELP = """Type a task. Ctrl+C stops the step; Ctrl+D or /quit leaves.

/check CHECK       a command, or evidence as JSON, that the next task must make pass
/diff [N]          what the last run that changed files did to them
/undo [N]          put those files back
/model [NAME]      list the models, or change to another for this conversation
/continue [WORDS]  go on with the last run, perhaps another way
/retry             start its goal again
/status            how it stands, with its checks and budget
/work [FOLDER]     its plan and steps; or move to another folder
/new               begin a new session
/sessions [QUERY]  list earlier ones
/open N            return to one
/note TEXT         keep a note for later runs
/memory [QUERY]    search what is remembered"""
_MAX_LISTED = 20


class Console:
    def __init__(self, app: App, agent: str, folder: Path) -> None:
        self._app, self._kernel, self._agent, self._folder = app, kernel_of(app), agent, folder
        self._session: int | None = None
        self._checks: list[Evidence] = []
        self._provider: Provider | None = None
        self._commands: dict[str, Callable[[str], str]] = {
            "help": lambda _: HELP,
            "check": self._check,
            "diff": self._diff,
            "undo": self._undo,
            "model": self._model,
            "continue": lambda words: self._drive(operations.resume(self._kernel, self._last().id, words)),
            "retry": lambda _: self._drive(operations.retry(self._kernel, self._last().id)),
            "status": self._status,
            "work": self._work,
            "new": self._new,
            "sessions": self._sessions,
            "open": self._open,
            "note": self._note,
            "memory": self._memory,
        }

    def converse(self) -> None:
        at_terminal, replies = sys.stdin.isatty() and not output.wants_json(), []
        if at_terminal:
            with contextlib.suppress(ImportError):
                import readline  # Importing it gives `input` editing and history.

                # Python switches this off, and each line of a pasted traceback would then be a task.
                readline.parse_and_bind("set enable-bracketed-paste on")
            print(f"Leadline, as {self._agent}, in {self._folder}. /help lists the commands.")
        while True:
            try:
                line = input("> " if at_terminal else "").strip()
                if line.lower() in ("/quit", "/exit"):
                    break
                reply = self._answer(line) if line else ""
            except EOFError:
                break
            except KeyboardInterrupt:
                reply = "\nCtrl+D or /quit leaves."
            if reply and output.wants_json():
                replies.append(reply)
            elif reply:
                print(plain(mask(reply)), flush=True)
        if output.wants_json():
            output.emit({"session": self._session, "replies": replies}, "")

    def _answer(self, line: str) -> str:
        verb, _, words = line.partition(" ")
        try:
            if not verb.startswith("/") or "/" in verb[1:]:
                return self._task(line)
            if verb[1:].lower() not in self._commands:
                raise LeadlineError(f"{one_line(verb, 40)} is not a command. /help lists them.")
            return self._commands[verb[1:].lower()](words.strip())
        except LeadlineError as error:
            return str(error)

    def _task(self, goal: str) -> str:
        if self._session and not self._checks and (last := self._last()).wants_words:
            return self._drive(operations.resume(self._kernel, last.id, goal))
        started = operations.start(
            self._kernel, goal, self._folder, agent=self._agent, checks=self._checks, session=self._session
        )
        self._checks = []
        return self._drive(started)

    def _drive(self, started: StartedRun) -> str:
        self._session = started.run.session
        # From a pipe, the next line is the next task and not an answer.
        run, result = terminal.carry_out(started, attended=sys.stdin.isatty())
        terminal.print_short_diff(self._kernel, run, "/diff")
        if run.wants_words:
            return f"{result}\n{'What should it try instead?' if run.exit is Exit.STUCK else 'Type your answer.'}"
        answer = f"\nTo answer: leadline incident approve {run.incident} (or reject)" if run.incident else ""
        return result + answer + "\n/continue goes on." * run.can_continue

    def _last(self) -> Run:
        if not self._session:
            raise LeadlineError("This session has no run yet. Type a task, or /open an earlier session.")
        return operations.find(self._kernel, session=self._session, limit=1)[0]

    def _changer(self, number: str) -> Run:
        """Returns the run with that number, or else the session's last whose changes still stand."""
        if number:
            return operations.get(self._kernel, _number(number, "/diff 3"))
        runs = operations.find(self._kernel, session=self._last().session, limit=_MAX_LISTED)
        if run := next(
            (run for run in runs if (run.changed or run.ignored or run.changes_unknown) and not run.undone), None
        ):
            return run
        raise LeadlineError("No run of this session has changes that still stand.")

    def _diff(self, number: str) -> str:
        lines = list(changes.changes_of(self._kernel, run := self._changer(number)).diff())
        if not lines or output.wants_json():
            return "\n".join(lines) or f"Run {run.id} changed no file that git would track."
        terminal.print_diff(lines)
        return ""

    def _undo(self, number: str) -> str:
        run = self._changer(number)
        return report.undone_line(run.id, changes.undo(self._kernel, run.id))

    def _model(self, wanted: str) -> str:
        providers = providers_of(self._app)
        current = self._provider or providers.chosen(self._agent) or providers.default()
        names = [provider.name for provider in providers.all()]
        if not wanted:
            using = f"Using {current.name}/{current.model or '(no model named)'}." if current else "No model is set up."
            offered = (
                f" It offers {one_line(', '.join(listed), 600)}." if current and (listed := offered_by(current)) else ""
            )
            return f"{using}{offered}\nTo change: /model MODEL, or /model PROVIDER/MODEL with {', '.join(names)}."
        name, _, model = wanted.replace(" ", "/", 1).partition("/")
        # A host's own names may begin like a provider's, as openai/gpt-oss does.
        if current and (name.lower() not in names or (model and wanted in offered_by(current))):
            chosen = current.model_copy(update={"model": wanted})
        else:
            chosen = (named := providers.get(name)).model_copy(update={"model": model or named.model})
        hosted = hosted_model(chosen)
        self._provider, self._kernel = chosen, replace(self._kernel, model_for=lambda agent: hosted)
        warning = doubt_about_model(chosen)
        return f"This conversation now uses {hosted.name}." + (f"\n⚠️ {warning}" if warning else "")

    def _check(self, text: str) -> str:
        self._checks += given_checks(self._app, [text])
        return f"The next task has {counted(len(self._checks), 'check')}."

    def _status(self, _: str) -> str:
        place = f"Agent {self._agent}, in {self._folder}"
        if not self._session:
            return f"{place}. No run yet."
        run = self._last()
        limit = run.budget
        budget = f"{limit.steps} steps, {limit.tokens:,} tokens, ${limit.cost:g}, {limit.minutes:g} min"
        stuck = f"Frustration {run.retries.dead_ends} of {self._kernel.settings.frustration}"
        return f"{place}, session {self._session}, model {run.model}\n{report.result(run)}\nBudget: {budget}. {stuck}."

    def _work(self, folder: str) -> str:
        if folder:
            if not (path := self._app.origin(self._folder).resolve(folder)).is_dir():
                raise LeadlineError(f"There is no folder {path}.")
            self._folder = path
        if folder or not self._session:
            return f"Working in {self._folder}."
        run = self._last()
        steps = map(report.step_line, operations.steps(self._kernel, run.id))
        return "\n".join([f"Run {run.id}, in {run.workspace}", *(f"Plan: {step}" for step in run.plan), *steps])

    def _new(self, _: str) -> str:
        self._session, self._checks = None, []
        return "A new session begins with your next task."

    def _sessions(self, query: str) -> str:
        latest: dict[int, Run] = {}
        for run in operations.find(self._kernel, agent=self._agent, query=query, limit=10 * _MAX_LISTED):
            latest.setdefault(run.session, run)
        lines = [
            f"{session}  {run.updated_at:%Y-%m-%d}  {run.status}  {one_line(run.goal, 70)}"
            for session, run in latest.items()
        ]
        return "\n".join(lines[:_MAX_LISTED]) or "No session matches."

    def _open(self, number: str) -> str:
        run = operations.get(self._kernel, _number(number, "/open 3. /sessions lists them"))
        self._session, self._agent, self._folder = run.session, run.agent, Path(run.source)
        return self._status("")

    def _note(self, text: str) -> str:
        self._kernel.extensions.notes.add(self._agent, text, "operator")
        return "Noted."

    def _memory(self, query: str) -> str:
        found = self._kernel.extensions.notes.search(self._agent, query, _MAX_LISTED)
        return "\n".join(found) or "Nothing is remembered."


def _number(text: str, example: str) -> int:
    if not text.isdecimal() or len(text) > 12:
        raise LeadlineError(f"Say which by its number, as in {example}.")
    return int(text)


def chat(agent: Agent = None) -> None:
    """In the conversation, /help lists the commands."""
    app = open_app()
    offer_profile(app, name := agent_named(app, agent))
    Console(app, name, Path.cwd()).converse()
