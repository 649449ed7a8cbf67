import sys

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.mcp import connect
from leadline.bridges.sandbox import Launch

SERVER = """
import anyio
from mcp.server import MCPServer
server = MCPServer("test")

@server.tool()
async def nap(seconds: float) -> str:
    await anyio.sleep(seconds)
    return "awake"

server.run()
"""


def test_a_call_that_is_late_or_stopped_is_given_up_and_the_server_stays_usable(tmp_path):
    with connect(Launch([sys.executable, "-c", SERVER], {}, tmp_path), tmp_path / "log") as server:
        with pytest.raises(LeadlineError, match="no answer within"):
            server.call("nap", {"seconds": 60}, timeout=0.1, is_cancelled=lambda: False)
        with pytest.raises(LeadlineError, match="it was stopped"):
            server.call("nap", {"seconds": 60}, timeout=60, is_cancelled=lambda: True)
        assert server.call("nap", {"seconds": 0}, timeout=60, is_cancelled=lambda: False) == ("awake", False)
