"""The scan as one operation. It opens no ledger, and writes nothing."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.records.settings import Settings
from leadline.auditor.scan.passes import Advance, judge_history
from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.base.workers import cores
from leadline.plugin.app.config import leadline_home, load_config
from leadline.plugin.hosts.importers import importers
from leadline.plugin.hosts.openclaw.effects import skills_table
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.scan.result import ScanResult
from leadline.plugin.scan.search import HistorySearch

log = logging.getLogger(__name__)

USUAL_PERIOD, MOST_WORKERS = timedelta(days=30), 4


def scan_settings() -> Settings:
    """Returns the operator's settings, for their time zone and their declared effects. A scan needs none."""
    try:
        gateway = Installation.load()
        return load_config(leadline_home(gateway), gateway)
    except (LeadlineError, OSError) as error:
        log.warning("The scan goes on without your settings. %s", error)
        return Settings()


def scan_history(
    paths: Sequence[Path],
    since: datetime | None,
    settings: Settings,
    *,
    workers: int | None = None,
    advance: Advance = lambda stage, done, total: None,
    clock: Clock = system_clock,
) -> ScanResult:
    """Judges the history at these paths or, with none, in each host's usual folders."""
    search = HistorySearch(importers(), since)
    for path in paths:
        search.add(path)
    if not paths:
        search.usual_folders()
    effects = {one.host: Effects(settings.gate.effects, [*one.tables(), skills_table()]) for one in search.importers}
    # The past is judged by its record, so no check runs, and these paths are never used.
    environment = Environment(PrivatePaths((), ()), Path(), clock=clock, zone=settings.alerts.zone)
    conversations = [one for some in search.sources.values() for one in some]
    tally, read = judge_history(
        conversations, environment, effects, since, workers or min(cores(), MOST_WORKERS), advance
    )
    looked_in = paths or [folder for importer in search.importers for folder in importer.usual_folders()[:1]]
    return ScanResult.of(search, tally, read, looked_in, environment)
