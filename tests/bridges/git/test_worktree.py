import pytest

from leadline.bridges.git.command import GitError
from leadline.bridges.git.worktree import Worktree
from tests.support.repos import Repo


def test_changes_go_to_the_branch_and_ignored_files_do_not(tmp_path):
    (repo := Repo(tmp_path / "repo")).commit({"app/a": "1", "app/b": "1", ".gitignore": "*.log\n"})
    repo.git("branch", "work")
    tree = Worktree.create(repo.path / "app", tmp_path / "tree", "work")
    assert (tree.branch, tree.folder, tree.commit("Nothing")) == ("work-2", tmp_path / "tree/app", None)
    Repo(tree.folder, init=False).write({"a": "2", "b": None, "-c d": "3", "x.log": "4"})
    assert tree.commit("Work") == repo.git("rev-parse", "work-2")
    assert repo.git("diff", "--name-status", "main", "work-2").splitlines() == ["A\tapp/-c d", "M\tapp/a", "D\tapp/b"]


def test_nothing_that_the_repository_configures_is_run(tmp_path):
    (repo := Repo(tmp_path / "repo")).commit({"a": "1", ".gitattributes": "* filter=spy\n"})
    (spy := tmp_path / "spy").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    spy.chmod(0o755)
    for hook in ("post-checkout", "pre-commit", "reference-transaction", "post-index-change"):
        (repo.path / ".git/hooks" / hook).symlink_to(spy)
    for key in ("filter.spy.clean", "filter.spy.smudge", "core.fsmonitor", "gpg.program"):
        repo.git("config", key, spy)
    for key in ("commit.gpgsign", "filter.spy.required"):
        repo.git("config", key, "true")
    tree = Worktree.create(repo.path, tmp_path / "tree", "work")
    (tree.path / "a").write_text("2")
    (tree.path / ".git").write_text("gitdir: elsewhere")
    assert tree.commit("Work")
    assert not (tmp_path / "ran").exists()


def test_a_repository_with_no_commit_starts_from_its_files(tmp_path):
    (repo := Repo(tmp_path / "repo")).write({"a": "1"})
    tree = Worktree.create(repo.path, tmp_path / "tree", "work")
    assert ((tree.path / "a").read_text(), repo.git("status", "--short")) == ("1", "?? a")


def test_a_plain_folder_gets_a_repository_beside_the_tree_and_is_left_alone(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    (folder / "a").write_text("1")
    tree = Worktree.create(folder, tmp_path / "tree", "work")
    (tree.path / "a").write_text("2")
    tree.commit("Work")
    assert Repo(tree.repository, init=False).git("show", "work:a") == "2"
    assert [path.read_text() for path in folder.iterdir()] == ["1"]


def test_the_user_can_check_the_branch_out_and_it_is_then_not_moved_or_overwritten(tmp_path):
    (repo := Repo(tmp_path / "repo")).commit({"a": "1"})
    tree = Worktree.create(repo.path, tmp_path / "tree", "work")
    (tree.path / "b").write_text("2")
    tree.commit("Work")
    assert Repo(tree.path, init=False).git("status", "--short") == "?? b"
    repo.git("switch", "work")
    (tree.path / "b").write_text("3")
    with pytest.raises(GitError, match="work"):
        tree.commit("More")
    repo.commit({"c": "mine"})
    repo.git("switch", "main")
    with pytest.raises(GitError, match="someone else"):
        tree.commit("More")
