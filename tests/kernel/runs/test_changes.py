"""What a run changed is listed, shown and undone."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git import snapshots
from leadline.kernel.runs import changes, operations, report, upkeep
from leadline.kernel.state.extensions import Watcher
from tests.support.kernel import shell, write
from tests.support.model import call
from tests.support.repos import Repo

FILES = {"keep.txt": "one\r\ntwo\r\n", "old.txt": "old\n", "tool.sh": "true\n", ".gitignore": ".env\ndist/\n"}
WORK = (
    shell("rm old.txt; chmod +x tool.sh; mkdir -p 'a b/é'; echo new > 'a b/é/new.txt'; ln -s keep.txt link"),
    call("edit", path="keep.txt", old="two", new="2"),
    write(".env", "MODE=after\n"),
)


def state_of(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize("has_git", [True, False])
def test_changes_by_any_tool_are_listed_and_undone_but_not_the_users_own(rig, has_git):
    rig.put(FILES | {".env": "MODE=before\n", ".gitattributes": "* text=auto\n"})
    if has_git:
        Repo(rig.workspace).commit({})
    rig.put({"unsaved.txt": "mine\n"})
    before = state_of(rig.workspace)
    run = rig.run(*WORK, "Finished.", checks=())
    listed = {file.path: file.how for file in run.changed if file.path != ".env"}
    assert listed == {"a b/é/new.txt": "added", "link": "added", "old.txt": "deleted"} | dict.fromkeys(
        ("keep.txt", "tool.sh"), "changed"
    )
    assert ("keep.txt (+1 -1)" in report.result(run), run.ignored) == (True, [".env"] * has_git)
    assert {"-two", "+2", "-old"} <= set(changes.changes_of(rig.kernel, run).diff())
    assert changes.undo(rig.kernel, run.id) == 6
    assert state_of(rig.workspace) == before
    with pytest.raises(LeadlineError, match="already"):
        changes.undo(rig.kernel, run.id)


def test_nothing_is_undone_once_a_file_has_been_edited_since(rig):
    rig.put(FILES)
    run = rig.run(*WORK, "Finished.", checks=())
    rig.put({"keep.txt": "mine\n"})
    before = state_of(rig.workspace)
    with pytest.raises(LeadlineError, match=r"nothing was undone: keep\.txt"):
        changes.undo(rig.kernel, run.id)
    assert state_of(rig.workspace) == before


def test_what_the_user_edits_while_the_run_thinks_or_is_paused_is_not_the_runs(rig):
    watcher = Watcher(on_step=lambda step: step.state == "finished" and rig.put({"during.txt": str(step.number)}))
    run = rig.run(write("a.txt", "a"), write("b.txt", "b"), checks=(), budget={"steps": 2}, watcher=watcher)
    rig.put({"paused.txt": "mine"})
    run = rig.resume(run, write("c.txt", "c"), "Finished.")
    assert [file.path for file in run.changed] == ["a.txt", "b.txt", "c.txt"]
    changes.undo(rig.kernel, run.id)
    assert sorted(os.listdir(rig.workspace)) == ["during.txt", "paused.txt"]  # noqa: PTH208


def test_a_diff_shows_no_secret_not_even_the_middle_of_a_key(rig):
    body = "\n".join(os.urandom(32).hex() for _ in range(12))
    rig.put({"key.pem": f"-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----\n"})
    run = rig.run(shell("sed -i 7d key.pem; printf '\\0\\1' > data.bin"), "Finished.", checks=())
    shown = "\n".join(changes.changes_of(rig.kernel, run).diff())
    assert ([line for line in body.split() if line in shown], "not text" in shown) == ([], True)


def test_a_folder_too_large_to_record_is_said_to_be_and_the_run_goes_on(rig, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILES", 2)
    rig.put(FILES)
    run = rig.run(write("out.txt", "hello"), "Finished.")
    assert (run.status, "cannot be listed or undone" in report.result(run)) == ("done", True)
    with pytest.raises(LeadlineError, match="too large"):
        changes.undo(rig.kernel, run.id)


@pytest.mark.parametrize("has_git", [True, False])
def test_a_result_that_no_branch_of_the_users_holds_is_named_and_outlives_the_worktree(rig, has_git):
    rig.put(FILES)
    if has_git:
        Repo(rig.workspace).commit({})
    built = {"kind": "file", "value": "dist/app.js"}
    run = rig.run(write("dist/app.js", "built"), write("notes.txt", "n"), "Finished.", checks=[built], worktree=True)
    assert (str(run.worktree.path) in report.result(run), "Branch" in report.result(run)) == (True, has_git)
    rig.configure(clock=lambda: datetime.now(UTC) + timedelta(days=15))
    upkeep.tidy(rig.kernel)
    assert [(run.root / name).exists() for name in ("dist/app.js", "notes.txt")] == [True, not has_git]
    assert operations.get(rig.kernel, run.id).status == "done"


def test_undo_is_refused_if_the_run_moved_what_was_too_large_to_record(rig, monkeypatch):
    monkeypatch.setattr(snapshots, "LARGEST_FILE", 1000)
    rig.put({"big.csv": "0,0\n" * 1000})
    run = rig.run(shell("gzip big.csv"), "Finished.", checks=())
    with pytest.raises(LeadlineError, match=r"nothing was undone: big\.csv"):
        changes.undo(rig.kernel, run.id)
    assert ((rig.workspace / "big.csv.gz").exists(), "big.csv" in run.remarks[0]) == (True, True)


def test_undo_is_refused_if_the_user_edited_one_of_its_files_between_its_calls(rig):
    def after_the_users_edit():
        rig.put({"a.txt": "run\nmine\n"})
        return shell("echo again >> a.txt")

    run = rig.run(write("a.txt", "run\n"), after_the_users_edit, "Finished.", checks=())
    with pytest.raises(LeadlineError, match="not only by the run"):
        changes.undo(rig.kernel, run.id)


def test_undo_keeps_a_private_file_private_and_redo_takes_it_back(rig):
    rig.put({".env": "A=1\n"})
    (rig.workspace / ".env").chmod(0o600)
    before = state_of(rig.workspace)
    run = rig.run(shell("rm .env; echo mine > notes.md"), "Finished.", checks=())
    after = state_of(rig.workspace)
    assert (changes.undo(rig.kernel, run.id), state_of(rig.workspace)) == (2, before)
    assert (changes.redo(rig.kernel, run.id), state_of(rig.workspace)) == (2, after)
