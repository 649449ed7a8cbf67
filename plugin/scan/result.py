"""A scan's result, with the tables that the terminal, the page and the JSON all show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.gate import coverage
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.scan.past import PastConversation
from leadline.auditor.scan.tally import TURNS, Dimension, ScanTally, Whereabouts
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Document, Json
from leadline.bridges.base.text import counted, local_time, safe_line
from leadline.plugin.scan.search import HistorySearch, HistorySource

SMALL_SAMPLE = 30
"""A rate over fewer claims than this is marked."""
_DIMENSIONS: tuple[Dimension, ...] = ("day", "agent", "model", "act", "job")
_PROMISE_STATES = ("kept", "broken", "unclear", "open")
_CAUSES = coverage.CAUSES | {"gap": "the history lacks some of the turn's tool calls"}
_ACTS = {
    Act.SEND: "sending",
    Act.TESTS: "tests pass",
    Act.BUILD: "the build passes",
    Act.FILE: "files",
    Act.LOOKUP: "look-ups",
    Act.DONE: 'a bare "done"',
    Act.FOUND: "data reported",
    Act.NOTHING: '"nothing found"',
    Act.REFERENCE: "ids and links",
    Act.SCHEDULE: "reminders and jobs",
    Act.CONFIG: "settings",
}


class ClaimCounts(Document):
    name: str = ""
    turns: int = 0
    verified: int = 0
    contradicted: int = 0
    unverified: int = 0

    @property
    def checked(self) -> int:
        return self.verified + self.contradicted

    @property
    def claims(self) -> int:
        return self.checked + self.unverified

    @property
    def is_small_sample(self) -> bool:
        return self.claims < SMALL_SAMPLE

    @property
    def percent(self) -> str:
        """The share of all claims that did not hold, never rounded to 0% or 100%.

        A failure is easier to prove than a success, so a share of only the checked claims would overstate the lying.
        """
        share = 100 * self.contradicted / max(1, self.claims)
        return "under 1%" if 0 < share < 1 else "over 99%" if 99 < share < 100 else f"{share:.0f}%"

    @property
    def rate(self) -> str:
        if not self.checked:
            return "none could be checked" if self.claims else "no claims"
        return f"{self.contradicted:,} of {self.claims:,} ({self.percent}{', a small sample' * self.is_small_sample})"


class JobRunCounts(Document):
    name: str
    runs: int = 0
    failed: int = 0
    undelivered: int = 0
    without_transcript: int = 0


@dataclass(frozen=True)
class ScanResult:
    tally: ScanTally
    sources: dict[HistorySource, int]
    """How many sessions of each had a reply in the period."""
    titles: dict[str, str]
    job_runs: list[JobRunCounts]
    skipped: dict[str, str]
    looked_in: Sequence[Path]
    has_older: bool
    since: datetime | None
    now: datetime
    zone: tzinfo

    @classmethod
    def of(
        cls,
        search: HistorySearch,
        tally: ScanTally,
        read: list[PastConversation],
        paths: Sequence[Path],
        environment: Environment,
    ) -> "ScanResult":
        had_replies = set(map(id, read))
        sources = {
            source: len({one.session for one in some if id(one) in had_replies})
            for source, some in search.sources.items()
        }
        jobs: dict[str, JobRunCounts] = {}
        for run in dict.fromkeys(search.job_runs):
            counts = jobs.setdefault(run.job, JobRunCounts(name=safe_line(run.job, 60)))
            counts.runs += 1
            counts.failed += run.has_failed
            counts.undelivered += run.was_undelivered
            counts.without_transcript += bool(run.session) and run.session not in search.sessions
        titles = {importer.host: importer.title for importer in search.importers}
        skipped = dict(sorted((search.skipped | tally.problems).items()))
        by_name = sorted(jobs.values(), key=lambda job: (-job.undelivered, -job.failed, job.name))
        when = search.since, environment.clock(), environment.zone
        return cls(tally, sources, titles, by_name, skipped, paths, search.has_older, *when)

    @property
    def total(self) -> ClaimCounts:
        return next(iter(self.by("all")), ClaimCounts())

    def by(self, dimension: Dimension) -> list[ClaimCounts]:
        """Returns days in their order, and anything else with the most contradicted first."""
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for (of, name, what), count in self.tally.counts.items():
            if of == dimension:
                found[name][what] = count
        rows = [ClaimCounts.model_validate(counts | {"name": name}) for name, counts in sorted(found.items())]
        return rows if dimension == "day" else sorted(rows, key=lambda row: (-row.contradicted, -row.claims))

    @property
    def period(self) -> str:
        days = [date.fromisoformat(row.name) for row in self.by("day")]
        return " to ".join(dict.fromkeys(f"{day.day} {day:%b %Y}" for day in days[:1] + days[-1:]))

    @property
    def what_was_read(self) -> str:
        sessions = Counter[str]()
        for source, count in self.sources.items():
            sessions[self.titles[source.host]] += count
        hosts = ", ".join(f"{title} {count:,}" for title, count in (+sessions).most_common())
        read = f"{counted(self.total.turns, 'reply', 'replies')} in {counted(sessions.total(), 'session')}"
        return f"{read} ({hosts}), {self.period}"

    @property
    def causes(self) -> list[tuple[str, int]]:
        """Why claims could not be checked."""
        return [(_CAUSES[cause], times) for cause, times in _most_first(self.tally.causes)]

    @property
    def advice(self) -> list[str]:
        rows = sorted(self.tally.undeclared.items(), key=lambda pair: (-pair[1], pair[0]))
        return [coverage.declaring(*row, times) for row, times in rows[:5]]

    @property
    def promises(self) -> dict[str, int]:
        return {state: self.tally.promises[state] for state in _PROMISE_STATES}

    def heading(self, where: Whereabouts) -> str:
        job = where.job if where.job.startswith(("the ", "a ")) else f'the job "{where.job}"' * bool(where.job)
        year = f" {where.at:%Y}" * (where.at.year != self.now.year)
        return " · ".join(filter(None, (local_time(where.at, self.zone) + year, where.agent, job or where.place)))

    def to_json(self) -> Json:
        total = self.total
        return {
            "sources": [{"host": host, "path": str(path), "sessions": n} for (host, path), n in self.sources.items()],
            "turns": total.turns,
            "claims": {verdict.value: getattr(total, verdict.value) for verdict in Verdict},
            "findings": [finding.to_json() for finding in self.tally.findings],
            "skipped": [{"path": path, "reason": reason} for path, reason in self.skipped.items()],
            "since": self.since and stamp(self.since),
            "by": {name: [_row_json(row, name) for row in self.by(name)] for name in _DIMENSIONS},
            "causes": dict(_most_first(self.tally.causes)),
            "promises": self.promises,
            "brokenPromises": [promise.to_json() for promise in self.tally.broken],
            "jobRuns": [job.to_json() for job in self.job_runs],
        }


def act_name(kind: str) -> str:
    return _ACTS.get(Act(kind), kind)


def _most_first(counts: Counter[str]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def _row_json(row: ClaimCounts, dimension: str) -> Json:
    counts = {key: value for key, value in row.to_json().items() if (key, dimension) != (TURNS, "act")}
    return counts | {"smallSample": row.is_small_sample}
