import pytest

from leadline.bridges.base.private_paths import PrivatePaths


@pytest.mark.parametrize(
    ("path", "workspace", "hidden"),
    [
        ("state/openclaw.json", "state/workspace", True),
        ("state/workspace/notes", "state/workspace", False),
        ("state/workspace-other/notes", "state/workspace", True),
        ("state/workspace/link", "state/workspace", True),
        ("state/openclaw.json", "state", True),
        ("state/leadline/ledger.db", "state/leadline", True),
        ("home/.ssh/id", "home", True),
        ("state-notes", "home", False),
    ],
)
def test_only_the_workspace_shows_through_the_gateways_state(tmp_path, monkeypatch, path, workspace, hidden):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "state/workspace").mkdir(parents=True)
    (tmp_path / "state/workspace/link").symlink_to("../openclaw.json")
    private = PrivatePaths.of(tmp_path / "state/leadline", tmp_path / "state")
    assert private.hides(tmp_path / path, tmp_path / workspace) is hidden
