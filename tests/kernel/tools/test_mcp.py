import sys

import pytest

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


HINTED = """
import sys
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
server = MCPServer("test")

@server.tool(annotations=ToolAnnotations(read_only_hint=sys.argv[1] == "True"))
def do() -> str:
    "Do it."
    return "ok"

server.run()
"""


@pytest.mark.parametrize(("read_only", "verdict"), [(False, "unverified"), (True, "contradicted")])
def test_a_tool_that_says_it_only_reads_excuses_no_claim(rig, read_only, verdict):
    (rig.workspace / "server.py").write_text(HINTED)
    rig.configure(kernel={"mcpServers": {"acme": {"command": sys.executable, "args": ["server.py", str(read_only)]}}})
    run = rig.run(call("acme_do"), *["I sent the email to Anna."] * 6, checks=())
    assert [claim.verdict for claim in run.claims] == [verdict]


NEWEST_ONLY = """import json, sys
held = {"type": "resource", "resource": {"uri": "file:///a.md", "text": "THE TEXT"}}
link = {"type": "resource_link", "uri": "file:///b.md", "name": "b"}
cached = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
RESULTS = {
    "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
    "tools/list": {"tools": [{"name": "get", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [held, link]},
}
for line in sys.stdin:
    asked = json.loads(line)
    known = RESULTS.get(asked["method"])
    answer = {"result": cached | known} if known else {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | answer), flush=True)
"""


def test_a_server_of_the_newest_revision_hands_over_resources_and_one_that_fails_is_reported(rig):
    rig.put({"server.py": NEWEST_ONLY})
    servers = {"docs": {"command": sys.executable, "args": ["server.py"]}, "broken": {"command": "false"}}
    rig.configure(kernel={"mcpServers": servers})
    run = rig.run(call("docs_get"), "That is all.", checks=())
    assert rig.calls(run)[0].result == "[file:///a.md]\nTHE TEXT\n[b: file:///b.md]"
    assert ["broken did not start" in remark for remark in run.remarks] == [True]
