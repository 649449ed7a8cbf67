"""The shim ships copies of what it must know before a service exists."""

import json

from leadline import __version__
from leadline.plugin.hosts.openclaw.gateway_channel import BUTTON_NAMESPACE
from leadline.plugin.hosts.openclaw.hooks import Hooks
from leadline.plugin.hosts.openclaw.shim_files import SOURCE
from leadline.plugin.service.address import PROTOCOL
from leadline.plugin.tool import DESCRIPTION, PARAMETERS

CONTRACT = json.loads((SOURCE / "contract.json").read_text())


def test_the_shim_has_the_tools_description_and_schema():
    tool = {"description": DESCRIPTION, "parameters": PARAMETERS}
    assert CONTRACT["tool"] == tool, f'contract.json should have "tool": {json.dumps(tool, indent=2)}'


def test_the_shim_and_the_service_agree_on_the_protocol(world):
    assert (CONTRACT["protocol"], CONTRACT["buttonNamespace"]) == (PROTOCOL, BUTTON_NAMESPACE)
    assert CONTRACT["hooks"].keys() == Hooks(world.app, None).handlers.keys()
    assert json.loads((SOURCE / "package.json").read_text())["version"] == __version__
