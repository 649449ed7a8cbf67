"""Runs a scan's two passes over the cores: a survey of all conversations, and then the judging of each reply once."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from leadline.auditor.checks.base import Environment
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.judge_reply import judge_reply
from leadline.auditor.claims.turn import Turn
from leadline.auditor.scan.past import PastConversation
from leadline.auditor.scan.replay import Replay
from leadline.auditor.scan.survey import OtherWork, survey
from leadline.auditor.scan.tally import ScanTally
from leadline.bridges.base.workers import CONTEXT, spread
from leadline.bridges.foreign_database import close_databases

Advance = Callable[[str, int, int], object]
"""Is told the stage, how much of it is done, and how much there is."""
Task = tuple[PastConversation, list[int]]
_WORTH_A_SURVEYOR, _WORTH_A_JUDGE = 20, 50


def judge_history(
    conversations: Sequence[PastConversation],
    environment: Environment,
    effects: Mapping[str, Effects],
    since: datetime | None,
    workers: int,
    advance: Advance,
) -> tuple[ScanTally, list[PastConversation]]:
    """Returns what was found, and the conversations that had a reply of their own in the period."""
    # A reply that was copied belongs to the conversation that began first.
    ordered = sorted(conversations, key=lambda one: (bool(one.name), one.began or datetime.max.replace(tzinfo=UTC)))
    tally, seen, tasks = ScanTally(), set[int](), list[Task]()
    delegates, other_work = (
        dict[tuple[str, str], PastConversation](),
        defaultdict[tuple[str, str], OtherWork](OtherWork),
    )
    close_databases()
    surveyors = min(workers, len(ordered) // _WORTH_A_SURVEYOR)
    surveys = spread(partial(survey, effects, since), ordered, surveyors, tick=tuple)
    for done, (found, conversation) in enumerate(zip(surveys, ordered, strict=True), 1):
        if own := [key for key in dict.fromkeys(found.keys) if key not in seen]:
            seen.update(own)
            tasks.append((conversation, own))
        if found.problem:
            tally.problems.setdefault(str(conversation.path), found.problem)
        if conversation.name and found.is_whole:
            delegates.setdefault((conversation.host, conversation.name), conversation)
        other_work[conversation.host, conversation.agent].add(found.work)
        advance("Reading", done, len(ordered))
    for work in other_work.values():
        work.sort()
    close_databases()
    judged, judges = CONTEXT.Value("q", 0), min(workers, len(seen) // _WORTH_A_JUDGE)

    def show() -> None:
        advance("Judging", judged.value, len(seen))

    replay = Replay(
        environment, effects, delegates, dict(other_work), partial(_count, judged, None if judges > 1 else show)
    )
    if judges > 1:
        _load_readers(environment)
    for part in spread(replay, _shares(tasks, judges, len(seen)), judges, show):
        tally.add(part)
    close_databases()
    tally.sort()
    return tally, [conversation for conversation, _ in tasks]


def _count(judged: Any, show: Callable[[], None] | None) -> None:
    with judged.get_lock():
        judged.value += 1
    if show:
        show()


def _load_readers(environment: Environment) -> None:
    """Loads the readers before the workers are forked, so that all share one copy."""
    judge_reply(Turn(final_message="I sent it, and all tests pass.", prompt="Send it."), environment)
    gc.freeze()


def _shares(tasks: list[Task], workers: int, total: int) -> Iterator[Task]:
    """Yields the largest first. A chat that would keep one worker busy for long is shared, and each reads all of it."""
    for conversation, keys in sorted(tasks, key=lambda task: -len(task[1])):
        parts = workers if workers > 1 and len(keys) > max(_WORTH_A_JUDGE, total // (2 * workers)) else 1
        yield from ((conversation, keys[part::parts]) for part in range(parts))
