"""From a checked outcome to a change in the body. An outcome that nothing checked teaches nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leadline.auditor.ledger.database import Ledger
from leadline.auditor.records.circles import EVERYONE
from leadline.auditor.records.evidence import Verdict
from leadline.kernel.experience.learning import notes, profile, skills
from leadline.kernel.experience.store.episodes import Episode, Episodes
from leadline.kernel.experience.store.likeness import likeness, same
from leadline.kernel.experience.store.quotes import WITHHELD, kept, observation
from leadline.kernel.experience.store.records import Heuristic, Lesson, Light, Section, Shadow, Weighted
from leadline.kernel.experience.store.store import ExperienceStore, StoreChange

GAIN, LOSS_FACTOR, HEAVIEST, RETIRED_BELOW = 0.25, 0.6, 3.0, 0.3
MOST_LIGHT = 500
_GOAL_WIDTH, _STEP_WIDTH, _MOST_STEPS, _STEPS_IN_A_LESSON, _FAILURES_KEPT = 500, 300, 12, 4, 3
# One test command serves many goals, so passing it again is a recovery only if the goal is alike too.
_SAME_TASK = 0.6


@dataclass(frozen=True)
class Failure:
    tried: str
    observed: str
    expected: str = ""


@dataclass(frozen=True)
class Story:
    """What happened in an episode."""

    episode: Episode
    goal: str
    subjects: Sequence[str] = ()
    """What was checked. A verified story works through the Shadow that has one of these, and a like goal."""
    failures: Sequence[Failure] = ()
    """Also those on the way to a verified end."""
    steps: Sequence[str] = ()
    """What the agent did that held: its own calls or words, never a tool's output."""
    fix: Sequence[str] = ()
    """The steps that came after a failure, if they are fewer than all."""
    stated: str = ""
    """The operator's own words, in which a convention may be stated."""
    keys: Sequence[str] = ()
    """Subjects that name the very thing that failed, so that the goal need not be compared."""
    circle: str = ""
    """As in `Record`. What two circles teach is never merged."""
    kept_goal: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kept_goal", kept(self.goal, _GOAL_WIDTH))


def learn(body: ExperienceStore, ledger: Ledger, stories: Sequence[Story]) -> None:
    """One step of the body. A story that is told twice is learned once."""
    with body.step() as step:
        with ledger.read() as tx:
            known = {episode.id for episode in Episodes(tx).get(story.episode.id for story in stories)}
        fresh = [story for story in stories if story.episode.id not in known]
        for story in fresh:
            _absorb(step, story)
        if step.changed:
            profile.ensure_booted(body, step)
    if fresh:
        with ledger.write() as tx:
            Episodes(tx).add(story.episode for story in fresh)


def _absorb(step: StoreChange, story: Story) -> None:
    verdict = story.episode.verdict
    if verdict is not Verdict.UNVERIFIED:
        for failure in story.failures[-_FAILURES_KEPT:]:
            _keep_failure(step, story, failure)
        steps = _kept_steps(story.steps)
        if story.episode.source == "run":
            skills.count_use(step, story.episode, story.kept_goal, steps)
        if verdict is Verdict.VERIFIED:
            _work_through(step, story, steps)
            _keep_path(step, story, steps)
        _weigh(step, story.episode)
    notes.keep_conventions(step, story.stated, story.episode)


def _kept_steps(steps: Sequence[str]) -> list[str]:
    # A step is the agent's own, but it may have copied a page into it.
    return [text for step in steps[-_MOST_STEPS:] if (text := observation(step, _STEP_WIDTH)) != WITHHELD]


def _keep_failure(step: StoreChange, story: Story, failure: Failure) -> None:
    episode, goal, tried = story.episode, story.kept_goal, observation(failure.tried, _STEP_WIDTH)
    observed, expected = observation(failure.observed), observation(failure.expected, 160)
    for entry in step[Shadow]:
        if not entry.worked_through and (entry.tried, entry.circle) == (tried, story.circle) and same(entry.goal, goal):
            if episode.id not in entry.episodes:
                entry.times, entry.at, entry.observed, entry.expected = entry.times + 1, episode.at, observed, expected
                entry.subjects = list(dict.fromkeys([*entry.subjects, *story.subjects, *story.keys]))[-20:]
                entry.cite(episode.id)
                step.put(entry, "Fail again at")
            return
    entry = Shadow(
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
    step.put(entry, "Keep the failure")
    verb = {"run": "I failed at", "refuted": "I was wrong about"}.get(entry.kind, "I reported what was not so in")
    _note_in_self(step, "shadow", f"{verb}: {goal}", episode, entry)


def _note_in_self(step: StoreChange, section: Section, text: str, episode: Episode, entry: Shadow) -> None:
    """The Self has no circles, so it quotes only the operators' own work."""
    if entry.circle in ("", EVERYONE):
        profile.learn_line(step, section, text, episode.id, entry.id)


def _is_recovered(entry: Shadow, story: Story) -> bool:
    if entry.worked_through or entry.circle != story.circle:
        return False
    if story.episode.id in entry.episodes or not set(entry.subjects).isdisjoint(story.keys):
        return True
    return not set(entry.subjects).isdisjoint(story.subjects) and likeness(entry.goal, story.kept_goal) >= _SAME_TASK


def _work_through(step: StoreChange, story: Story, steps: list[str]) -> None:
    episode = story.episode
    if not (recovered := [entry for entry in step[Shadow] if _is_recovered(entry, story)]):
        return
    for entry in recovered:
        entry.worked_through = episode.id
        step.put(entry)
        _note_in_self(step, "light", f"I recovered, and it verified: {entry.goal}", episode, entry)
    last, fix = recovered[-1], (_kept_steps(story.fix) or steps)[-_STEPS_IN_A_LESSON:]
    if not fix:
        step.summary.append(f"Work through {last.id}: {last.goal}")
        return
    alike = (known for known in step[Lesson] if (known.fix, known.circle) == (fix, story.circle))
    lesson = next((known for known in alike if same(known.goal, last.goal)), None)
    lesson = lesson or Lesson(
        at=episode.at, goal=last.goal, tried=last.tried, observed=last.observed, fix=fix, shadow=[], circle=story.circle
    )
    lesson.shadow = [*lesson.shadow, *(entry.id for entry in recovered)][-20:]
    lesson.cite(episode.id)
    step.put(lesson, "Learn")
    step.summary.insert(0, step.summary.pop())
    if episode.source == "run":
        skills.pin(step, lesson, episode, steps)


def _keep_path(step: StoreChange, story: Story, steps: list[str]) -> None:
    if not steps or story.episode.source == "claim":
        return
    shelf, episode = step[Light], story.episode
    path = next((known for known in shelf if known.circle == story.circle and same(known.goal, story.kept_goal)), None)
    if path and episode.id not in path.episodes:
        path.steps, path.times, path.at = steps, path.times + 1, episode.at
    path = path or Light(at=episode.at, goal=story.kept_goal, steps=steps, circle=story.circle)
    path.cite(episode.id)
    step.put(path, "Keep the path")
    for oldest in sorted(shelf, key=lambda known: known.at)[:-MOST_LIGHT]:
        shelf.remove(oldest.id)


def _weigh(step: StoreChange, episode: Episode) -> None:
    for name in episode.recalled:
        used: Weighted | None = step[Lesson].get(name) or step[Heuristic].get(name)
        if not used or used.retired:
            continue
        if episode.verdict is Verdict.VERIFIED:
            used.wins, used.weight = used.wins + 1, min(HEAVIEST, used.weight + GAIN)
            step.put(used, "Strengthen")
        else:
            used.losses, used.weight = used.losses + 1, round(used.weight * LOSS_FACTOR, 3)
            used.retired = used.weight < RETIRED_BELOW
            step.put(used, "Retire" if used.retired else "Weaken")
            if used.retired:
                skills.retire_with(step, used.id)
