"""Runs `leadline scan`."""

import os
from contextlib import suppress
from datetime import datetime, time, tzinfo
from pathlib import Path
from typing import Annotated

from leadline.auditor.hypotheses.intake.dates import read_date
from leadline.bridges.base.clock import system_clock
from leadline.bridges.base.durations import read_duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import write_atomically
from leadline.bridges.base.text import one_line
from leadline.plugin.app.config import leadline_home
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import argument, option, switch
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.scan import kept
from leadline.plugin.scan.page import page
from leadline.plugin.scan.scanning import USUAL_PERIOD, scan_history, scan_settings
from leadline.plugin.scan.summary import summary

_PATHS = "History files, folders of them, or a host's state folder. By default, each host's usual folder."
_SINCE = 'A span such as 30d or 12h, a date, or "all". The default is 30d, or all for the paths that you name.'


def scan(
    paths: Annotated[list[Path] | None, argument("[PATH]...", _PATHS)] = None,
    since: Annotated[str | None, option("WHEN", _SINCE)] = None,
    html: Annotated[Path | None, option("FILE", "Also write the whole report, as one page.")] = None,
    keep: Annotated[bool, switch("--keep", "Also keep the report in Leadline's home, for the portal.")] = False,
    workers: Annotated[
        int | None, option("N", "Processes. By default one for each core, up to 4.", min=1, max=64)
    ] = None,
) -> int:
    """It reads OpenClaw, Claude Code, Codex and Hermes, and changes nothing. Exits with 1 on a contradiction."""
    named = [Path(os.path.abspath(path.expanduser())) for path in paths or ()]  # noqa: PTH100 (links keep their names)
    for path in (path for path in named if not os.path.lexists(path)):
        raise LeadlineError(f"There is no file or folder {path}.")
    target = html and _page_path(html.expanduser())
    settings, now = scan_settings(), system_clock()
    start = _start(since, now, settings.alerts.zone) if since is not None else None if named else now - USUAL_PERIOD
    with output.staged_progress("Looking for history") as advance:
        result = scan_history(named, start, settings, workers=workers, advance=advance)
    if target:
        try:
            write_atomically(target, page(result))
        except OSError as error:
            raise LeadlineError(f"Cannot write {target}: {error.strerror}.") from None
    if keep:
        kept.keep(leadline_home(Installation.load()), result)
    output.emit(result.to_json() if output.wants_json() else None, lambda: summary(result, target))
    return output.FAILED if result.total.contradicted else 0


def _start(text: str, now: datetime, zone: tzinfo) -> datetime | None:
    if text.strip().lower() == "all":
        return None
    with suppress(ValueError, OverflowError):
        # "3m" could as well mean months.
        span = None if text.strip().lower().endswith("m") else read_duration(text, usual_unit="d")
        moment = now - span if span else read_date(text, now, zone)
        start = moment if isinstance(moment, datetime) else datetime.combine(moment, time(), zone)
        if start < now and (span or not read_duration(text)):
            return start
    raise LeadlineError(
        f'--since cannot be "{one_line(text, 40)}". Give a span such as 30d or 12h, a past date, or all.'
    )


def _page_path(path: Path) -> Path:
    """Refuses a bad place before the scan, and not after it."""
    if path.is_dir():
        raise LeadlineError(f"{path} is a folder. --html takes the name of a file, such as {path / 'report.html'}.")
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise LeadlineError(f"--html would replace {path}, which is not a page. Give a name such as report.html.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise LeadlineError(f"Cannot write {path}: {folder} is not a folder that you can write to.")
    return path
