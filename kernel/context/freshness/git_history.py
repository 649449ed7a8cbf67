"""Asks git about the history of a repository's files, without running the repository's filters or hooks."""

import hashlib
import re
import time
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, NamedTuple

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.bridges.git.command import GitError, git, git_bytes
from leadline.kernel.context.formats.facts import Fact, claim_of, identities, schema_errors
from leadline.kernel.context.formats.rows import parse_row
from leadline.kernel.context.tree import FEATURES, ContextTree

Memo = Callable[[str, str, Callable[[], Any]], Any]
"""A cache of JSON values. It takes a name, the state that the value holds for, and a function that computes it."""

_LOG = ("-c", "core.quotePath=false", "log", "--no-show-signature", "--no-renames", "--no-follow", "--no-color")
_PATCHES = ("--reverse", "--topo-order", "--root", "-m", "-p", "-U0", "--text", "--no-textconv", "--no-ext-diff")
_FACTS_FILE = re.compile(r"/([^/]+)/FACTS\.jsonl\t?$")


class RowOrigin(NamedTuple):
    commit: str
    time: int
    claim: Json


def no_memo(name: str, state: str, work: Callable[[], Any]) -> Any:
    return work()


def _valid_row(line: str) -> Json | None:
    try:
        row = parse_row(line.strip().lstrip("\ufeff"))
    except LeadlineError:
        return None
    return None if schema_errors(row) else row


class GitHistory:
    """A repository's history. All calls share one time limit, after which they raise GitError."""

    def __init__(self, tree: ContextTree, seconds: float, memo: Memo = no_memo) -> None:
        self._tree, self._deadline, self._memo = tree, time.monotonic() + seconds, memo
        self._by_route: dict[str, dict[str, RowOrigin]] = {}

    def check_time(self) -> float:
        """Returns the seconds that are left."""
        if (left := self._deadline - time.monotonic()) <= 0:
            raise GitError("the check for drift took too long")
        return left

    def _git(self, *arguments: str, stdin: str = "") -> str:
        literal = {"GIT_LITERAL_PATHSPECS": "1"}
        return git(self._tree.root, *arguments, stdin=stdin, timeout=self.check_time(), env=literal)

    @cached_property
    def head(self) -> str | None:
        if not any((folder / ".git").exists() for folder in (self._tree.root, *self._tree.root.parents)):
            return None
        try:
            return self._git("rev-parse", "--verify", "--quiet", "HEAD").strip()
        except GitError:
            return None

    def blobs(self, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Returns the content ID of each (commit, path) that is a file."""
        if not wanted:
            return {}
        question = "".join(f"{commit}:./{path}\n" for commit, path in wanted)
        answers = self._git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=question).split("\n")
        return {pair: line[5:] for pair, line in zip(wanted, answers, strict=False) if line.startswith("blob ")}

    def known(self, contents: Collection[str]) -> set[str]:
        """Returns those of the abbreviated content IDs whose content this clone has."""
        if not contents or not self.head:
            return set()
        question = "".join(f"{each}\n" for each in contents)
        answers = self._git("cat-file", "--batch-check=%(objecttype)", stdin=question).split("\n")
        return {each for each, line in zip(contents, answers, strict=False) if line == "blob"}

    def ignored(self, paths: Collection[str]) -> set[str]:
        """Returns those of the files that git ignores, or none if it cannot be asked."""
        question = "".join(f"./{path}\0" for path in paths)
        try:
            answer = git(self._tree.root, "check-ignore", "-z", "--stdin", stdin=question, timeout=self.check_time())
        except GitError:
            return set()
        return {path.removeprefix("./") for path in answer.split("\0")}

    def cut_off_at(self) -> set[str]:
        """Returns the oldest commits of a shallow clone, or none if it has the whole history."""
        if not self.head or self._git("rev-parse", "--is-shallow-repository").strip() != "true":
            return set()
        return set(self._git("rev-list", "--max-parents=0", "HEAD").split())

    def read(self, blob: str) -> bytes:
        return git_bytes(self._tree.root, "cat-file", "blob", blob, timeout=self.check_time())

    def origin_of(self, fact: Fact) -> RowOrigin | None:
        """Returns where the fact first appeared with its present `confirmed_at`, in whichever pack."""
        if fact.route not in self._by_route:
            name = f"origins {fact.route}"
            self._by_route[fact.route] = self._memo(name, self._facts_head, lambda: self._origins.get(fact.route, {}))
        names, own = identities(fact.route, fact.row), self._by_route[fact.route]
        if not (found := next((own[name] for name in names if name in own), None)):
            # The row may have been moved here since the last commit.
            found = self._memo(f"origin {names[1]}", self._facts_head, lambda: self._in_any_pack(names[1]))
        return RowOrigin(*found) if found else None

    @cached_property
    def _facts_head(self) -> str:
        """Returns the last commit that changed a pack. Origins hold until the next one, whatever else is committed."""
        log = (*_LOG, "-1", "--format=%H", "HEAD", "--", FEATURES)
        return str(self._memo("facts head", self.head or "", lambda: self._git(*log).strip()))

    def _in_any_pack(self, name: str) -> RowOrigin | None:
        return next((origins[name] for origins in self._origins.values() if name in origins), None)

    @cached_property
    def _origins(self) -> dict[str, dict[str, RowOrigin]]:
        """Maps each pack, and each of the `identities` of every row that it ever had, to the row's origin."""
        known, by_route = dict[str, RowOrigin](), dict[str, dict[str, RowOrigin]]()
        commit, when, route = "", 0, ""
        for line in self._git(*_LOG, *_PATCHES, "--format=%x01%H %at", "HEAD", "--", FEATURES).split("\n"):
            if line.startswith("\x01"):
                commit, when = line[1:].split()[0], int(line.split()[1])
            elif line.startswith("+++ "):
                route = found[1] if (found := _FACTS_FILE.search(line)) else ""
            elif route and line.startswith("+") and (row := _valid_row(line[1:])):
                names = identities(route, row)
                origin = next((known[name] for name in names if name in known), RowOrigin(commit, when, claim_of(row)))
                for name in names:
                    by_route.setdefault(route, {})[name] = known.setdefault(name, origin)
        return by_route

    def versions(self, path: str) -> list[tuple[str, int]]:
        """Returns the commits that added or changed the file, newest first, each with its time."""
        log = (*_LOG, "--diff-filter=AM", "--format=%H %at", "HEAD", "--", path)
        lines: list[str] = self._memo(f"versions {path}", self.head or "", lambda: self._git(*log).splitlines())
        return [(line.split()[0], int(line.split()[1])) for line in lines]

    def differs(self, path: str, blob: str) -> bool:
        """Tells whether the file on disk differs from the blob in more than its line ends."""
        if (raw := self._tree.read_bytes(path)) is None or (self._tree.root / path).is_symlink():
            return False
        unix, algorithm = raw.replace(b"\r\n", b"\n"), "sha1" if len(blob) == 40 else "sha256"
        for content in (raw, unix, unix.replace(b"\n", b"\r\n")):
            if hashlib.new(algorithm, b"blob %d\0" % len(content) + content).hexdigest() == blob:
                return False
        # A file that git converts, as LFS does, never equals what is stored.
        attributes = self._git("check-attr", "filter", "ident", "working-tree-encoding", "--", path)
        return all(line.endswith((": unspecified", ": unset")) for line in attributes.splitlines())
