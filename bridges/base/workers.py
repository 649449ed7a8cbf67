"""Spreads work over processes that never outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

from leadline.bridges.base.errors import LeadlineError

Item = TypeVar("Item")
Result = TypeVar("Result")
# A fork shares what is loaded already, such as the reader's weights. It is safe only on Linux.
CONTEXT = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
_QUEUED_EACH, _TICK_SECONDS = 16, 0.2
_work: Callable[[Any], Any]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(item: object) -> Any:
    return _work(item)


def spread(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int, tick: Callable[[], object]
) -> Iterator[Result]:
    """Yields `work` of each item, in order, and calls `tick` while it waits. Each process is sent `work` once."""
    if workers < 2:
        yield from map(work, items)
        return
    others, left = set(multiprocessing.active_children()), iter(items)
    pool = ProcessPoolExecutor(workers, CONTEXT, _start, (work,))
    queued = deque[Future[Result]]()
    try:
        while True:
            running = [future for future in queued if not future.done()]
            queued.extend(pool.submit(_do, item) for item in islice(left, _QUEUED_EACH * workers - len(running)))
            if not queued:
                return
            if queued[0].done():
                yield queued.popleft().result()
            else:
                wait([future for future in queued if not future.done()], _TICK_SECONDS, "FIRST_COMPLETED")
                tick()
    except BrokenProcessPool:
        raise LeadlineError("A worker process was killed, perhaps for lack of memory. Try fewer workers.") from None
    finally:
        for child in set(multiprocessing.active_children()) - others if queued else ():
            child.terminate()
        pool.shutdown(cancel_futures=True)
