import pytest

from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.folder import find_beads, projects_below
from leadline.bridges.beads.tracker import Tracker
from tests.support.beads import write_export
from tests.support.repos import Repo


def test_a_folder_without_a_tracker_says_so(tmp_path):
    (tmp_path / ".beads").mkdir()
    (tmp_path / ".beads/registry.json").write_text("[]")
    assert not find_beads(tmp_path)
    assert not find_beads(tmp_path / "missing")
    with pytest.raises(BeadsError, match="bd init"):
        Tracker(tmp_path).snapshot()


def test_the_search_goes_up_to_the_top_of_the_repository_and_no_further(tmp_path):
    outer, inner = Repo(tmp_path), Repo(tmp_path / "inner")
    beads = write_export(outer.path, []).parent
    (outer.path / "src").mkdir()
    assert find_beads(outer.path / "src") == find_beads(beads) == beads
    assert not find_beads(inner.path)


def test_a_worktree_shares_the_tracker_of_its_main_checkout(tmp_path):
    main = Repo(tmp_path / "main")
    main.commit({".beads/issues.jsonl": ""})
    main.git("worktree", "add", tmp_path / "side")
    assert find_beads(tmp_path / "side") == main.path / ".beads"


def test_a_redirect_is_followed(tmp_path):
    shared = write_export(tmp_path / "shared", []).parent
    (tmp_path / "clone/.beads").mkdir(parents=True)
    (tmp_path / "clone/.beads/redirect").write_text("# moved\r\n../shared/.beads\r\n")
    assert find_beads(tmp_path / "clone") == shared


def test_the_search_below_goes_four_deep_and_stays_out_of_what_is_not_ours(tmp_path):
    found = ["build", "shop", "a/b/c/four"]
    missed = ["a/b/c/d/five", "node_modules/x", "a/vendor/x", "env/lib/x", ".cache/x", "shop/examples/x"]
    for folder in found + missed:
        write_export(tmp_path / folder, [])
    Repo(tmp_path / "shop")
    (tmp_path / "env/pyvenv.cfg").touch()
    (tmp_path / "link").symlink_to(tmp_path / "a/b/c/d")
    assert projects_below(tmp_path) == [tmp_path / folder for folder in found]


def test_the_search_below_ends_after_2000_folders_and_takes_the_nearest_first(tmp_path):
    for number in range(2000):
        (tmp_path / f"data/{number}").mkdir(parents=True)
    for folder in ("shop", "data/0/deep"):
        write_export(tmp_path / folder, [])
    assert projects_below(tmp_path) == [tmp_path / "shop"]
