"""Asks a remote itself what it holds, since a local tracking ref can say anything.

Git runs in a scratch repository, so the agent's `core.sshCommand`, `credential.helper` and `uploadpack` settings
are never used, and nothing is fetched into the operator's repository.
"""

import os
import re
import shutil
import tempfile
import threading
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import unquote, urlsplit

from leadline.bridges.git.command import GitError, git
from leadline.bridges.git.repository import Repository
from leadline.bridges.http.guard import RefusedError, permitted_addresses

_TIMEOUT_SECONDS = 25
_SCP_STYLE = re.compile(r"(?:[^/@]+@)?(\[[^\]]+\]|[^/:]+):")
_REDIRECTED = re.compile(r"returned error: 30[12378]")
_REFS = "/info/refs"


def local_path(address: str, repository: Repository) -> Path | None:
    if address.startswith("file://"):
        return Path(unquote(address.removeprefix("file://")))
    if _SCP_STYLE.match(address):
        return None
    top = repository.folder.joinpath(*[".."] * repository.prefix.count("/"))
    return (top / os.path.expanduser(address)).resolve()  # noqa: PTH111


def host_of(address: str) -> str:
    scp = None if "://" in address else _SCP_STYLE.match(address)
    return scp[1].strip("[]") if scp else urlsplit(address).hostname or ""


def moved_address(address: str, refs_url: str) -> str:
    """Returns where a remote is now, given the URL at which its list of refs was found."""
    old, new = urlsplit(address), urlsplit(refs_url)
    if not new.path.endswith(_REFS):
        raise GitError("it redirects to a page that is no repository")
    if (old.scheme, new.scheme) == ("https", "http"):
        raise GitError("it redirects from https to http")
    server = new.netloc.rpartition("@")[2]
    # A password in the address is for that server alone.
    is_same = (old.scheme, old.netloc.rpartition("@")[2].lower()) == (new.scheme, server.lower())
    return f"{new.scheme}://{old.netloc if is_same else server}{new.path.removesuffix(_REFS)}"


class Remote(AbstractContextManager["Remote"]):
    """A remote, safe to share between threads. It lists its refs once, so open one for each batch of checks."""

    def __init__(self, repository: Repository, address: str, *, allow_private: bool) -> None:
        self._repository = repository
        self._folder = local_path(address, repository)
        self._address = str(self._folder or address)
        self._allow_private = allow_private
        self._scratch = Path(tempfile.mkdtemp(prefix="leadline-remote-"))
        self._lock = threading.Lock()
        self._listing: dict[str, str] | GitError | None = None

    def __exit__(self, *exception: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def holds(self, commit: str, branch: str | None) -> bool:
        """Returns whether `branch` there, or else any branch or tag, leads to `commit`. Raises GitError if unsure."""
        with self._lock:
            refs = {name: tip for name, tip in self._refs().items() if branch is None or name == f"refs/heads/{branch}"}
            if commit in refs.values():
                return True
            scratch = Repository(self._scratch)
            answers = scratch.git("cat-file", "--batch-check", stdin="".join(f"{tip}\n" for tip in refs.values()))
            unknown = {line.split()[0] for line in answers.splitlines() if line.endswith(" missing")}
            if scratch.leads_to(commit, [tip for tip in refs.values() if tip not in unknown]):
                return True
            if not unknown:
                return False
            wanted = "".join(f"{name}\n" for name, tip in refs.items() if tip in unknown and "^" not in name)
            self._ask("fetch", "--quiet", "--no-tags", "--stdin", "--", self._address, stdin=wanted)
            return scratch.leads_to(commit, list(refs.values()))

    def _refs(self) -> dict[str, str]:
        if self._listing is None:
            try:
                self._guard()
                self._borrow_objects()
                lines = self._list().splitlines()
                self._listing = {name: tip for tip, _, name in (line.partition("\t") for line in lines)}
            except GitError as error:
                self._listing = error
        if isinstance(self._listing, GitError):
            raise self._listing
        return self._listing

    def _list(self) -> str:
        listing = ("ls-remote", "--heads", "--tags", "--")
        try:
            return self._ask(*listing, self._address)
        except GitError as error:
            if not _REDIRECTED.search(str(error)):
                raise
        try:
            self._follow_redirects()
            return self._ask(*listing, self._address)
        except GitError as error:
            raise GitError(f"{error}; give it its current address with `git remote set-url`") from None

    def _follow_redirects(self) -> None:
        """Finds the new address with Leadline's own client, since git would follow a redirect past the guard."""
        from leadline.bridges.http.fetch import Fetcher, FetchError

        refs_url = f"{self._address.rstrip('/')}{_REFS}?service=git-upload-pack"
        try:
            with Fetcher(allow_private=self._allow_private) as fetcher:
                page = fetcher.get(refs_url, timeout=_TIMEOUT_SECONDS)
        except FetchError as error:
            raise GitError(f"its redirect could not be followed: {error}") from None
        self._address = moved_address(self._address, str(page.url))
        self._guard()

    def _guard(self) -> None:
        if self._folder:
            return
        try:
            permitted_addresses(host_of(self._address), allow_private=self._allow_private)
        except (RefusedError, ValueError) as refusal:
            raise GitError(str(refusal)) from None
        except OSError:
            pass  # A name that does not resolve may still be an alias in the operator's ssh config.

    def _borrow_objects(self) -> None:
        object_format = self._repository.object_format
        git(self._scratch, "init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        (self._scratch / "objects/info/alternates").write_text(f"{self._repository.git_dir / 'objects'}\n")
        if self._repository.is_shallow:
            shutil.copy(self._repository.git_dir / "shallow", self._scratch / "shallow")

    def _ask(self, *args: str, stdin: str = "") -> str:
        env = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "SSH_ASKPASS_REQUIRE": "never"}
        settings = ("-c", "http.followRedirects=false", "-c", "core.alternateRefsCommand=true")
        return git(self._scratch, *settings, *args, stdin=stdin, timeout=_TIMEOUT_SECONDS, env=env)
