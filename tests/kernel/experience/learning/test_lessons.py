from dataclasses import replace
from datetime import timedelta

from leadline.kernel.experience.learning import pruning
from leadline.kernel.experience.learning.summaries import summarise_failures
from tests.support.experience import failure, recovery, teach


def missing_folder(name):
    tried = f'shell {{"command": "printf x > reports/{name}.csv"}}'
    observed = f"bash: reports/{name}.csv: No such file or directory"
    return recovery(f"Export the {name} figures", tried=tried, observed=observed, steps=["mkdir -p reports", tried])


def test_like_recoveries_make_one_lesson_that_each_of_their_goals_recalls(experience):
    teach(experience, *map(missing_folder, ("churn", "revenue", "signup")))
    (lesson,) = experience.lessons()
    assert (lesson.times, len(lesson.episodes), len(lesson.failure_ids)) == (3, 3, 3)
    assert [name for name in experience.recall.recall("Export churn again", 400).ids if name[0] in "LP"] == [lesson.id]


def test_lessons_with_another_failure_or_another_fix_stay_apart(experience):
    other_fix = replace(missing_folder("signup"), steps=["ln -s /srv/exports reports"])
    teach(experience, missing_folder("churn"), other_fix, recovery())
    assert len(experience.lessons()) == 3


def test_old_failures_go_and_their_lessons_stay(experience):
    teach(experience, failure("Sign the installer"), recovery())
    later = experience.store.clock() + pruning.KEPT_FOR + timedelta(days=1)
    experience.store.clock = lambda: later
    summarise_failures(experience.store)
    assert (experience.failures(worked_through=True), len(experience.lessons())) == ([], 1)
    assert [line for line in experience.profile().shadow if line.source == "episode"] == []


def test_only_the_newest_failures_are_kept(experience, monkeypatch):
    monkeypatch.setattr(pruning, "MOST_FAILURES", 2)
    teach(experience, *(failure(f"Paint the {part}") for part in ("door", "wall", "roof")))
    assert [entry.goal for entry in experience.failures()] == ["Paint the roof", "Paint the wall"]
