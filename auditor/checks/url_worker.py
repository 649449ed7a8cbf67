"""Checks many URLs in the pool's second process. HTTP is parsed in Python, so threads cannot share that work."""

import gc
import json
import sys
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.pool import CheckJob, check_here
from leadline.auditor.records.check_settings import UrlSettings
from leadline.auditor.records.evidence import Evidence, Origin
from leadline.bridges.base.private_paths import PrivatePaths


def _serve() -> None:
    request = json.load(sys.stdin)
    jobs = [CheckJob(Evidence.model_validate(what), Origin.model_validate(who)) for what, who in request["batch"]]
    nothing_local = PrivatePaths((Path("/"),), ())
    environment = Environment(nothing_local, Path(), urls=UrlSettings.model_validate(request["settings"]))
    outcomes = dict(check_here(dict(enumerate(jobs)), environment))
    json.dump([outcomes[number].to_json(compact=True) for number in range(len(jobs))], sys.stdout)


if __name__ == "__main__":
    gc.set_threshold(100_000)
    _serve()
    gc.freeze()  # Nothing needs collecting on the way out.
