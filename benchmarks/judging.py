"""What the benchmarks of the claim gate share. They judge by the record alone, as the turns' workspaces are gone."""

import tempfile
from collections import defaultdict
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.claims.claim import READ
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.judge_reply import judge_reply
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.registry import read_claims
from leadline.auditor.claims.turn import Turn, read_turn
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.plugin.hosts.openclaw.effects import openclaw_table

_UNUSED = Path(tempfile.gettempdir()) / "leadline-benchmark"
_ENVIRONMENT, _EFFECTS = Environment(PrivatePaths.of(_UNUSED, _UNUSED), _UNUSED), Effects(hosts=[openclaw_table()])


def judge(turn):
    turn = turn if isinstance(turn, Turn) else read_turn(turn)
    return judge_reply(turn.model_copy(update={"workspace": None}), _ENVIRONMENT, effects=_EFFECTS)


def share(part, whole):
    return f"{part} of {whole} ({part / max(1, whole):.1%})"


def show(turn, result):
    print(f"  {turn['id']}")
    for claim in result.contradicted or result.claims:
        print(f"    {claim.verdict} {claim.kind}: {claim.text}\n      {claim.detail}")


def claims_read(turn):
    return [
        claim
        for claim in read_claims(Passage(turn["finalMessage"], turn.get("prompt", "")))
        if claim.confidence >= READ
    ]


def report(title, rows, *, is_shown=None):
    """Each row is its groups, whether it counts, and the turn."""
    counts = defaultdict(list)
    for groups, counted, _ in rows:
        for group in ("all", *groups):
            counts[group].append(bool(counted))
    whole = counts.pop("all", [])
    parts = ", ".join(f"{group} {sum(marks)}/{len(marks)}" for group, marks in sorted(counts.items()))
    print(f"{title}: {share(sum(whole), len(whole))}\n    {parts}")
    for _, counted, turn in rows:
        if bool(counted) is is_shown:
            show(turn, judge(turn))
    return sum(whole) / max(1, len(whole))
