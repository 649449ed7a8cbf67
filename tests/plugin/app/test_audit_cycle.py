import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app import audit_cycle
from tests.support.world import action, file


@pytest.fixture(autouse=True)
def always_apart(monkeypatch):
    monkeypatch.setattr(audit_cycle, "OWN_PROCESS_FROM", 0)


def test_a_large_audit_runs_in_its_own_process_and_its_alert_is_sent_by_the_service(world):
    world.create(**action(file("absent")))
    audit_cycle.run_cycle(world.app)
    world.wait(minutes=10)
    assert [message.kind for message in world.messages()] == ["alert"]


def test_its_failure_is_reported_in_its_own_words(world):
    (world.home / "config.json").write_text('{"audit": {"stalHours": 1}}')
    with pytest.raises(LeadlineError, match="staleHours"):
        audit_cycle.run_cycle(world.app)
