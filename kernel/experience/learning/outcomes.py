"""Turns checked outcomes into failures, successes and lessons in the store. An unchecked outcome teaches nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from leadline.auditor.ledger.database import Ledger
from leadline.auditor.records.circles import EVERYONE
from leadline.auditor.records.evidence import Verdict
from leadline.kernel.experience.learning import checks, notes, profile, skills
from leadline.kernel.experience.learning.lessons import store_lesson
from leadline.kernel.experience.learning.pruning import prune_failures
from leadline.kernel.experience.records import (
    Failure,
    Heuristic,
    LearnedCheck,
    Lesson,
    ProfileSection,
    Success,
    Weighted,
)
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.experience.store.likeness import is_same, likeness
from leadline.kernel.experience.store.quotes import WITHHELD, masked_line, safe_excerpt
from leadline.kernel.experience.store.store import ExperienceStore, StoreChange

GAIN, LOSS_FACTOR, HEAVIEST, RETIRED_BELOW = 0.25, 0.6, 3.0, 0.3
MOST_SUCCESSES = 500
_GOAL_WIDTH, _STEP_WIDTH, _MOST_STEPS, _STEPS_IN_A_LESSON, _FAILURES_KEPT = 500, 300, 12, 4, 3
# One test command serves many goals, so passing it again is a recovery only if the goal is alike too.
_SAME_TASK = 0.6


@dataclass(frozen=True)
class FailedAttempt:
    tried: str
    observed: str
    expected: str = ""


@dataclass(frozen=True)
class Story:
    """What happened in an episode."""

    episode: Episode
    goal: str
    subjects: Sequence[str] = ()
    """What was checked. A verified story resolves the open failures that share a subject and have a like goal."""
    failures: Sequence[FailedAttempt] = ()
    """The attempts that failed, including those on the way to a verified end."""
    steps: Sequence[str] = ()
    """The agent's successful steps: its own calls or words, never a tool's output."""
    fix: Sequence[str] = ()
    """The steps that came after a failure, if those are not all of them."""
    stated: str = ""
    """The operator's own words, in which a convention may be stated."""
    keys: Sequence[str] = ()
    """Subjects that name the very thing that failed, so that the goal need not be compared."""
    circle: str = ""
    """See `ExperienceRecord.circle`. Records from two circles are never merged."""
    checks: Sequence[LearnedCheck] = ()

    @cached_property
    def stored_goal(self) -> str:
        return masked_line(self.goal, _GOAL_WIDTH)


def learn(store: ExperienceStore, ledger: Ledger, stories: Sequence[Story]) -> None:
    """Learns from the stories in one change of the store. An episode that is already known is skipped."""
    with store.change() as change:
        with ledger.read() as tx:
            known = {episode.id for episode in Episodes(tx).get(story.episode.id for story in stories)}
        fresh = [story for story in stories if story.episode.id not in known]
        for story in fresh:
            _learn_story(change, story)
        if change.changed:
            prune_failures(change)
            profile.ensure_profile(store, change)
    if fresh:
        with ledger.write() as tx:
            Episodes(tx).add(story.episode for story in fresh)


def _learn_story(change: StoreChange, story: Story) -> None:
    verdict = story.episode.verdict
    if verdict is not Verdict.UNVERIFIED:
        for attempt in story.failures[-_FAILURES_KEPT:]:
            _store_failure(change, story, attempt)
        steps = _safe_steps(story.steps)
        if story.episode.source == "run":
            skills.count_use(change, story.episode, story.stored_goal, steps)
        if verdict is Verdict.VERIFIED:
            _learn_recovery(change, story, steps)
            _store_success(change, story, steps)
        _update_weights(change, story.episode)
    checks.store_checks(change, story.checks)
    notes.store_conventions(change, story.stated, story.episode)


def _safe_steps(steps: Sequence[str]) -> list[str]:
    # A step is the agent's own, but it may have copied a page into it.
    return [text for step in steps[-_MOST_STEPS:] if (text := safe_excerpt(step, _STEP_WIDTH)) != WITHHELD]


def _store_failure(change: StoreChange, story: Story, attempt: FailedAttempt) -> None:
    episode, goal, tried = story.episode, story.stored_goal, safe_excerpt(attempt.tried, _STEP_WIDTH)
    observed, expected = safe_excerpt(attempt.observed), safe_excerpt(attempt.expected, 160)
    for entry in change[Failure]:
        is_repeat = (entry.tried, entry.circle) == (tried, story.circle) and is_same(entry.goal, goal)
        if is_repeat and not entry.worked_through:
            if episode.id not in entry.episodes:
                entry.times, entry.at, entry.observed, entry.expected = entry.times + 1, episode.at, observed, expected
                entry.subjects = list(dict.fromkeys([*entry.subjects, *story.subjects, *story.keys]))[-20:]
                entry.cite(episode.id)
                change.put(entry, "Fail again at")
            return
    entry = Failure(
        at=episode.at,
        episodes=[episode.id],
        kind=episode.source,
        circle=story.circle,
        goal=goal,
        tried=tried,
        expected=expected,
        observed=observed,
        subjects=[*story.subjects, *story.keys],
    )
    change.put(entry, "Keep the failure")
    verb = {"run": "I failed at", "refuted": "I was wrong about"}.get(entry.kind, "I reported what was not so in")
    _add_to_profile(change, "shadow", f"{verb}: {goal}", episode, entry)


def _add_to_profile(change: StoreChange, section: ProfileSection, text: str, episode: Episode, entry: Failure) -> None:
    """Adds a line to the profile. Every circle sees the profile, so it quotes only the operators' own work."""
    if entry.circle in ("", EVERYONE):
        profile.learn_line(change, section, text, episode.id, entry.id)


def _is_recovered(entry: Failure, story: Story) -> bool:
    if entry.worked_through or entry.circle != story.circle:
        return False
    if story.episode.id in entry.episodes or not set(entry.subjects).isdisjoint(story.keys):
        return True
    return not set(entry.subjects).isdisjoint(story.subjects) and likeness(entry.goal, story.stored_goal) >= _SAME_TASK


def _learn_recovery(change: StoreChange, story: Story, steps: list[str]) -> None:
    """Marks the failures that this story recovered from, and makes a lesson of the steps that fixed them."""
    episode = story.episode
    if not (recovered := [entry for entry in change[Failure] if _is_recovered(entry, story)]):
        return
    for entry in recovered:
        entry.worked_through = episode.id
        change.put(entry)
        _add_to_profile(change, "light", f"I recovered, and it verified: {entry.goal}", episode, entry)
    last, fix = recovered[-1], (_safe_steps(story.fix) or steps)[-_STEPS_IN_A_LESSON:]
    if not fix:
        change.summary.append(f"Work through {last.id}: {last.goal}")
        return
    lesson = store_lesson(change, recovered, fix, episode)
    change.summary.insert(0, change.summary.pop())
    if episode.source == "run":
        skills.add_skill(change, lesson, episode, steps)


def _store_success(change: StoreChange, story: Story, steps: list[str]) -> None:
    if not steps or story.episode.source == "claim":
        return
    successes, episode = change[Success], story.episode
    in_circle = (known for known in successes if known.circle == story.circle)
    success = next((known for known in in_circle if is_same(known.goal, story.stored_goal)), None)
    if success and episode.id not in success.episodes:
        success.steps, success.times, success.at = steps, success.times + 1, episode.at
    success = success or Success(at=episode.at, goal=story.stored_goal, steps=steps, circle=story.circle)
    success.cite(episode.id)
    change.put(success, "Keep the path")
    for oldest in sorted(successes, key=lambda known: known.at)[:-MOST_SUCCESSES]:
        successes.remove(oldest.id)


def _update_weights(change: StoreChange, episode: Episode) -> None:
    """Raises or lowers the weight of each lesson and heuristic that was recalled for the episode."""
    for name in episode.recalled:
        used: Weighted | None = change[Lesson].get(name) or change[Heuristic].get(name)
        if not used or used.retired:
            continue
        if episode.verdict is Verdict.VERIFIED:
            used.wins, used.weight = used.wins + 1, min(HEAVIEST, used.weight + GAIN)
            change.put(used, "Strengthen")
        else:
            used.losses, used.weight = used.losses + 1, round(used.weight * LOSS_FACTOR, 3)
            used.retired = used.weight < RETIRED_BELOW
            change.put(used, "Retire" if used.retired else "Weaken")
            if used.retired:
                skills.retire_with(change, used.id)
