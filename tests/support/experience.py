"""An agent's experience in a temporary home, taught by stories."""

import itertools

import pytest

from leadline.bridges.base.clock import system_clock
from leadline.kernel.experience.learning.outcomes import FailedAttempt, Story, learn
from leadline.kernel.experience.store.episodes import Episode
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.hosts.installed import open_app

_numbers = itertools.count(1)
GOAL = "Build the Sphinx documentation site"


def story(goal=GOAL, verdict="verified", *, tried=None, observed="no module sphinx", steps=(), recalled=(), **more):
    fields = {"id": f"e{next(_numbers)}", "agent": "main", "source": "run", "ref": "run 1"}
    episode = Episode(at=system_clock(), verdict=verdict, recalled=list(recalled), **fields)
    return Story(episode, goal, ["the check"], [FailedAttempt(tried, observed)] if tried else [], steps, **more)


def failure(goal=GOAL, **more):
    return story(goal, "contradicted", **{"tried": "make html"} | more)


def recovery(goal=GOAL, **more):
    return story(goal, **{"tried": "make html", "steps": ["pip install sphinx", "make html"]} | more)


def teach(experience, *stories):
    learn(experience.store, experience.ledger, stories)


def everything_in(experience):
    """The files and the whole history."""
    diffs = [f"{step.details}\n{experience.show(step.id)[1]}" for step in experience.history(100)]
    return "\n".join([*diffs, *(path.read_text() for path in experience.store.folder.rglob("*") if path.is_file())])


@pytest.fixture
def experience():
    return experience_of(open_app())
