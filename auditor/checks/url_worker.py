"""Checking many URLs in a second process. HTTP is parsed in Python, so threads cannot use another core for it."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.records.check_settings import UrlSettings
from leadline.auditor.records.evidence import Evidence, Origin, Outcome
from leadline.bridges.base import process
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.base.secrets import mask_all

_LONGEST_SECONDS = 24 * 3600
_MOST_OUTPUT = 1024**3


def check_urls(batch: Sequence[tuple[Evidence, Origin]], settings: UrlSettings) -> list[Outcome] | None:
    """In order, or None if the process failed."""
    pairs = [[evidence.to_json(compact=True), origin.to_json(compact=True)] for evidence, origin in batch]
    request = json.dumps({"settings": settings.to_json(), "batch": pairs}).encode()
    try:
        argv = [sys.executable, "-P", "-m", __name__]
        done = process.run(argv, stdin=request, timeout=_LONGEST_SECONDS, limit=_MOST_OUTPUT)
        # Only this process knows the configured secrets.
        return [Outcome.model_validate(outcome) for outcome in mask_all(json.loads(done.stdout))]
    except (OSError, ValueError):
        return None


def _serve() -> None:
    from leadline.auditor.checks.pool import CheckJob, check_here

    request = json.load(sys.stdin)
    jobs = [
        CheckJob(Evidence.model_validate(evidence), Origin.model_validate(origin))
        for evidence, origin in request["batch"]
    ]
    nothing_local = PrivatePaths((Path("/"),), ())
    environment = Environment(nothing_local, Path(), urls=UrlSettings.model_validate(request["settings"]))
    outcomes = dict(check_here(dict(enumerate(jobs)), environment))
    json.dump([outcomes[number].to_json(compact=True) for number in range(len(jobs))], sys.stdout)


if __name__ == "__main__":
    _serve()
