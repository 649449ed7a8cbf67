import json

import pytest
from jsonschema import Draft202012Validator

from leadline.kernel.context.setup.init import SCRIPTS, with_scripts
from tests.support.context import fact

START, END = "<!-- barry-cache:start -->", "<!-- barry-cache:end -->"
ADAPTERS = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursor/rules/barry-cache.mdc"]


def test_a_dry_run_lists_what_a_real_run_writes_and_a_second_run_changes_nothing(project):
    planned = project.json("init", dry_run=True)
    assert [path.name for path in project.path.iterdir()] == [".git"]
    assert project.json("init", yes=True) == planned | {"dryRun": False}
    assert all("leadline context resume" in project.read(name) for name in ADAPTERS)
    assert project.json("init")["changed"] is False
    for schema in (project.path / "docs/context/schema").iterdir():
        Draft202012Validator.check_schema(json.loads(schema.read_text()))


@pytest.mark.parametrize(
    ("agents", "expected"), [("claude", ["AGENTS.md", "CLAUDE.md"]), ("llms", ["llms.txt"]), ("none", [])]
)
def test_only_the_chosen_adapters_are_written(project, agents, expected):
    assert [
        name for name in project.json("init", agent=agents)["written"] if name in [*ADAPTERS, "llms.txt"]
    ] == expected
    assert "alone" in project.error("init", agents="all,claude")


def test_a_block_of_barrys_is_taken_over_in_place_and_kept_in_a_backup(project):
    before = f"Mine.\r\n{START}\r\nRun barry-cache resume.\r\n{END}\r\nAlso mine.\r\n"
    (project.path / "AGENTS.md").write_bytes(before.encode())
    project.write({".gitignore": f"dist\n{START}\n.context-state/\nmine/\n{END}\n"})
    project.json("init")
    after = project.read("AGENTS.md")
    assert after.startswith(f"Mine.\r\n{START}\r\n") and after.endswith(f"{END}\r\nAlso mine.\r\n")
    assert "barry-cache resume" not in after and after.count("\n") == after.count("\r\n")
    assert [file.read_bytes().decode() for file in project.path.glob(".context-state/backups/*/AGENTS.md")] == [before]
    assert (
        project.read(".gitignore") == f"dist\n{START}\n.context-state/\nmine/\n.context-cache/\n.barry-cache/\n{END}\n"
    )


def test_no_edit_of_the_users_is_overwritten(project):
    project.write({"GEMINI.md": f"{START}\nA stray marker, then my notes.\n"})
    project.json("init")
    edited = dict.fromkeys(("docs/context/LOG.md", "llms.txt"), "mine\n")
    edited["CLAUDE.md"] = project.read("CLAUDE.md").replace("Before you start", "First of all")
    project.write(edited)
    assert "CLAUDE.md" in project.json("init")["warnings"][0]
    assert {name: project.read(name) for name in edited} == edited
    assert "my notes" in project.read("GEMINI.md")


def test_links_stay_links_and_one_that_leads_out_is_left_alone(project, tmp_path):
    project.write({"AGENTS.md": "Mine."})
    (tmp_path / "other.md").write_text("Theirs.")
    (project.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (project.path / "GEMINI.md").symlink_to(tmp_path / "other.md")
    project.json("init")
    assert (project.path / "CLAUDE.md").is_symlink() and project.read("AGENTS.md").startswith(f"Mine.\n\n{START}\n")
    assert (tmp_path / "other.md").read_text() == "Theirs."


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"name":"é","scripts":{"barry":"mine"}}',
        '{\n\t"x": {"scripts": {}},\n\t"scripts": {},\n\t"files": ["a", "b"]\n}\n',
        '\ufeff{\r\n    "n": 1.50\r\n}',
    ],
)
def test_scripts_are_added_to_package_json_and_nothing_else_moves(text):
    before, after = json.loads(text.lstrip("\ufeff")), with_scripts(text)
    assert json.loads(after.lstrip("\ufeff")) == before | {"scripts": SCRIPTS | before.get("scripts", {})}
    remaining = iter(after)
    assert all(character in remaining for character in text)


def test_the_package_manager_is_named_and_a_broken_package_is_skipped(project):
    project.write({"package.json": "{}", "yarn.lock": ""})
    assert project.json("init")["packageManager"] == {"name": "yarn", "installCommand": "yarn install"}
    project.write({"package.json": "{oops"})
    assert "package.json" in project.json("init")["skipped"]


@pytest.mark.parametrize(
    ("package", "command"),
    [
        ('{"packageManager": "pnpm@9.0.0"}', "pnpm run barry --"),
        ("{}", "npm run barry --"),
        ('{"scripts": {"barry": "barry-cache"}}', "leadline context"),
    ],
)
def test_the_instructions_call_the_packages_script_if_it_runs_leadline(project, package, command):
    project.write({"package.json": package})
    project.json("init")
    assert f"`{command} resume --task" in project.read("AGENTS.md")
    assert project.json("init")["changed"] is False


def test_the_next_step_is_named(project):
    assert project.run("init").out.endswith("Next: `leadline context draft` drafts facts from the code and docs.\n")
    assert "leadline context draft" in project.run("resume", task="anything").out
    project.add("auth", fact("A1", "a | b | c"))
    assert "Next: `leadline context validate`" in project.run("init").out
    assert "leadline context draft" not in project.run("resume", task="anything").out
