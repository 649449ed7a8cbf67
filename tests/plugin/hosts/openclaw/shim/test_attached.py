"""A real gateway with the shim from its npm tarball, attached to a service that it did not start."""

import subprocess
import time

import pytest

from leadline.bridges.base.files import read_json
from leadline.plugin.hosts.openclaw.shim_files import SOURCE, differing
from tests.support import peers
from tests.support.gateway import GATEWAY_MARKS, Gateway, eventually
from tests.support.service import Service
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS
DOWN_SECONDS = 3


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "projects").mkdir()
    config = {"reportChannel": "telegram", "reportTarget": OPERATOR, "operators": [f"telegram:{OPERATOR}"]}
    with Service(folder, projectsDir=str(folder / "projects"), **config) as service:
        yield service.start()


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, service):
    with Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        gateway.write_config()
        pack = [peers.program("npm"), "pack", "--offline", "--silent", str(SOURCE.resolve())]
        tarball = subprocess.check_output(pack, cwd=gateway.folder, env=gateway.env, text=True).strip()
        installed = gateway.openclaw("plugins", "install", f"./{tarball}", "--force", "--accept-capabilities")
        assert installed.returncode == 0, installed.stdout + installed.stderr
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENCLAW_STATE_DIR", str(gateway.state))
            assert differing() == []
        gateway.config = read_json(gateway.state / "openclaw.json")
        overrides = {"reportTarget": "999", "service": {"downNoticeSeconds": DOWN_SECONDS}}
        gateway.config["plugins"]["entries"] = {"leadline": {"config": overrides}}
        gateway.write_config()
        gateway.leadline("setup", "openclaw", "--yes", "--attach", service.address.url)
        variables = (f"LEADLINE_{role.upper()}_TOKEN={token}\n" for role, token in service.tokens.items())
        (gateway.state / ".env").write_text("".join(variables))
        gateway.start()
        gateway.rpc("planner.status")
        yield gateway


def command_verdict(gateway, name):
    action = {"description": "Looked", "result": "there", "evidence": [{"kind": "command", "value": "test -d ."}]}
    return str(gateway.invoke("leadline", action="create", id=name, data={"goal": "g", "lastAction": action}))


def test_the_shim_starts_no_service_and_the_gateways_overrides_are_ignored(gateway):
    report = gateway.leadline("doctor", "--send-test")
    assert [check for check in report["checks"] if check["status"] == "failed"] == []
    assert [message.chat for message in gateway.telegram.messages] == [OPERATOR]
    assert not (gateway.home / "service.json").exists()


def test_the_tool_answers_to_barnacle_for_its_users(gateway):
    assert gateway.invoke("barnacle", action="create", id="old", data={"goal": "g"})["created"] is True


def test_the_hosts_exec_approvals_reach_a_service_that_cannot_read_them(gateway):
    assert "exec approvals" not in command_verdict(gateway, "free")
    document = {"version": 1, "defaults": {"security": "allowlist"}}
    gateway.rpc("exec.approvals.set", file=document, baseHash=gateway.rpc("exec.approvals.get")["hash"])
    assert "security is allowlist" in command_verdict(gateway, "limited")


def test_the_operator_hears_once_that_the_service_is_down_and_then_that_it_is_back(gateway, service):
    service.process.kill()
    notice = gateway.telegram.wait_for("Leadline is down", timeout=60)
    assert notice.chat == OPERATOR
    time.sleep(DOWN_SECONDS + 1)
    service.start(port=service.address.url.rpartition(":")[2])
    eventually(lambda: gateway.telegram.messages[-1].text == "Leadline is running again.", timeout=60)
    assert sum("Leadline is down" in message.text for message in gateway.telegram.messages) == 1
