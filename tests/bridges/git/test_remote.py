"""Remotes that redirect, served to the real git from a loopback site."""

import pytest

from leadline.bridges.git.command import GitError
from leadline.bridges.git.remote import Remote, moved_address
from leadline.bridges.git.repository import Repository
from leadline.bridges.http import guard
from tests.support.repos import Repo
from tests.support.site import Site, redirect


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "work")


def published(repo):
    """The pages of a copy at /r.git, which is one commit ahead, so that it has to be fetched from."""
    repo.git("clone", "-q", repo.path, repo.path.parent / "copy")
    copy = Repo(repo.path.parent / "copy", init=False)
    copy.commit({"theirs": "b"})
    copy.git("update-server-info")
    store = copy.path / ".git"
    return {f"/r.git/{path.relative_to(store)}": path.read_bytes() for path in store.rglob("*") if path.is_file()}


def holds(repo, address, commit):
    with Repository(repo.path) as repository, Remote(repository, address, allow_private=True) as remote:
        return remote.holds(commit, None)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_remote_that_redirects_is_asked_at_its_new_address(repo, status):
    pushed = repo.commit({"a": "a"})
    with Site(published(repo)) as new, Site({"/r/info/refs": redirect(f"{new.url}/r.git/info/refs", status)}) as old:
        local = repo.commit({"c": "c"})
        assert [holds(repo, f"{old.url}/r", commit) for commit in (pushed, local)] == [True, False]


@pytest.mark.parametrize(("target", "cause"), [("/login", "no repository"), ("/r/info/refs", "10 redirects")])
def test_a_redirect_that_leads_nowhere_says_how_to_mend_the_remote(repo, target, cause):
    with Site({"/r/info/refs": redirect(target)}) as site, pytest.raises(GitError, match=f"{cause}.*remote set-url"):
        holds(repo, f"{site.url}/r", repo.commit({"a": "a"}))


def test_the_guard_is_asked_before_a_redirect_is_followed(repo, monkeypatch):
    def second_answer_closes_the_guard(request):
        if old.hits["/r/info/refs"] > 1:
            monkeypatch.setattr(guard, "refusal", lambda *_, **__: "out of bounds")
        return redirect(f"{new.url}/r.git/info/refs")

    with Site() as new, Site({"/r/info/refs": second_answer_closes_the_guard}) as old:
        with pytest.raises(GitError, match="out of bounds"):
            holds(repo, f"{old.url}/r", repo.commit({"a": "a"}))
        assert not new.hits


@pytest.mark.parametrize(
    ("found_at", "address"),
    [
        ("https://a.example/r.git/info/refs?service=git-upload-pack", "https://me:secret@a.example/r.git"),
        ("https://b.example/r/info/refs", "https://b.example/r"),
        ("https://me:secret@a.example:8443/r/info/refs", "https://a.example:8443/r"),
    ],
)
def test_a_password_goes_only_to_its_own_server(found_at, address):
    assert moved_address("https://me:secret@a.example/r", found_at) == address


def test_a_redirect_may_not_give_up_tls():
    with pytest.raises(GitError, match="https to http"):
        moved_address("https://a.example/r", "http://a.example/r/info/refs")
