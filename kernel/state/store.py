"""Stores runs and steps in the ledger's file, so that every process sees the same ones."""

from datetime import datetime
from typing import TypedDict, Unpack

from leadline.auditor.ledger.database import Transaction
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import NotFoundError
from leadline.kernel.state.records import Run, Step


class RunFilter(TypedDict, total=False):
    agent: str | None
    session: int | None
    status: str | None
    query: str
    """Every word of it must be in the goal."""
    offset: int


class Store:
    def __init__(self, tx: Transaction) -> None:
        self._db, self._meta, self._now, self._vault = tx.db, tx.meta, tx.now, tx.vault

    def get(self, run_id: int) -> Run:
        row = self._db.execute("SELECT doc FROM runs WHERE id = ?", (min(run_id, 2**62),)).fetchone()
        if not row:
            raise NotFoundError(f"There is no run {run_id}.")
        return self._run(row[0])

    def save(self, run: Run) -> None:
        """Stores the run, and gives it the next number if it has no id."""
        if not run.id:
            run.id = self._meta.next_number("runs")
            run.session = run.session or run.id
        run.updated_at = self._now
        query = "INSERT INTO runs (id, session, agent, status, words, doc) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        query += " ON CONFLICT (id) DO UPDATE SET status = ?4, doc = ?6"
        # The kernel's own reversible masks cover a run's words.
        doc = self._vault.conceal(run.model_dump_json(), masks_text=False)
        self._db.execute(query, (run.id, run.session, run.agent, run.status, run.goal.casefold(), doc))

    def _run(self, doc: str) -> Run:
        return Run.model_validate_json(self._vault.reveal(doc))

    def find(self, *, limit: int = -1, **wanted: Unpack[RunFilter]) -> list[Run]:
        """Returns the matching runs, newest first."""
        columns = {name: wanted.get(name) for name in ("agent", "session", "status")}
        terms = [(f"{name} = ?", value) for name, value in columns.items() if value is not None]
        terms += [("instr(words, ?)", word) for word in wanted.get("query", "").casefold().split()[:20]]
        where = " AND ".join(term for term, _ in terms) or "1"
        query = f"SELECT doc FROM runs WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?"
        rows = self._db.execute(query, (*(value for _, value in terms), limit, wanted.get("offset", 0)))
        return [self._run(doc) for (doc,) in rows]

    def forget_before(self, moment: datetime) -> None:
        """Deletes the runs that ended before this moment, with their steps."""
        self._meta.skip_numbers("runs", 0)
        old = "status NOT IN ('running', 'waiting') AND json_extract(doc, '$.updatedAt') < ?"
        self._db.execute(f"DELETE FROM steps WHERE run IN (SELECT id FROM runs WHERE {old})", (stamp(moment),))
        self._db.execute(f"DELETE FROM runs WHERE {old}", (stamp(moment),))

    def counts_by_agent(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT agent, count(*) FROM runs GROUP BY agent"))

    def counts_by_status(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT status, count(*) FROM runs GROUP BY 1"))

    def steps(self, run_id: int, since: int = 0) -> list[Step]:
        rows = self._db.execute("SELECT doc FROM steps WHERE run = ? AND number > ? ORDER BY number", (run_id, since))
        return [Step.model_validate_json(doc) for (doc,) in rows]

    def save_step(self, run_id: int, step: Step) -> None:
        if not step.number:
            query = "SELECT coalesce(max(number), 0) + 1 FROM steps WHERE run = ?"
            step.number = self._db.execute(query, (run_id,)).fetchone()[0]
        self._db.execute("REPLACE INTO steps VALUES (?, ?, ?)", (run_id, step.number, step.model_dump_json()))

    # The two flags are columns, so that another process can set one while the run is saving itself.

    def set_stop(self, run_id: int, wanted: bool) -> None:
        self._db.execute("UPDATE runs SET stop = ? WHERE id = ?", (wanted, run_id))

    def stop_wanted(self, run_id: int) -> bool:
        return bool(self._db.execute("SELECT stop FROM runs WHERE id = ?", (run_id,)).fetchone()[0])

    def set_unreported(self, run_id: int, unreported: bool) -> None:
        self._db.execute("UPDATE runs SET untold = ? WHERE id = ?", (unreported, run_id))

    def unreported(self) -> list[Run]:
        """Returns the runs whose chat has not been told how they ended."""
        return [self._run(doc) for (doc,) in self._db.execute("SELECT doc FROM runs WHERE untold = 1")]
