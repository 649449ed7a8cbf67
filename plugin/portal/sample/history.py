"""Four weeks, in order."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from leadline.bridges.errors import LeadlineError
from leadline.bridges.git.command import GitError
from leadline.plugin.experience.serving import learn_from_ledger
from leadline.plugin.portal.sample import repository, talk, work
from leadline.plugin.portal.sample.runs import Runs
from leadline.plugin.portal.sample.stage import DAYS, Stage
from leadline.plugin.portal.site import Site


@contextmanager
def sample_site(advance: Callable[[int, int], None] = lambda done, total: None) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="leadline-demo-", ignore_cleanup_errors=True) as scratch:
        try:
            stage = Stage(Path(scratch).resolve())
            _play(stage, advance)
        except GitError as error:
            raise LeadlineError(f"The demo needs git: {error}") from None
        try:
            yield Site(stage.app, demo=stage.root)
        finally:
            stage.app.ledger.close()


def _play(stage: Stage, advance: Callable[[int, int], None]) -> None:
    runs = Runs(stage)
    work.begin(stage)
    for day in range(1, DAYS):
        stage.go_to(days=DAYS - day, hours=2)
        repository.one_day(stage, day)
        work.one_day(stage, day)
        talk.one_day(stage, day)
        runs.one_day(day)
        if day % 2:
            stage.app.audit()
            learn_from_ledger(stage.app)
        advance(day, DAYS)
    stage.go_to(minutes=90)
    talk.today(stage)
    runs.today()
    work.today(stage)
    stage.go_to(minutes=4)
    stage.app.audit()
    learn_from_ledger(stage.app)
    stage.go_to(minutes=0)
