"""A check that caught a failure joins later reviews, whether or not the model heeds any hint."""

import pytest

from leadline.plugin.app.experience_access import experience_of
from tests.support.kernel import write
from tests.support.repos import Repo

LINT = {"kind": "command", "value": "! grep -rq TODO pages"}
GOAL = "Write the pricing page"


def page(name, text):
    return write(f"pages/{name}.md", text)


def exists(name):
    return {"kind": "file", "value": f"pages/{name}.md"}


@pytest.fixture
def learned(rig):
    Repo(rig.workspace).commit({"pages/index.md": "Hello"})
    script = page("pricing", "TODO"), "Finished.", page("pricing", "Free"), "Finished."
    assert rig.run(*script, goal=GOAL, checks=[exists("pricing"), LINT]).status == "done"
    (check,) = experience_of(rig.app).checks()
    return check


@pytest.mark.parametrize("goal", ["Write the contact page", "Tell visitors how to reach us"], ids=["words", "files"])
@pytest.mark.parametrize("worktree", [False, True])
def test_the_same_mistake_is_caught_in_a_related_run(rig, learned, goal, worktree):
    script = page("contact", "TODO"), "Finished.", page("contact", "Ring us"), "Finished."
    run = rig.run(*script, goal=goal, checks=[exists("contact")], worktree=worktree)
    assert (run.status, run.retries.failed_reviews, run.checks[-1].learned_as) == ("done", 1, learned.id)
    assert experience_of(rig.app).checks()[0].times == 2


def test_it_stays_out_of_unrelated_runs_and_other_repositories(rig, learned, tmp_path):
    assert len(rig.run(write("out.txt", "hello"), "Finished.", goal="Greet the auditor").checks) == 1
    rig.workspace = Repo(tmp_path / "other").path
    assert rig.run(page("pricing", "TODO"), "Finished.", goal=GOAL, checks=[exists("pricing")]).status == "done"


def test_the_operator_sees_it_and_can_drop_it(rig, learned):
    def careless(name):
        return rig.run(page(name, "TODO"), *["Finished."] * 2, goal=f"Write the {name} page", checks=[exists(name)])

    assert f"{learned.id} command ! grep -rq TODO pages" in rig.say("lessons")
    run = careless("contact")
    assert (run.status, f"forget {learned.id}" in run.reason) == ("unverified", True)
    rig.put({"pages/contact.md": None})
    rig.say(f"forget {learned.id}")
    assert careless("about").status == "done"


def test_one_that_fails_before_the_work_does_not_hold_a_run_back(rig, learned):
    rig.put({"pages/index.md": "TODO"})
    for name, goal in (("contact", "Write the contact page"), ("about", "Say who we are")):
        run = rig.run(page(name, "Fine"), "Finished.", goal=goal, checks=[exists(name)])
        assert (run.status, run.retries.failed_reviews) == ("done", 0)


def test_the_same_task_still_owes_the_check_that_it_failed(rig):
    rig.put({"pages/index.md": "Hello"})
    assert rig.run(page("pricing", "TODO"), *["Finished."] * 3, goal=GOAL, checks=[LINT]).status == "failed"
    run = rig.run(page("pricing", "TODO!"), "Finished.", page("pricing", "Free"), "Finished.", goal=GOAL, checks=())
    assert (run.status, run.retries.failed_reviews) == ("done", 1)


def test_forgetting_the_lesson_leaves_nothing_that_came_of_it(rig, learned):
    experience = experience_of(rig.app)
    experience.forget(experience.lessons()[0].id)
    assert (experience.checks(), experience.successes(), experience.skills()) == ([], [], [])
    rig.run("Finished.", goal=GOAL, checks=())
    assert "Free" not in rig.prompt(0)
