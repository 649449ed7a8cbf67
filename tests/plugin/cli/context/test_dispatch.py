import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from leadline.plugin.cli.context.commands import COMMANDS


def test_an_error_exits_1_on_stderr_or_as_json(shop):
    said = shop.run("resume")
    assert (said.code, said.out) == (1, "") and "needs --task" in said.err
    assert list(shop.json("finalize", summary="s", status="done", code=1)) == ["ok", "error", "usage", "options"]
    assert shop.json("adr burn", code=1)["options"] == ["adr new", "adr list"]
    assert "needs a value" in shop.error("resume", "--task", "--budget", "5")


@pytest.mark.parametrize("budget", ["0", "-5", "1.5", "lots", "9" * 5000], ids=lambda text: text[:5])
def test_a_budget_is_a_positive_whole_number(shop, budget):
    assert "--budget" in shop.error("resume", task="x", budget=budget)


def test_unknown_flags_are_ignored_with_a_warning(shop):
    said = shop.run("resume", "--colour", "red", "-x", "--task=inactivity", "--quiet")
    assert said.code == 0 and "A1" in said.out and "--colour" in said.err


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_command_has_help_and_is_in_the_manual(project, command):
    assert command.usage in project.run(command.name, "--help").out
    manual = (Path(__file__).parents[4] / "docs/guides/context.md").read_text()
    assert f"`{command.name}" in manual
    assert set(command.placeholders) <= set(re.findall(r"--([a-z-]+)", manual))


def test_resume_needs_no_home_and_no_heavy_library(shop):
    script = (
        "import sys; from leadline.plugin.cli.context.dispatch import dispatch;"
        "dispatch(['resume', '--task', 'inactivity']); print({'pydantic', 'rich', 'httpx'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=shop.path, capture_output=True, text=True).stdout
    assert "A1" in printed and printed.endswith("set()\n")
    assert not Path(os.environ["LEADLINE_HOME"]).exists()


def test_commands_find_the_context_from_a_subfolder_and_take_its_paths(shop):
    inside = shop.at(shop.path / "src/billing")
    assert inside.shown("anything", paths="refunds.py")[0] == "B2"
    assert inside.json("init", agents="none")["changed"] is False
    said = {"route": "billing", "id": "N", "subject": "a", "predicate": "b", "object": "c"}
    drafted = inside.json("fact draft", **said, src="money.py#L1,../app.py,src/auth/login.py")
    assert drafted["fact"]["src"] == ["src/billing/money.py#L1", "src/app.py", "src/auth/login.py"]
    inside.json("finalize", summary="Done")
    assert sorted(path.name for path in inside.path.iterdir()) == ["money.py", "refunds.py"]
    inside.git("init", "-q")
    assert inside.shown("refunds") == []


def test_the_dashes_that_a_package_manager_passes_on_are_ignored(shop):
    assert shop.json("-- validate")["ok"] is True


def test_a_short_fact_draft_prints_a_row_to_fill_in_but_writes_none(shop):
    row = shop.json("fact draft", route="auth", prefix="AUTH")["fact"]
    assert row["id"].startswith("AUTH-") and row["subject"] == "<subject>"
    assert "--predicate, --object, --src" in shop.error("fact draft", route="auth", prefix="A", subject="s", write=True)
