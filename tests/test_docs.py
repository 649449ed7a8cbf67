"""The docs' examples run, and what they name exists."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from leadline.auditor.hypotheses.intake.evidence import read_evidence
from leadline.plugin.app.config import Config, load_config
from leadline.plugin.cli.parsing import build
from leadline.plugin.hosts.openclaw.installation import Installation
from tests.support.repos import Repo

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}


def blocks(page, mark):
    return re.findall(rf"^```{mark}\n(.*?)^```", PAGES[page], re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh run")])
def test_the_shell_examples_run(page, tmp_path):
    Repo(tmp_path).commit({"README.md": "A project.", "src/app.py": "print('Hello')\n"})
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh run"))
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("example", [block for page in PAGES for block in blocks(page, "json config")])
def test_the_config_examples_load(example, tmp_path):
    (tmp_path / "config.json").write_text(example)
    assert load_config(tmp_path, Installation({})) != Config()


@pytest.mark.parametrize("example", [b for page in PAGES for b in blocks(page, "json") if b.startswith('{"kind"')])
def test_the_evidence_examples_are_accepted(example):
    assert read_evidence(example, "The example").value


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}, anchor


def test_every_command_that_is_named_exists():
    top = typer.main.get_command(build())
    for page, text in PAGES.items():
        for name, inner in re.findall(r"(?:`|^|bin/)leadline ([a-z][a-z-]+)(?: ([a-z][a-z-]+))?", text, re.M):
            command = top.get_command(None, name)
            assert command, f"{page}: leadline {name}"
            if inner and getattr(command, "commands", None):
                assert command.get_command(None, inner), f"{page}: leadline {name} {inner}"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []
