"""Turns for the claim gate to judge."""

import json

from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.judge_reply import judge_reply
from leadline.auditor.claims.turn import Turn
from leadline.plugin.hosts.openclaw.effects import openclaw_table
from tests.support.checks import environment

EFFECTS = Effects(hosts=[openclaw_table()])


def sh(command, output="", code=0, **more):
    return {"name": "exec", "command": command, "exitCode": code, "output": output, **more}


def tool(name, /, output="ok", error=None, **params):
    return {"name": name, "params": json.dumps(params, ensure_ascii=False), "output": output, "error": error}


def write(path, **more):
    return {"name": "write", "command": str(path), **more}


def reviewed(reply, *calls, workspace=None, turn=None, **options):
    """Judges a reply. `turn` holds further fields of the turn, and `options` go to `judge_reply`."""
    fields = {"finalMessage": reply, "toolCalls": list(calls), "workspace": workspace and str(workspace)}
    return judge_reply(
        Turn.model_validate(fields | (turn or {})),
        environment(),
        **{"world_seconds": None, "effects": EFFECTS} | options,
    )


def verdict(reply, *calls, **options):
    """Returns the verdict on the reply's only claim."""
    [claim] = reviewed(reply, *calls, **options).claims
    assert "check itself failed" not in claim.detail
    return claim.verdict


def verdicts(reply, *calls, **options):
    """Returns the verdicts by the kind of each claim."""
    return {claim.kind: claim.verdict for claim in reviewed(reply, *calls, **options).claims}
