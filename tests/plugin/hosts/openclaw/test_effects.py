"""All that the installed OpenClaw ships has a row in the table of effects."""

import json
import re
from pathlib import Path

import pytest

from leadline.auditor.claims.effects.commands import spellings
from leadline.auditor.claims.effects.table import Effects, is_interpreter
from leadline.plugin.hosts.openclaw.effects import openclaw_table
from tests.support import peers

EFFECTS = Effects(hosts=[openclaw_table()])


@pytest.fixture(scope="module")
def package():
    return Path(peers.program("openclaw")).resolve().parent


def texts(package, pattern):
    return [path.read_text(encoding="utf-8") for path in package.glob(pattern)]


def declared(package, module, constant):
    """The text of an array in the bundle, whose files are named with a hash."""
    found = (
        re.search(rf"(?ms)^const {constant} = \[$(.*?)^\];", text) for text in texts(package, f"dist/{module}-*js")
    )
    return next(match[1] for match in found if match)


def without_row(tools):
    return sorted(tool for tool in tools if not EFFECTS.of_tool(tool))


def test_every_tool_in_the_catalog_has_a_row(package):
    tools = re.findall(r'(?m)^\t\tid: "(.+)"', declared(package, "tool-catalog", "CORE_TOOL_DEFINITIONS"))
    assert len(tools) >= 50
    assert without_row(tools) == []


def test_every_tool_that_the_bundle_defines_has_a_row(package):
    """The catalog leaves out the wrappers, and tools that are offered only in some runs."""
    signs = (r'\tlabel: "[^"\n]+",\n\t+name: "(\w+)"', r'\tname: "(\w+)",\n\t+label: "', r'_TOOL_NAME = "(\w+)"')
    tools = {name for text in texts(package, "dist/*.mjs") for sign in signs for name in re.findall(sign, text)}
    assert len(tools) >= 60
    assert without_row(tools) == []


def test_every_tool_of_a_bundled_plugin_has_a_row(package):
    manifests = map(json.loads, texts(package, "dist/extensions/*/openclaw.plugin.json"))
    tools = [tool for manifest in manifests for tool in manifest.get("contracts", {}).get("tools", [])]
    assert len(tools) >= 40
    assert without_row(tools) == []


def test_every_message_action_has_a_row_of_its_own(package):
    actions = re.findall(r'"(.+)"', declared(package, "message-action-names", "CHANNEL_MESSAGE_ACTION_NAMES"))
    assert len(actions) >= 50

    def effect(action):
        return EFFECTS.of_tool("message", lambda: [action])

    assert [action for action in actions if effect(action) == effect("not-yet-invented")] == []


def has_row(program, skill):
    """By itself, or with the words that follow it somewhere in its skill."""
    uses = [[], *(rest.split() for rest in re.findall(rf"(?m)(?:^|`){re.escape(program)} ([^`\n]+)", skill))]
    return any(EFFECTS.of_program(spelling) for words in uses for spelling in spellings([program, *words], ""))


def test_every_program_of_a_bundled_skill_has_a_row(package):
    skills = texts(package, "skills/*/SKILL.md") + texts(package, "dist/extensions/*/skills/*/SKILL.md")
    needs = [
        (program, skill)
        for skill in skills
        for listed in re.findall(r'"(?:bins|anyBins)":\s*\[([^\]]*)\]', skill)
        for program in re.findall(r'"([^"]+)"', listed)
        if not is_interpreter(program)
    ]
    programs = {program for program, _ in needs}
    assert len(programs) >= 30
    assert sorted(programs - {program for program, skill in needs if has_row(program, skill)}) == []


def test_every_script_of_a_bundled_skill_has_a_row(package):
    files = [*package.glob("skills/*/scripts/*"), *package.glob("skills/*/bin/*")]
    scripts = [str(path) for path in files if path.is_file() and not path.name.startswith("test_")]
    assert len(scripts) >= 5
    assert [script for script in scripts if not EFFECTS.of_program([script])] == []
