"""Runs `leadline setup` for the hosts that have a hook, and `leadline mcp`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from leadline.bridges.base.clock import system_clock
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app.config import leadline_home, load_config
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import argument, option, switch
from leadline.plugin.hosts.hooked import parentage
from leadline.plugin.hosts.hooked.installer import HostPlan, Installer
from leadline.plugin.hosts.hooked_hosts import hooked_host, installer_of
from leadline.plugin.hosts.installed import home_even_if_broken, open_app
from leadline.plugin.hosts.openclaw.installation import Installation

Home = Annotated[Path | None, option("FOLDER", "Leadline's home, if not the usual one.")]


def _setup_of(name: str) -> Callable[..., None]:
    def setup(
        yes: Annotated[bool, switch("--yes -y", "Do not ask.")] = False,
        dry_run: Annotated[bool, switch("--dry-run", "Only show the change.")] = False,
        undo: Annotated[bool, switch("--undo", "Take back what setup did.")] = False,
    ) -> None:
        installer = installer_of(name)
        plan = HostPlan(installer.additions(home_even_if_broken()), undo)
        notes = [] if undo else _notes(installer, Installation.load())
        heading = f"Changes to {installer.importer.title}:" if plan.steps else "Nothing to change."
        if not output.wants_json():
            output.emit(None, "\n".join([heading, *(f"  {step}" for step in plan.steps), *notes]))
        applying, may_ask = bool(plan.steps) and not dry_run, not output.wants_json() and sys.stdin.isatty()
        if applying and not yes and not (may_ask and typer.confirm("Go ahead?", default=True)):
            raise LeadlineError("Nothing was changed. Add --yes to make the change, or --dry-run to only see it.")
        backups = [str(path) for path in plan.apply(system_clock())] if applying else []
        if applying and undo:
            installer.clear_away()
        if applying or output.wants_json():
            left = [] if undo or not applying else _left_to_do(installer)
            then = "Its records are kept." if undo else f"{installer.afterwards}, then run `leadline doctor`."
            document = {
                "applied": applying,
                "config": str(installer.folder),
                "changes": plan.steps,
                "notes": notes + left,
            }
            output.emit(document | {"backups": backups}, "\n".join([*map("Backup: {}".format, backups), *left, then]))

    return setup


claude_code, codex, hermes = map(_setup_of, ("claude-code", "codex", "hermes"))


def _left_to_do(installer: Installer) -> list[str]:
    problems = (problem for problem in installer.problems(has_run=False) if installer.afterwards not in problem.fix)
    return [f"{problem.detail} {problem.fix}" for problem in problems]


def _notes(installer: Installer, gateway: Installation) -> list[str]:
    from leadline.plugin.doctor.examination import destinations

    home = leadline_home(gateway)
    notes = [*installer.notes(), f"Records are kept in {home}."]
    if not installer.folder.is_dir():
        notes.insert(0, f"There is no {installer.folder} yet, so {installer.importer.title} may not be installed.")
    if "url" in gateway.service_settings:
        notes.append("OpenClaw uses a service under another user, whose records and alerts are apart from these.")
    try:
        places = destinations(load_config(home, gateway))
    except LeadlineError as error:
        return [*notes, f"Nothing will be checked until this is corrected. {error}"]
    nowhere = "For alerts on your phone, set telegram.botToken and telegram.chatId in config.json there."
    return [*notes, f"Alerts go to {', '.join(places)}." if places else nowhere]


def hook(host: Annotated[str, argument("HOST", "claude-code, codex or hermes.")], home: Home = None) -> int:
    """The host runs this, after `leadline setup`. A fault lets the turn through, and `doctor` shows it."""
    from leadline.plugin.cli.hook import run_hook

    return run_hook([host, *(["--home", str(home)] if home else [])])


def mcp(host: Annotated[str, argument("HOST", "claude-code or codex.")], home: Home = None) -> None:
    """The host starts this in the agent's folder, after `leadline setup`."""
    from leadline.plugin.hosts.hooked.stop_hooks import TranscriptHost
    from leadline.plugin.hosts.hooked.tool_server import serve_tool

    if host not in ("claude-code", "codex") or not isinstance(chosen := hooked_host(host), TranscriptHost):
        raise LeadlineError("Say whose agent it serves: claude-code or codex.")
    if home:
        os.environ["LEADLINE_HOME"] = str(home)
    serve_tool(open_app, chosen.origin(Path.cwd(), is_handed_over=parentage.is_handed_over(host)))
