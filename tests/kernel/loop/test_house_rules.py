"""AGENTS.md and hand-written skills."""

from pathlib import Path

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.learning import written_skills
from leadline.kernel.workspace.instructions import parse_skill
from leadline.plugin.app.experience_access import experience_of
from tests.support.kernel import shell
from tests.support.model import call
from tests.support.repos import Repo

RELEASE = "---\nname: release\ndescription: How to cut a release of the widget\n---\nTag it with ZEBRA-9.\n"


def test_rules_come_from_the_home_and_from_the_top_of_the_repository_down(rig):
    Repo(rig.workspace).commit({"api/x.txt": "x", "web/AGENTS.md": "WEB-RULE"})
    rig.put({"AGENTS.md": "\ufeffTOP-RULE\r\n", "CLAUDE.md": "SECOND-CHOICE", "api/claude.md": "API-RULE"})
    (rig.app.home / "AGENTS.md").write_text("OWN-RULE")
    rig.workspace /= "api"
    rig.run("Finished.", checks=(), worktree=True)
    found = [rig.prompt(0).find(rule) for rule in ("WEB-RULE", "SECOND-CHOICE", "OWN-RULE", "TOP-RULE", "API-RULE")]
    assert (found[:2], -1 < found[2] < found[3] < found[4]) == ([-1, -1], True)


def test_a_folders_rules_come_once_when_a_file_in_it_is_touched(rig):
    rig.put({"web/AGENTS.md": "WEB-RULE", "web/a.txt": "a"})
    results = rig.results(call("list"), call("read", path="web/a.txt"), call("write", path="web/b.txt", content="b"))
    assert ["WEB-RULE" in text for text in (rig.prompt(0), *results)] == [False, False, True, False]


def test_rules_that_are_cut_or_lead_to_a_private_file_are_reported(rig):
    (rig.workspace / "AGENTS.md").symlink_to(rig.app.home / "config.json")
    assert "private" in rig.run("Finished.", checks=()).remarks[0]
    assert "telegram:7" not in rig.prompt(0)
    rig.put({"AGENTS.override.md": "rule " * 10_000})
    assert "only the first" in rig.run("Finished.", checks=()).remarks[0]


@pytest.mark.parametrize("place", ["work/.agents/skills", "work/.claude/skills", "work/skills", "user", "store"])
def test_a_skill_is_listed_given_whole_when_it_fits_and_its_scripts_can_be_run(rig, tmp_path, place):
    places = {"user": Path.home() / ".agents/skills", "store": rig.app.home / "body/agents/main/skills"}
    folder = places.get(place, tmp_path / place) / "release"
    Repo(folder, init=False).write({"SKILL.md": RELEASE, "tag.sh": "echo tagged"})
    looks = call("read", path=str(folder / "SKILL.md")), shell(f"sh {folder}/tag.sh")
    assert [text.split("\n")[0] for text in rig.results(*looks, goal="Count the invoices")] == ["---", "tagged"]
    assert ("release: How to cut" in rig.prompt(0), "ZEBRA-9" in rig.prompt(0)) == (True, False)
    rig.run("Finished.", goal="cut a release of the widget", checks=())
    assert "ZEBRA-9" in rig.prompt(0)


def test_a_linked_skill_opens_no_private_folder(rig):
    (rig.app.home / "SKILL.md").write_text(RELEASE)
    (rig.workspace / "skills").mkdir()
    (rig.workspace / "skills/release").symlink_to(rig.app.home)
    assert "private" in rig.results(call("read", path="skills/release/config.json"))[0]


@pytest.mark.parametrize(
    "text",
    [
        "---\nname: pdf\ndescription: Use when: a PDF is named\n---\nBody",
        '---\nName: "pdf"\ndescription: >-\n  Use when:\n  a PDF is named\nlicense: MIT\n---\n\nBody',
        "# Use when:\na PDF is named",
    ],
)
def test_a_skills_header_is_read_as_people_write_it(text):
    skill = parse_skill(Path("/skills/pdf/SKILL.md"), text)
    assert (skill.name, skill.description) == ("pdf", "Use when: a PDF is named")


def test_a_skill_is_added_to_the_store_unless_it_is_none_or_holds_a_secret(rig, tmp_path):
    experience, private = experience_of(rig.app), rig.app.auditor.environment.private
    (skill := Repo(tmp_path / "release", init=False)).write({"SKILL.md": RELEASE, "bin/tag.sh": "true"})
    assert written_skills.add(experience.store, skill.path / "SKILL.md", private) == "release"
    assert (experience.history()[0].subject, "release" in rig.say("lessons")) == ("Add the skill release", True)
    skill.write({"bin/tag.sh": f"GITHUB_TOKEN=ghp_{'a1B2' * 9}"})
    for folder, cause in ((skill.path, "secret"), (tmp_path, "not a skill")):
        with pytest.raises(LeadlineError, match=cause):
            written_skills.add(experience.store, folder, private)
