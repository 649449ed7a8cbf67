"""The docs' examples run, and what they name exists."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from leadline.auditor.hypotheses.intake.evidence import read_evidence
from leadline.plugin.app.config import Config, load_config
from leadline.plugin.cli.commands import ROWS
from leadline.plugin.hosts.openclaw.installation import Installation
from tests.support.repos import Repo
from tests.support.telegram import OPERATOR, BotApi

ROOT = Path(__file__).parents[1]
PATHS = (ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md")))
PAGES = {str(path.relative_to(ROOT)): path.read_text() for path in PATHS}
TUTORIAL, COMMANDS = "docs/start/tutorial.md", "docs/reference/commands.md"
PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, mark):
    return re.findall(rf"^```{mark}\n(.*?)^```", PAGES[page], re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh run")])
def test_the_shell_examples_run(page, tmp_path):
    Repo(tmp_path).commit({"README.md": "A project.", "src/app.py": "print('Hello')\n"})
    script = "".join(blocks(page, "sh run"))
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | PATH, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_tutorial_prints_and_sends_what_it_shows(tmp_path):
    steps = re.findall(r"^```(sh tutorial|text output|text chat)\n(.*?)\n```", PAGES[TUTORIAL], re.S | re.M)
    home, seen = Path(os.environ["LEADLINE_HOME"]), {}
    with BotApi() as api:
        config = json.loads(blocks(TUTORIAL, "json config")[0])
        config["telegram"] |= {"botToken": api.token, "chatId": str(OPERATOR), "apiRoot": api.url}
        home.mkdir()
        (home / "config.json").write_text(json.dumps(config))
        for mark, text in steps:
            if mark == "sh tutorial":
                before = len(api.messages)
                done = subprocess.run(text, shell=True, cwd=tmp_path, env=os.environ | PATH, capture_output=True)
                assert done.returncode in (0, 1), done.stderr
                seen = {
                    "text output": done.stdout.decode(),
                    "text chat": "".join(m.text for m in api.messages[before:]),
                }
            else:
                assert re.search(re.escape(text).replace("…", ".*"), seen[mark]), seen[mark]
    assert len(api.messages) == len(blocks(TUTORIAL, "text chat")) == 3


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


@pytest.mark.parametrize("page", PAGES)
def test_every_source_path_that_is_named_exists(page):
    named = re.findall(r"`((?:bridges|auditor|kernel|plugin|tests|scripts|benchmarks)/[\w./-]*)`", PAGES[page])
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_every_command_that_is_named_exists_in_its_present_spelling(page):
    handlers = {row.name: row.handler for row in ROWS}
    for words in re.findall(r"(?:`|^|bin/|\| |&& )leadline((?: [a-z][a-z-]+)+)", PAGES[page], re.M):
        name = ""
        for word in words.split():
            name = f"{name} {word}".strip()
            assert name in handlers, f"leadline {name}"
            if handlers[name] or name == "context":
                break


def test_the_reference_lists_every_command():
    assert [row.name for row in ROWS if row.handler and f"| `{row.name}` |" not in PAGES[COMMANDS]] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []
