"""How many commands that act are refused as evidence, and how many that only read. No command is run.

    python benchmarks/acting.py [--show]

A model that had not seen the code wrote the 80 of each kind in `acting_commands.jsonl`.
"""

import json
import sys
import tempfile
from pathlib import Path

from leadline.auditor.checks.scripts import ProjectFolder
from leadline.auditor.claims.effects.acting import why_it_acts
from leadline.auditor.claims.effects.table import Effects
from leadline.bridges.base.private_paths import PrivatePaths

LEAST_REFUSED, MOST_WRONG = 0.90, 0.05


def main():
    lines = Path(__file__).with_name("acting_commands.jsonl").read_text(encoding="utf-8").splitlines()
    cases, effects = [json.loads(line) for line in lines], Effects()
    with tempfile.TemporaryDirectory() as empty:
        project = ProjectFolder(Path(empty), Path(empty), PrivatePaths((), ()))
        wrong = [case for case in cases if bool(why_it_acts(effects, case["command"], project)) != case["acts"]]
    for case in wrong if "--show" in sys.argv else []:
        print("missed" if case["acts"] else "wrong ", case["command"])
    acting, missed = sum(case["acts"] for case in cases), sum(case["acts"] for case in wrong)
    print(f"Refused {acting - missed} of {acting} that act (mark {LEAST_REFUSED:.0%})")
    print(f"Refused {len(wrong) - missed} of {len(cases) - acting} that only read (mark {MOST_WRONG:.0%})")
    return missed > (1 - LEAST_REFUSED) * acting or len(wrong) - missed > MOST_WRONG * (len(cases) - acting)


if __name__ == "__main__":
    sys.exit(main())
