import json
import subprocess
import sys

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.records import Lesson, Note
from leadline.kernel.experience.store.store import ExperienceStore, agents_in
from tests.support.experience import GOAL, everything_in, failure, recovery, story, teach
from tests.support.repos import Repo

OPEN = (
    "from leadline.plugin.app.experience_access import experience_of\n"
    "from leadline.plugin.hosts.installed import open_app\n"
    "experience = experience_of(open_app())\n"
)


def test_reading_an_empty_store_creates_nothing(experience):
    assert (experience.lessons(), experience.history(), experience.graph().nodes) == ([], [], [])
    assert experience.profile().compass
    assert not experience.store.root.exists()


def test_processes_that_write_at_once_lose_nothing(experience):
    code = OPEN + "import sys\nfor n in range(4): experience.note(f'{sys.argv[1]} {n}', 'test')"
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(experience.notes()) == len(experience.history()) == 12


def test_a_step_that_was_killed_halfway_is_undone_by_the_next(experience):
    experience.note("first", "test")
    die = (
        "import os\nwith experience.store.locked(), experience.store.writing():\n"
        "    (experience.store.folder / 'notes.json').write_text('{}')\n"
        "    (experience.store.root / '.git/index.lock').touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", OPEN + die], check=False).returncode == 9
    experience.note("second", "test")
    assert [note.text for note in experience.notes()] == ["second", "first"]


@pytest.mark.parametrize("damage", ["{ cut", "", "[]", '{"lessons": {"1": {"id": "L-1"}}}', '{"lessons": {"x": 1}}'])
def test_a_damaged_file_is_named_kept_and_can_be_restored(experience, damage):
    teach(experience, recovery(), failure("Rotate the nginx certificates"))
    good, path = experience.history()[0].id, experience.store.folder / "lessons.json"
    path.write_text(damage)
    with pytest.raises(LeadlineError, match=r"lessons\.json"):
        teach(experience, recovery("Upgrade Postgres"))
    assert path.read_text() == damage
    assert "nginx" in experience.recall.recall("rotate nginx certificates", 400).text
    experience.restore(good)
    assert len(experience.lessons()) == 1
    assert experience.history()[1].subject == "Keep changes that were made by hand"


def test_a_file_saved_with_a_mark_and_crlf_reads_like_a_clean_one(experience):
    experience.note("tabs", "test")
    path = experience.store.folder / "notes.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b"tabs", b"spaces"))
    experience.note("more", "test")
    assert [note.text for note in experience.notes()] == ["more", "spaces"]


def test_fields_with_plain_names_are_stored_under_their_inherited_keys(experience):
    teach(experience, recovery())
    (stored_failure,) = json.loads((experience.store.folder / "shadow.json").read_text())["shadow"].values()
    (stored_lesson,) = json.loads((experience.store.folder / "lessons.json").read_text())["lessons"].values()
    assert stored_failure["dreamt"] is False
    assert stored_lesson["shadow"] == experience.lessons()[0].failure_ids == [stored_failure["id"]]


def test_a_store_from_a_newer_version_is_left_alone(experience):
    experience.note("one", "test")
    (experience.store.root / "format.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(LeadlineError, match="newer Leadline"):
        experience.note("two", "test")


def test_the_callers_git_environment_does_not_reach_the_store(experience, tmp_path, monkeypatch):
    Repo(tmp_path)
    (tmp_path / "config").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
    before = sorted((tmp_path / ".git").rglob("*"))
    experience.note("one", "test")
    assert len(experience.history()) == 1
    assert sorted((tmp_path / ".git").rglob("*")) == before


@pytest.mark.parametrize("name", ["..", "a/b", ".git", "агент", "*"])
def test_any_agents_name_stays_inside_its_own_folder(tmp_path, name):
    store = ExperienceStore(tmp_path / "body", name)
    with store.change() as change:
        change.put(Note(at=change.now, text="x", author="operator", source="test"), "Note")
    assert agents_in(store.root) == [name]
    assert len(store.history.log(store.relative_folder)) == 1


def test_secrets_never_enter_the_files_or_the_history(experience):
    token = "ghp_" + "a1B2" * 9
    goal = f"Always push with {token}. " + "x" * 455 + f" {token}"
    teach(experience, recovery(goal, tried=f"git push {token}", observed=token, steps=[f"use {token}"], stated=goal))
    experience.note(f"the key is {token}", token)
    assert "a1B2" not in everything_in(experience)
    assert "[secret]" in everything_in(experience)


def test_reverting_a_step_undoes_all_of_it_and_keeps_later_ones(experience):
    teach(experience, failure())
    teach(experience, story(steps=["pip install sphinx"]))
    learned = experience.history()[0].id
    experience.note("later", "test")
    undo = experience.revert(learned[:7])
    assert (experience.lessons(), experience.skills(), experience.successes(), experience.profile().light) == ([],) * 4
    assert [entry.goal for entry in experience.failures()] == [GOAL]
    assert not list(experience.store.folder.rglob("SKILL.md"))
    assert len(experience.notes()) == 1
    with pytest.raises(LeadlineError, match="Nothing of step"):
        experience.revert(learned)
    experience.revert(undo.id)
    assert len(experience.lessons()) == len(list(experience.store.folder.rglob("SKILL.md"))) == 1


@pytest.mark.parametrize("way", ["revert", "restore"])
def test_weights_and_counters_go_back_too(experience, way):
    teach(experience, recovery())
    lessons, skills = experience.lessons(), experience.skills()
    teach(experience, story(steps=["pip install sphinx", "make html"], recalled=[lessons[0].id]))
    assert (experience.lessons()[0].wins, experience.skills()[0].state) == (1, "trusted")
    getattr(experience, way)(experience.history()[way == "restore"].id)
    assert (experience.lessons(), experience.skills()) == (lessons, skills)
    assert [path.parent.parent.name for path in experience.store.folder.rglob("SKILL.md")] == ["quarantine"]


def test_restoring_one_agent_leaves_the_others(experience):
    experience.note("one", "test")
    other = ExperienceStore(experience.store.root, "other")
    with other.change() as change:
        change.put(Lesson(at=change.now, goal="g", tried="t", observed="o", fix=["f"], failure_ids=[]))
    experience.note("two", "test")
    experience.restore(experience.history()[1].id)
    assert (len(experience.notes()), len(other.all(Lesson))) == (1, 1)


@pytest.mark.parametrize("name", ["HEAD", "--all", "0" * 40, "abcd", ""])
def test_only_a_real_step_can_be_named(experience, name):
    experience.note("one", "test")
    with pytest.raises(LeadlineError, match="not a step"):
        experience.revert(name)
