"""The hypotheses that an audit holds in memory, kept in step with a ledger that agents go on writing to."""

from collections.abc import Iterator
from contextlib import contextmanager

from leadline.auditor.ledger.database import Transaction


class WorkingSet:
    def __init__(self, tx: Transaction) -> None:
        self.hypotheses = {hypothesis.id: hypothesis for hypothesis in tx.hypotheses.live()}
        self._seen_up_to = tx.history.head[0]

    @contextmanager
    def current(self, tx: Transaction) -> Iterator[list[str]]:
        """Reloads those that others changed, and yields their ids. Save only these copies inside the block."""
        changed = tx.history.hypotheses_touched_after(self._seen_up_to)
        for name in changed:
            fresh = tx.hypotheses.readable(name)
            if fresh and fresh.is_live:
                self.hypotheses[name] = fresh
            else:
                self.hypotheses.pop(name, None)
        yield [name for name in changed if name in self.hypotheses]
        self._seen_up_to = tx.history.head[0]
