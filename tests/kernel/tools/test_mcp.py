import sys

from tests.support.model import call, tools_in

SERVER = """
import os, pathlib
from mcp.server import MCPServer
server = MCPServer("test")

@server.tool()
def save(path: str) -> str:
    "Save the greeting."
    pathlib.Path(path).write_text(os.environ["GREETING"])
    return "saved"

server.run()
"""


def test_a_servers_tools_are_offered_and_run_in_the_sandbox(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("GREETING_OF_TEST", "hello")
    (rig.workspace / "server.py").write_text(SERVER)
    recipe = {"command": sys.executable, "args": ["server.py"], "env": {"GREETING": "env:GREETING_OF_TEST"}}
    rig.configure(kernel={"mcpServers": {"disk": recipe, "broken": {"command": "false"}}})
    run = rig.run(call("disk_save", path=str(tmp_path / "outside")), call("disk_save", path="out.txt"), "Done.")
    assert tools_in(rig.model.requests[0])["disk_save"]["description"] == "Save the greeting."
    assert ([step.failed for step in rig.calls(run)], run.status) == ([True, False], "done")
    assert not (tmp_path / "outside").exists()
