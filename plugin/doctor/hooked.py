"""Checks each host that runs `leadline hook`: that it is set up, that the hook starts, and that it has worked."""

import os
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from leadline import __version__
from leadline.auditor.gate.coverage import DAYS
from leadline.bridges.base import process
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import json_or_none
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.text import one_line
from leadline.plugin.doctor.diagnosis import Diagnosis, failed, fine, warning
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.hooked.installer import Installer
from leadline.plugin.hosts.hooked_hosts import FOLDERS, installer_of
from leadline.plugin.scan.search import HistorySearch

# A host may store a reply just after the hook has seen it, and a hook may be at work now.
_STORING, _HOOKING = timedelta(seconds=10), timedelta(seconds=30)


def examine(home: Path) -> tuple[list[Diagnosis], list[str]]:
    """Also returns the titles of the hosts that are set up."""
    found, titles = list[Diagnosis](), []
    for name in FOLDERS:
        installer = installer_of(name)
        try:
            if command := installer.installed_command():
                titles.append(installer.importer.title)
                found += list(_problems(installer, command, home)) or [fine(name, "It is set up, and its hook starts.")]
            elif installer.folder.is_dir() and not health.last_heard(str(home), name):
                found.append(warning(name, "It is installed, but its replies are not checked.", _run_setup(name)))
            elif installer.folder.is_dir():
                detail = f"Its hook has run before, but is not in the settings in {installer.folder}."
                found.append(warning(name, detail, f"Unless you have put it elsewhere: {_run_setup(name)}"))
        except LeadlineError as error:
            found.append(failed(name, str(error), f"Correct that. {_run_setup(name)}"))
        found += _fault(name, home)
    return found, titles


def _run_setup(name: str) -> str:
    return f"Run `leadline setup {name}`."


def _problems(installer: Installer, command: list[str], home: Path) -> Iterator[Diagnosis]:
    name, additions = installer.importer.host, installer.additions(home)
    for addition in (addition for addition in additions if not addition.is_whole_file and not addition.is_there()):
        yield failed(name, f"{addition.path} lacks {addition.what.partition(':')[0]}.", _run_setup(name))
    set_up_at = additions[0].path.stat().st_mtime if additions[0].path.exists() else 0
    heard_at = health.last_heard(str(home), name) or 0
    for problem in installer.problems(has_run=heard_at > set_up_at):
        yield (warning if problem.is_partial else failed)(name, problem.detail, problem.fix)
    yield from _trial(name, command, home)
    if unheard := _unheard_reply(installer, max(set_up_at, heard_at + _STORING.total_seconds())):
        detail = f"It gave a reply {duration(datetime.now(UTC) - unheard)} ago that the hook did not get through."
        fix = f"{installer.afterwards}. Some options, and a project's own settings, also switch hooks off."
        yield warning(name, detail, fix)


def _trial(name: str, command: list[str], home: Path) -> Iterator[Diagnosis]:
    try:
        done = process.run([*command, "--probe"], timeout=30, env=dict(os.environ))
    except OSError as error:
        yield failed(name, f"Its hook cannot start {command[0]}: {error.strerror}.", _run_setup(name))
        return
    if not isinstance(about := json_or_none(done.stdout.decode(errors="replace")), dict):
        said = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2], 200)
        yield failed(name, f"Its hook does not start: {said}", _run_setup(name))
    elif about.get("version") != __version__:
        yield failed(name, f"Its hook runs Leadline {about.get('version')}; this is {__version__}.", _run_setup(name))
    elif real(Path(about["home"])) != real(home):
        detail = f"Its hook keeps its records in {about['home']}, but this shell looks in {home}."
        yield failed(name, detail, f"Set LEADLINE_HOME={about['home']} in this shell. Or: {_run_setup(name)}")


def _unheard_reply(installer: Installer, heard_at: float) -> datetime | None:
    """Looks in the host's own history for a reply that is later than the last one that Leadline was told of."""
    now = datetime.now(UTC)
    since = max(datetime.fromtimestamp(heard_at, UTC), now - timedelta(days=DAYS))
    search = HistorySearch([installer.importer], since)
    search.usual_folders()
    found = (one for some in search.sources.values() for one in some)
    # A delegate's reply fires no hook, and another profile has its own plugins.
    own = (one for one in found if not one.name and one.agent == installer.importer.title)
    turns = (turn for one in own if not one.ended or one.ended > since for turn in one.turns(lambda problem: None))
    return next((turn.at for turn in turns if turn.reply and since < turn.at < now - _HOOKING), None)


def _fault(name: str, home: Path) -> Iterator[Diagnosis]:
    at, error = health.last_fault(str(home), name) or (0, "")
    if (age := timedelta(seconds=max(0, time.time() - at))) > timedelta(days=DAYS):
        return
    detail = f"Its hook failed {duration(age)} ago, and let the turn through: {error}"
    if at > (health.last_heard(str(home), name) or 0):
        yield failed(name, detail, "Put that right. This clears once a turn has been checked again.")
    else:
        yield warning(name, detail, f"It has checked a turn since. This is shown for {DAYS} days.")
