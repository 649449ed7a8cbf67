import pytest

from leadline.auditor.beads.board import folders_near
from leadline.auditor.beads.statuses import status_lookup
from leadline.bridges.beads.errors import BeadsError
from tests.support.beads import Beads, record, write_export


def test_a_tracker_below_the_workspace_says_what_its_own_statuses_mean(world):
    beads = Beads(world.workspace / "clients/acme/shop")
    beads.bd("config", "set", "status.custom", "shipped:done,resolved:wip,odd,completed")
    expected = {"shipped": "closed", "resolved": "resolved", "odd": None, "completed": "closed", "open": "open"}
    for task in beads.load([record(f"demo-{status}") for status in expected]):
        beads.bd("update", task, f"--status={task.removeprefix('demo-')}")
    status_of = status_lookup(lambda: folders_near(world.app.auditor, str(world.workspace)), trust_export=False)
    assert {status: status_of(f"DEMO-{status}") for status in expected} == expected


def test_a_lagging_clone_or_a_broken_tracker_does_not_hide_a_close(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    exports = {"broken": [], "lagging": [record("a-1"), record("a-2")], "current": [record("a-1", status="closed")]}
    places = [write_export(tmp_path / name, rows).parent for name, rows in exports.items()]
    status_of = status_lookup(lambda: places, trust_export=True)
    assert (status_of("a-1"), status_of("a-2")) == ("closed", "open")
    with pytest.raises(BeadsError, match="holds no tasks"):
        status_of("a-3")
    assert status_lookup(lambda: places[1:], trust_export=False)("a-1") is None
