from datetime import UTC, datetime

import pytest

from leadline.kernel.acceptance.goals import is_question
from leadline.kernel.runs import report
from leadline.kernel.state.records import Run
from leadline.kernel.state.settings import Budget
from tests.support.kernel import shell, write
from tests.support.model import call
from tests.support.projects import PROJECT, PYTEST

QUESTIONS = [
    "What does adder.py do?",
    "why is the test failing",
    "Explain how the retry logic works",
    "Can you explain the config loader?",
    "ok, and where is it called from",
    "The build is slow. Which step takes longest?",
    "Что делает этот модуль?",
    "Объясни, как работает кэш",
    "这个函数是做什么的？",
    "Wofür ist diese Datei?",
]
TASKS = [
    "Can you fix the bug in adder.py?",
    "Could you add a test?",
    "Any chance you could get mean to handle []?",
    "能帮我修复 mean 吗？",
    "Would you mind renaming foo to bar?",
    "How about adding a flag?",
    "Why does it crash? Fix it.",
    "Find out why it crashes and fix it",
    "Summarise the README into a file",
    "Можешь исправить баг?",
    "Kannst du den Fehler beheben?",
    "delete the cache",
    "Do the release",
    "Add this:\n```\nwhat?\n```",
]


@pytest.mark.parametrize("goal", QUESTIONS + TASKS)
def test_a_question_is_told_from_a_task(goal):
    now = datetime.now(UTC)
    run = Run(goal=goal, agent="main", workspace="/w", source="/w", created_at=now, updated_at=now, budget=Budget())
    assert is_question(run) is (goal in QUESTIONS)


def test_a_question_is_answered_with_no_warning_and_leaves_no_hypothesis(rig):
    rig.put(PROJECT)
    looks = call("read", path="pkg/text.py"), shell(PYTEST)
    run = rig.run(*looks, "It upper-cases a word. The tests pass.", goal="What does shout do?", checks=())
    assert (run.status, run.checks, run.hypothesis, "❔" in report.result(run)) == ("answered", [], None, False)


def test_a_question_that_changes_a_file_or_reports_work_is_not_merely_answered(rig):
    changed = rig.run(write("x.txt", "x"), "It is there now.", goal="Is there an x.txt?", checks=())
    assert (changed.status, changed.hypothesis) == ("unverified", "run-1")
    assert rig.run("Done.", goal="Mind tidying the readme?", checks=()).status == "unverified"
    assert rig.run(*["I created report.md."] * 3, goal="What is in here?", checks=()).status == "failed"
