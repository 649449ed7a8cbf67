"""Runs many checks at once. Equal ones run once, and one that hangs or raises does not stop the rest."""

import json
import logging
import sys
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from leadline.auditor.checks.base import CheckBatch, Environment
from leadline.auditor.checks.registry import KINDS, is_command
from leadline.auditor.records.evidence import SEALED, Evidence, Origin, Outcome, unverified
from leadline.bridges.base import process
from leadline.bridges.base.deadline import in_background, run_with_deadline
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.secrets import MASK, mask_all, secrets_in

log = logging.getLogger(__name__)

_MOST_WORKERS = {"local": 6, "network": 16, "command": 2}
_TICK_SECONDS = 0.05
_BUSY_SHARE = 0.4
_FEW = 8
URLS_APART_FROM = 500
_USUAL_TIMEOUT_SECONDS = 120
# A check keeps its own time. This much more covers retries and copying, and only then is it given up as hung.
_HUNG_FACTOR, _HUNG_GRACE_SECONDS = 4, 60


@dataclass(frozen=True, slots=True)
class CheckJob:
    evidence: Evidence
    origin: Origin
    pinned: bool = True


def pin(evidence: Evidence, origin: Origin, batch: CheckBatch) -> Evidence:
    if evidence.kind not in KINDS:
        raise LeadlineError(f'"{evidence.kind}" is not a kind of evidence; the kinds are {", ".join(KINDS)}')
    check = KINDS[evidence.kind].check
    pinned: Evidence = check.pin(check.model.model_validate(evidence.to_json(compact=True)), origin, batch)
    return as_plain_evidence(pinned)


def as_plain_evidence(evidence: Evidence) -> Evidence:
    """Converts a check's own subclass to plain `Evidence`, the form that is stored and compared."""
    return Evidence.model_validate(evidence.to_json(compact=True))


def check_all(jobs: Sequence[CheckJob], environment: Environment) -> list[Outcome]:
    outcomes = dict(check_each(jobs, environment))
    return [outcomes[position] for position in range(len(jobs))]


def check_each(jobs: Sequence[CheckJob], environment: Environment) -> Iterator[tuple[int, Outcome]]:
    """Yields each job's position and outcome as it finishes."""
    urls = {number: job for number, job in enumerate(jobs) if job.evidence.kind == "url" and job.pinned}
    if len(urls) < URLS_APART_FROM:
        yield from check_here(dict(enumerate(jobs)), environment)
        return
    # The worker takes longest, so it is started before anything else is done.
    fetching = in_background(lambda: _check_in_url_worker(urls.values(), environment))
    yield from check_here({number: job for number, job in enumerate(jobs) if number not in urls}, environment)
    outcomes = fetching.result()
    yield from zip(urls, outcomes, strict=True) if outcomes else check_here(urls, environment)


def _check_in_url_worker(jobs: Iterable[CheckJob], environment: Environment) -> list[Outcome] | None:
    """Returns the outcomes in the order of the jobs, or None if the worker process failed."""
    pairs = [[job.evidence.to_json(compact=True), job.origin.to_json(compact=True)] for job in jobs]
    request = json.dumps({"settings": environment.urls.to_json(), "batch": pairs}).encode()
    argv = [sys.executable, "-P", "-m", "leadline.auditor.checks.url_worker"]
    try:
        done = process.run(argv, stdin=request, timeout=24 * 3600, limit=1024**3)
        # Only this process knows the configured secrets.
        return [Outcome.model_validate(outcome) for outcome in mask_all(json.loads(done.stdout))]
    except (OSError, ValueError):
        return None


def check_here(jobs: dict[int, CheckJob], environment: Environment) -> Iterator[tuple[int, Outcome]]:
    alike: dict[object, list[int]] = defaultdict(list)
    for number, job in jobs.items():
        alike[job.evidence.model_dump_json(), job.origin, job.pinned].append(number)
    groups = {group[0]: group for group in alike.values()}
    distinct = {first: jobs[first] for first in groups}
    with CheckBatch(environment) as batch:
        if len(distinct) > _FEW:
            run_with_deadline(_HUNG_GRACE_SECONDS, lambda: _prepare(distinct.values(), batch))
        for first, outcome in _Pool(distinct, batch).results():
            yield from ((number, outcome) for number in groups[first])


def _prepare(jobs: Iterable[CheckJob], batch: CheckBatch) -> None:
    by_kind = defaultdict(list)
    for job in jobs:
        if job.pinned and job.evidence.kind in KINDS:
            by_kind[job.evidence.kind].append((job.evidence, job.origin))
    for kind, items in by_kind.items():
        try:
            if prepare := KINDS[kind].check.prepare:
                prepare(items, batch)
        except Exception:
            log.exception("Preparing the %s checks failed, so each is done by itself", kind)


def _run(job: CheckJob, batch: CheckBatch) -> Outcome:
    if SEALED in (job.evidence.model_extra or ()):
        return unverified("it holds a secret that was sealed with another key, as after a restore; send it again")
    try:
        known = job.pinned and job.evidence.kind in KINDS
        evidence = job.evidence if known else pin(job.evidence, job.origin, batch)
        check = KINDS[evidence.kind].check
        outcome = check.run(check.model.model_validate(evidence.to_json(compact=True)), job.origin, batch)
        # A program may repeat the secret that it was given, with nothing around it that gives it away.
        for secret in secrets_in(evidence.value) if is_command(evidence.kind) else ():
            outcome.observed = outcome.observed.replace(secret, MASK)
        return outcome
    except LeadlineError as error:
        return unverified(str(error))
    except ValidationError as error:
        return unverified(explain(error))
    except Exception as error:
        log.exception("A %s check raised", job.evidence.kind)
        return unverified(f"the check itself failed ({type(error).__name__}: {error})")


class _Pool:
    """Runs jobs on daemon threads, since an executor would wait at exit for a check that never returns."""

    def __init__(self, jobs: dict[int, CheckJob], batch: CheckBatch) -> None:
        self._jobs, self._batch = jobs, batch
        self._lanes: dict[str, deque[int]] = defaultdict(deque)
        self._workers: Counter[str] = Counter()
        self._deadlines: dict[int, tuple[float, str]] = {}
        self._done: deque[tuple[int, Outcome]] = deque()
        self._lane_ended = threading.Event()
        for number, job in jobs.items():
            self._lanes[KINDS[job.evidence.kind].cost if job.evidence.kind in KINDS else "local"].append(number)

    def results(self) -> Iterator[tuple[int, Outcome]]:
        self._start_more_workers(is_idle=False)
        try:
            for _ in self._jobs:
                while not self._done:
                    self._wait()
                yield self._done.popleft()
        finally:
            for waiting in self._lanes.values():
                waiting.clear()

    def _wait(self) -> None:
        """Collects results once a tick, since waking for each would take the interpreter from the workers."""
        began, worked = time.monotonic(), time.process_time()
        ticked = not self._lane_ended.wait(_TICK_SECONDS)
        self._lane_ended.clear()
        now = time.monotonic()
        self._start_more_workers(is_idle=ticked and time.process_time() - worked < _BUSY_SHARE * (now - began))
        for number, (deadline, lane) in self._deadlines.copy().items():
            if now > deadline and self._release(number):
                self._start_worker(lane)
                self._done.append((number, unverified("the check hung and was given up")))

    def _start_more_workers(self, *, is_idle: bool) -> None:
        """Starts more threads only while the interpreter is idle, since busy ones would only compete for it."""
        is_taken = False
        for lane, most in _MOST_WORKERS.items():
            waiting, started = len(self._lanes[lane]), self._workers[lane]
            is_few = waiting <= _FEW
            wanted = waiting if is_few else max(started, 1) if is_idle else int(not started and not is_taken)
            for _ in range(min(wanted, waiting, most - started)):
                self._start_worker(lane)
            is_taken |= not is_few

    def _release(self, number: int) -> bool:
        """Returns True to only one of the worker and the watcher, which then reports the outcome."""
        return self._deadlines.pop(number, None) is not None

    def _start_worker(self, lane: str) -> None:
        self._workers[lane] += 1
        threading.Thread(target=self._work, args=(lane,), name=f"check-{lane}", daemon=True).start()

    def _work(self, lane: str) -> None:
        while True:
            try:
                number = self._lanes[lane].popleft()
            except IndexError:
                self._lane_ended.set()
                return
            job = self._jobs[number]
            usual = 0 if lane == "local" else _USUAL_TIMEOUT_SECONDS
            allowed = (job.evidence.timeout_seconds or usual) * _HUNG_FACTOR + _HUNG_GRACE_SECONDS
            self._deadlines[number] = time.monotonic() + allowed, lane
            outcome = _run(job, self._batch)
            if not self._release(number):
                return
            self._done.append((number, outcome))
