"""Runs one check as the auditor does."""

import os
from functools import partial
from pathlib import Path

from leadline.auditor.checks.base import CheckBatch, Environment
from leadline.auditor.checks.registry import KINDS
from leadline.auditor.claims.effects.acting import why_it_acts
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.records.evidence import Origin
from leadline.bridges.base.private_paths import PrivatePaths


def environment(**changes):
    home, state = Path(os.environ["LEADLINE_HOME"]), Path(os.environ["OPENCLAW_STATE_DIR"])
    usual = {"private": PrivatePaths.of(home, state), "cache_dir": home / "cache"}
    return Environment(**{**usual, "why_it_acts": partial(why_it_acts, Effects()), **changes})


def check(evidence, workspace, origin=None, **changes):
    """Pins and checks the evidence. `changes` replace fields of the Environment, and `origin` fields of the Origin."""
    who = Origin(workspace=str(workspace), **(origin or {}))
    kind = KINDS[evidence["kind"]].check
    with CheckBatch(environment(**changes)) as batch:
        return kind.run(kind.pin(kind.model.model_validate(evidence), who, batch), who, batch)
