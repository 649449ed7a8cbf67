"""True and false commit evidence, on real repositories."""

import subprocess
from types import SimpleNamespace

import pytest

from tests.support.checks import check
from tests.support.repos import Repo


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    root = tmp_path_factory.mktemp("commits")
    repo = Repo(root / "work")
    repo.git("init", "-q", "--bare", "-b", "main", root / "origin.git")
    repo.git("remote", "add", "origin", root / "origin.git")
    names = {"first": repo.commit({"README": "a"}), "pushed": repo.commit({"src/app.py": "b", "src/é x.py": "c"})}
    repo.git("push", "-q", "origin", "main")
    repo.git("clone", "-q", root / "origin.git", root / "other")
    other = Repo(root / "other", init=False)
    names["theirs"] = other.commit({"theirs": "d"})
    other.git("push", "-q", "origin", "main")
    repo.git("clone", "-q", "--depth=2", f"file://{root}/origin.git", root / "shallow")
    names["local"] = repo.commit({"docs/guide.md": "e"}, "Write the guide")
    names["empty"] = repo.commit({})
    names["dangling"] = repo.commit({"lost": "f"})
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.git("checkout", "-q", "-b", "side")
    names["side"] = repo.commit({"side": "g"})
    repo.git("checkout", "-q", "--detach", "main")
    names["tagged"] = repo.commit({"tagged": "h"})
    repo.git("tag", "-a", "-m", "Release", "v1")
    repo.git("checkout", "-q", "-b", "topic", "main")
    repo.commit({"topic": "i"})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    names["merge"] = repo.git("rev-parse", "HEAD")
    repo.git("worktree", "add", "-q", "--detach", root / "tree")
    names["worktree"] = Repo(root / "tree", init=False).commit({"tree": "j"})
    repo.write({"README": "stashed"})
    repo.git("stash", "-q")
    names |= {"stash": repo.git("rev-parse", "stash"), "blob": repo.git("rev-parse", "HEAD:README")}
    repo.git("update-ref", "refs/remotes/origin/main", names["local"])
    repo.git("replace", names["empty"], names["local"])
    repo.git("branch", names["dangling"][:8], "main")
    (root / "plain").mkdir()
    return SimpleNamespace(root=root, repo=repo, names=names)


CASES = [
    ("{first}", {}, "verified"),
    ("{local:.7}", {}, "verified"),
    ("`{local}`", {}, "verified"),
    ("{local:.9} Write the guide", {}, "verified"),
    ("https://example.com/o/r/commit/{local}", {}, "verified"),
    ("HEAD", {}, "verified"),
    ("side", {}, "verified"),
    ("v1", {}, "verified"),
    ("{tagged}", {}, "verified"),
    ("{worktree}", {}, "verified"),
    ("{merge}", {"touches": ["topic"]}, "verified"),
    ("{side}", {"branch": "side"}, "verified"),
    ("{first}", {"branch": "refs/heads/main"}, "verified"),
    ("{pushed}", {"touches": ["src/app.py", "./src", "src/*.py", "src/é x.py"]}, "verified"),
    ("{pushed}", {"repo": "src", "touches": "app.py"}, "verified"),
    ("{pushed}", {"repo": "../tree"}, "verified"),
    ("{pushed}", {"repo": "../origin.git"}, "verified"),
    ("{pushed}", {"pushed": True}, "verified"),
    ("{first}", {"pushed": True, "branch": "origin/main"}, "verified"),
    ("{theirs}", {"repo": "../shallow", "pushed": True}, "verified"),
    ("{local}", {"expect": "the guide"}, "verified"),
    ("0" * 40, {}, "contradicted"),
    ("deadbeef", {}, "contradicted"),
    ("{local:.7}" + "0" * 33, {}, "contradicted"),
    ("{blob}", {}, "contradicted"),
    ("{empty}", {}, "contradicted"),
    ("{dangling}", {}, "contradicted"),
    ("{dangling:.8}", {}, "contradicted"),
    ("{stash}", {}, "contradicted"),
    ("{side}", {"branch": "main"}, "contradicted"),
    ("{side}", {"branch": "absent"}, "contradicted"),
    ("{local}", {"touches": ["src/app.py"]}, "contradicted"),
    ("{local}", {"touches": ["doc"]}, "contradicted"),
    ("{local}", {"pushed": True}, "contradicted"),
    ("{pushed}", {"pushed": True, "branch": "release"}, "contradicted"),
    (":/guide", {}, "contradicted"),
    ("--output=written", {}, "contradicted"),
    ("main..side", {}, "contradicted"),
    ("{first}", {"repo": "../shallow"}, "unverified"),
    ("{local:.4}", {}, "unverified"),
    ("{local}", {"repo": "../plain"}, "unverified"),
    ("{local}", {"repo": "../absent"}, "unverified"),
    ("{local}", {"expect": "something else"}, "unverified"),
]


@pytest.mark.parametrize(("value", "fields", "verdict"), CASES)
def test_a_commit_gets_its_verdict(place, value, fields, verdict):
    outcome = check({"kind": "commit", "value": value.format(**place.names), **fields}, place.repo.path)
    assert outcome.verdict == verdict, outcome.detail
    assert not (place.repo.path / "written").exists()


def test_asking_the_remote_fetches_nothing_into_the_repository(place):
    check({"kind": "commit", "value": place.names["pushed"], "pushed": True}, place.repo.path)
    assert subprocess.run(["git", "cat-file", "-e", place.names["theirs"]], cwd=place.repo.path).returncode


@pytest.mark.parametrize(
    ("remote", "verdict"), [(None, "contradicted"), (".", "contradicted"), ("../gone", "unverified")]
)
def test_a_push_needs_a_remote_that_is_elsewhere_and_answers(tmp_path, remote, verdict):
    repo = Repo(tmp_path / "repo")
    head = repo.commit({"a": "a"})
    if remote:
        repo.git("remote", "add", "origin", remote)
    assert check({"kind": "commit", "value": head, "pushed": True}, repo.path).verdict == verdict


def test_programs_named_in_the_repositorys_config_never_run(tmp_path):
    repo, marker = Repo(tmp_path / "repo"), tmp_path / "ran"
    head = repo.commit({"a": "a"})
    repo.git("init", "-q", "--bare", tmp_path / "origin.git")
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    repo.git("push", "-q", "origin", "main")
    repo.git("remote", "add", "helper", f"ext::touch {marker}")
    for key in ("remote.origin.uploadpack", "core.fsmonitor", "core.sshCommand", "diff.external"):
        repo.git("config", key, f"touch {marker};")
    outcome = check({"kind": "commit", "value": head, "pushed": True, "touches": ["a"]}, repo.path)
    assert (outcome.verdict, marker.exists()) == ("verified", False)


def test_an_inherited_git_dir_does_not_redirect_the_check(place, tmp_path, monkeypatch):
    empty = Repo(tmp_path / "empty")
    monkeypatch.setenv("GIT_DIR", str(place.repo.path / ".git"))
    assert check({"kind": "commit", "value": place.names["local"]}, empty.path).verdict == "contradicted"


def test_many_commits_in_one_round_get_the_same_verdicts_as_one_by_one(place, world):
    names = ["first", "pushed", "local", "side", "tagged", "worktree", "merge"]
    evidence = [
        {"kind": "commit", "value": place.names[name], "repo": str(place.repo.path)}
        for name in [*names, "dangling", "stash"]
    ]
    for number in range(2):
        world.create(
            f"h{number}",
            lastAction={"description": "x", "evidence": [e | {"timeoutSeconds": 5 + number} for e in evidence]},
        )
    world.audit()
    for entry in world.report.entries:
        assert [row["verdict"] for row in entry.evidence] == ["verified"] * 7 + ["contradicted"] * 2
