"""Drops old failures, which would otherwise slow every step and warn of what has long since changed."""

from datetime import timedelta

from leadline.kernel.experience.records import Failure, Heuristic, Lesson, ProfileLine
from leadline.kernel.experience.store.store import StoreChange

KEPT_FOR, MOST_FAILURES = timedelta(days=90), 500


def prune_failures(change: StoreChange) -> None:
    failures = sorted(change[Failure], key=lambda entry: entry.at, reverse=True)
    old = {e.id: e for rank, e in enumerate(failures) if rank >= MOST_FAILURES or change.now - e.at > KEPT_FOR}
    # A record with no circle is known to quote a chat only by the failure that it was made from.
    for made in (*change[Lesson], *change[Heuristic]) if old else ():
        for name in made.failure_ids:
            if not made.circle and name in old and old[name].kind == "claim":
                del old[name]
    for name in old:
        change[Failure].remove(name)
    for line in change[ProfileLine] if old else ():
        if line.section == "shadow" and line.about in old:
            change[ProfileLine].remove(line.id)
    change.summary += [f"Drop old failures: {len(old):,}"] * bool(old)
