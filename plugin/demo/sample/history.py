"""Plays four weeks of sample history in a scratch home, day by day."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.command import GitError
from leadline.plugin.app.learning import learn_from_ledger
from leadline.plugin.demo.sample import jobs, past, repository, talk, work
from leadline.plugin.demo.sample.runs import SampleRuns
from leadline.plugin.demo.sample.stage import DAYS, SampleHome
from leadline.plugin.web.portal.site import Site


@contextmanager
def sample_site(advance: Callable[[int, int], None] = lambda done, total: None) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="leadline-demo-", ignore_cleanup_errors=True) as scratch:
        try:
            stage = SampleHome(Path(scratch).resolve())
            _play(stage, advance)
        except GitError as error:
            raise LeadlineError(f"The demo needs git: {error}") from None
        try:
            yield Site(stage.app, demo=stage.root)
        finally:
            stage.app.ledger.close()


def _play(stage: SampleHome, advance: Callable[[int, int], None]) -> None:
    runs = SampleRuns(stage)
    work.begin(stage)
    for day in range(1, DAYS):
        stage.go_to(days=DAYS - day, hours=2)
        repository.one_day(stage, day)
        work.one_day(stage, day)
        talk.one_day(stage, day)
        jobs.one_day(stage, day)
        runs.one_day(day)
        if day % 2:
            stage.app.audit()
            learn_from_ledger(stage.app)
        advance(day, DAYS)
    stage.go_to(minutes=90)
    past.scan(stage)
    talk.today(stage)
    runs.today()
    work.today(stage)
    stage.go_to(minutes=4)
    stage.app.audit()
    learn_from_ledger(stage.app)
    stage.go_to(minutes=0)
