"""Chooses the files that facts are drafted from: the project's own, and none that git ignores."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.command import GitError, NoRepositoryError, git
from leadline.bridges.source_code.code_quotes import QuotableCode
from leadline.bridges.source_code.languages import CODE, PROSE, read_outline
from leadline.bridges.source_code.outline import Outline
from leadline.kernel.context.setup.init import ADAPTERS
from leadline.kernel.context.tree import CONTEXT, ContextTree

MAX_FILES = 1500
MAX_BYTES = 256 * 1024
MANIFESTS = ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "Cargo.toml", "go.mod", "Makefile")
_FOREIGN = re.compile(
    r"(?:^|/)(?:\.[^/]*|_?vendor(?:ed)?|third[_-]?party|node_modules|bower_components|site-packages|venv|_?build|dist"
    r"|target|generated|__\w+__|tests?|test-d|specs?|e2e|integration-tests?|testdata|fixtures?|examples?|samples?|demos?|templates"
    r"|bench(?:es|marks?)?|migrations|locales?|static)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|\.[^/]*)$|[._-](?:test|spec|min|pb2?|gen|generated|bundle)\.\w+$|\.pyi$"
    r"|(?:^|/)docs?/.*\.(?:py|js)$",
    re.I,
)
_NOT_ABOUT_TODAY = re.compile(
    r"change|history|news|release|licen[cs]e|conduct|authors|contributors|credits|governance|sponsor|migrat|upgrad"
    r"|roadmap|todo|issue|pull_request|blog|tutorial",
    re.I,
)
_GENERATED = re.compile(r"^\W+.*(?:@generated|do not edit|auto-?generated|generated (?:by|from|with) )", re.I | re.M)
_LONGEST_MEAN_LINE = 300


@dataclass
class ProjectFile:
    path: str
    text: str

    @cached_property
    def outline(self) -> Outline:
        return read_outline(self.path, self.text)

    @cached_property
    def quotable(self) -> QuotableCode:
        return QuotableCode(self.path, self.text)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def role(self) -> str:
        return role_of(self.path)


def role_of(path: str) -> str:
    """Returns `manifest`, `code`, `prose`, or nothing for a file that is not read."""
    file = PurePosixPath(path)
    if file.name in MANIFESTS:
        return "manifest"
    if file.suffix.lower() in PROSE:
        # Agents read their own instructions already.
        return "" if path in ADAPTERS.values() or _NOT_ABOUT_TODAY.search(path) else "prose"
    return "code" if file.suffix.lower() in CODE else ""


def project_files(tree: ContextTree, within: Sequence[str], skipped: list[tuple[str, str]]) -> Iterator[ProjectFile]:
    """Yields the files nearest to the root first. One that a limit keeps out is added to `skipped`, with the reason."""
    paths = [path for path in _listed(tree) if path.isprintable() and not path.startswith(f"{CONTEXT}/")]
    for folder in within:
        if not any(f"{path}/".startswith(f"{folder}/") for path in paths) and folder:
            raise LeadlineError(f"--paths names {folder}, where there is no file that git would keep.")

    def is_wanted(path: str) -> bool:
        # What is asked for by name is read even if it is called `examples` or `build`.
        rests = [path[len(folder) :] for folder in within or [""] if not folder or f"{path}/".startswith(f"{folder}/")]
        return bool(role_of(path)) and any(not _FOREIGN.search(rest) for rest in rests)

    paths = _not_marked_foreign(tree, sorted(filter(is_wanted, paths), key=lambda path: (path.count("/"), path)))
    if len(paths) > MAX_FILES:
        skipped.append((f"{len(paths) - MAX_FILES:,} files", f"only {MAX_FILES:,} are read in one run; use --paths"))
    for path in paths[:MAX_FILES]:
        try:
            if (tree.root / path).is_symlink() or not tree.exists(path):
                continue
            if tree.path(path).stat().st_size > MAX_BYTES:
                raise LeadlineError(f"it is larger than {MAX_BYTES // 1024} KiB")
            text = tree.read(path) or ""
        except (LeadlineError, OSError) as error:
            skipped.append((path, str(error)))
            continue
        is_minified = role_of(path) == "code" and len(text) > _LONGEST_MEAN_LINE * (text.count("\n") + 3)
        if not (is_minified or "\0" in text or _GENERATED.search("\n".join(text.split("\n", 8)[:8]))):
            yield ProjectFile(path, text)


def _listed(tree: ContextTree) -> list[str]:
    command = "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    try:
        try:
            listing = git(tree.root, *command)
        except NoRepositoryError:
            # An empty repository elsewhere lets git apply the .gitignore files of a plain folder.
            with tempfile.TemporaryDirectory() as empty:
                git(Path(empty), "init", "-q", "--bare", "--template=")
                listing = git(tree.root, f"--git-dir={empty}", "--work-tree=.", *command)
    except GitError as error:
        raise LeadlineError(f"Cannot list the repository's files: {error}.") from None
    return sorted(set(filter(None, listing.split("\0"))))


def _not_marked_foreign(tree: ContextTree, paths: list[str]) -> list[str]:
    """Leaves out what .gitattributes calls vendored or generated."""
    try:
        question = "check-attr", "-z", "--stdin", "linguist-vendored", "linguist-generated"
        fields = git(tree.root, *question, stdin="\0".join(paths)).split("\0")
    except GitError:
        return paths
    marked = {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}
    return [path for path in paths if path not in marked]
