import json
import socket
import subprocess

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.web.auth import Role, Tokens, lasting_token
from tests.support.service import SERVE, Service


def refusal(service, port):
    done = subprocess.run([*SERVE, "--port", str(port), "--json"], env=service.env, capture_output=True, timeout=60)
    assert done.returncode == 2
    return json.loads(done.stdout)["error"]


def test_a_home_has_one_service_which_keeps_its_tokens_private_and_cleans_up(tmp_path):
    with Service(tmp_path) as service:
        assert service.start().client().get("/healthz").json() == {"ok": True}
        for name in ("agent.token", "operator.token", "service.json"):
            assert (service.home / name).stat().st_mode & 0o777 == 0o600
        assert service.address.url in refusal(service, 0)
        service.process.terminate()
        assert service.process.wait(15) == 0
        assert not (service.home / "service.json").exists()
        assert not any(token in service.log() for token in (*service.tokens.values(), service.address.agent_token))


def test_a_supervised_service_ends_when_its_stdin_closes(tmp_path):
    with Service(tmp_path) as service:
        service.start("--supervised").process.stdin.close()
        assert service.process.wait(15) == 0


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert f"port {taken.getsockname()[1]}" in refusal(Service(tmp_path), taken.getsockname()[1])


def test_a_token_is_made_once_and_only_if_none_is_configured(tmp_path):
    assert lasting_token(tmp_path, Role.AGENT, "from-the-config") == "from-the-config"
    assert list(tmp_path.iterdir()) == []
    assert lasting_token(tmp_path, Role.AGENT, None) == lasting_token(tmp_path, Role.AGENT, None)


def test_one_token_for_both_roles_is_refused():
    with pytest.raises(LeadlineError, match="the same"):
        Tokens(agent=("same",), operator=("same",))
