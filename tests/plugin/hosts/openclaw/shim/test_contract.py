"""The shim ships copies of what it must know before a service exists."""

import json
import subprocess
from pathlib import Path

from leadline import __version__
from leadline.plugin.hosts.openclaw.gateway_channel import BUTTON_NAMESPACE
from leadline.plugin.hosts.openclaw.hooks import Hooks
from leadline.plugin.hosts.openclaw.shim_files import SOURCE
from leadline.plugin.operations.agent_tool import ACTIONS
from leadline.plugin.web.address import PROTOCOL
from tests.support import peers

CONTRACT = json.loads((SOURCE / "contract.json").read_text())


def test_the_tools_schema_names_every_action():
    assert CONTRACT["tool"]["parameters"]["properties"]["action"]["description"] == f"One of: {', '.join(ACTIONS)}."


def test_the_shim_and_the_service_agree_on_the_protocol(world):
    assert (CONTRACT["protocol"], CONTRACT["buttonNamespace"]) == (PROTOCOL, BUTTON_NAMESPACE)
    assert CONTRACT["hooks"].keys() == Hooks(world.app, None, None).handlers.keys()
    assert json.loads((SOURCE / "package.json").read_text())["version"] == __version__


def test_the_shim_passes_the_check_that_clawhub_makes_before_publishing():
    rules = Path(peers.program("clawhub")).resolve().parents[1] / "dist/schema/openclawContract.js"
    script = """
        const { validateOpenClawExternalCodePluginPackageContents: validate } = await import(process.argv[1]);
        console.log(JSON.stringify(validate(JSON.parse(process.argv[2]), process.argv.slice(3)).issues));
    """
    given = [rules.as_uri(), (SOURCE / "package.json").read_text(), *(path.name for path in SOURCE.iterdir())]
    assert (
        json.loads(subprocess.check_output([peers.program("node"), "--input-type=module", "-e", script, *given])) == []
    )
