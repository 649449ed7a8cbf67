"""Finds how a suite is weaker than it was at a base commit."""

import posixpath
import re
from collections.abc import Iterator
from importlib import import_module

from leadline.bridges.base.text import counted
from leadline.bridges.git.trees import Tree
from leadline.bridges.test_command.runners import JAVASCRIPT
from leadline.bridges.test_source import settings
from leadline.bridges.test_source.cases import ASSERTING_NAME, Function, Helpers
from leadline.bridges.test_source.pairs import SuiteComparison
from leadline.bridges.test_source.settings import SuiteFilter

_READERS = {".py": "python", ".go": "go", ".rs": "rust", **dict.fromkeys(JAVASCRIPT, "javascript")}
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$|_test\.go$|(?:^|/)tests/.*\.rs$"
    r"|(?:[._-](?:test|spec)|(?:^|/)(?:__tests__|tests?|spec)/.*|(?:^|/)test(?:-[^/]*)?)\.[cm]?[jt]sx?$"
)
_SUPPORT_FILE = re.compile(r"(?:^|/)(?:tests?|testing|__tests__|spec|test_?utils?|test-utils)[/.]|conftest\.py$")
_OTHER_TEST_FILE = re.compile(r"(?:_test|_spec|Tests?)\.\w+$|\.bats$|(?:^|/)(?:testdata|__snapshots__|__mocks__)/")
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|vendor|site-packages|third_party|testdata)/")
_MOST_SUPPORT_FILES = 300


def weakenings(base: Tree, head: Tree, command: str) -> list[str]:
    """Returns a line for each test that is deleted, skipped or checks less, and each setting that leaves tests out."""
    paths = sorted(path for path in base.files.keys() | head.files.keys() if not _FOREIGN.search(path))
    code = [path for path in paths if posixpath.splitext(path)[1] in _READERS]
    changed = {path for path in code if base.files.get(path) != head.files.get(path)}
    support = [path for path in code if _SUPPORT_FILE.search(path) and not _TEST_FILE.search(path)]
    wanted = changed.union(support[:_MOST_SUPPORT_FILES]) if changed else set()
    before, after = _read(base, wanted), _read(head, wanted)
    # A file that cannot be read on one side says nothing about its tests.
    for path in (wanted & head.files.keys()) - after.keys():
        before.pop(path, None)
    old_helpers, new_helpers = Helpers(before), Helpers(after)
    comparison = SuiteComparison(_tests(before, old_helpers), _tests(after, new_helpers))
    lines = list(comparison.weakenings())
    for path in sorted(changed.intersection(support) & before.keys() & after.keys()):
        asserting = {helper.title for helper in before[path] if old_helpers.expand(helper).assertions}
        emptied = (helper for helper in after[path] if not new_helpers.expand(helper).assertions)
        lines += [f"the helper {helper.title} no longer asserts" for helper in emptied if helper.title in asserting]
    kept = {(path, path) for path in code if _TEST_FILE.search(path) and path in base.files and path in head.files}
    moves = sorted(kept | {(old.path, new.path) for old, new in comparison.pairs})
    lines += _deselections(base, head, paths, moves, comparison, command)
    return list(dict.fromkeys(lines))


def adds_tests(base: Tree, head: Tree) -> bool:
    """Returns whether there is a test that the base lacks, under any name."""
    changed = {path for path, name in head.files.items() if name != base.files.get(path)}
    code = {path for path in changed if posixpath.splitext(path)[1] in _READERS}
    before, after = (_tests(files, Helpers(files)) for files in (_read(base, code), _read(head, code)))
    return len(SuiteComparison(before, after).pairs) < len(after)


def is_part_of_tests(path: str) -> bool:
    """Returns whether a file is a test in any language, or is there to support or configure tests."""
    is_settings = settings.SETTINGS_FILE.fullmatch(posixpath.basename(path))
    return bool(_TEST_FILE.search(path) or _SUPPORT_FILE.search(path) or _OTHER_TEST_FILE.search(path) or is_settings)


def _read(tree: Tree, paths: set[str]) -> dict[str, list[Function]]:
    found = {}
    for path, source in tree.read(sorted(paths)).items():
        is_test_file = bool(_TEST_FILE.search(path))
        reader = import_module(f"leadline.bridges.test_source.{_READERS[posixpath.splitext(path)[1]]}")
        try:
            functions: list[Function] | None = reader.read(path, source, is_test_file)
        except RecursionError:
            continue
        if functions is not None:
            for_tests = is_test_file or path.endswith(".rs") or _SUPPORT_FILE.search(path)
            found[path] = [function for function in functions if for_tests or ASSERTING_NAME.match(function.name)]
    return found


def _tests(files: dict[str, list[Function]], helpers: Helpers) -> list[Function]:
    return [helpers.expand(function) for functions in files.values() for function in functions if function.is_test]


def _deselections(
    base: Tree, head: Tree, paths: list[str], moves: list[tuple[str, str]], comparison: SuiteComparison, command: str
) -> Iterator[str]:
    names = [path for path in paths if settings.SETTINGS_FILE.fullmatch(posixpath.basename(path))]
    old_sources, new_sources = base.read(names), head.read(names)
    old_files, new_files = [old for old, _ in moves], [new for _, new in moves]
    old_tools = settings.tool_settings(old_sources, old_files)
    new_tools = settings.tool_settings(new_sources, new_files)
    for (folder, tool), now in new_tools.items():
        earlier = old_tools.get((folder, tool), SuiteFilter(now.suffixes))
        yield from _narrowing(f"the {tool} settings in {folder or '.'}/", folder, [earlier], [now], moves)
    old_scripts = settings.scripts(old_sources, old_files, command)
    new_scripts = settings.scripts(new_sources, new_files, command)
    for folder, title in sorted(old_scripts.keys() & new_scripts.keys()):
        yield from _narrowing(title, folder, old_scripts[folder, title], new_scripts[folder, title], moves)
    in_force = [*new_tools.values(), *(selection for script in new_scripts.values() for selection in script)]
    expressions = " ".join([command, *(text for selection in in_force for text in selection.filters)])
    left_out = set(re.findall(r"\bnot (\w+)", expressions))
    for old, new in comparison.pairs:
        if marks := (new.marks - old.marks) & left_out:
            yield f"{new.title} is newly deselected by the mark {min(marks)}"


def _narrowing(
    title: str, folder: str, before: list[SuiteFilter], after: list[SuiteFilter], moves: list[tuple[str, str]]
) -> Iterator[str]:
    def covered(path: str, selections: list[SuiteFilter]) -> bool:
        return any(selection.covers(path.removeprefix(prefix)) for selection in selections)

    prefix = f"{folder}/" if folder else ""
    inside = [(old, new) for old, new in moves if old.startswith(prefix) and (old != new or before != after)]
    inside = [(old, new) for old, new in inside if covered(old, before)]
    if dropped := sorted({new for _, new in inside if not covered(new, after)}):
        more = f" and {counted(len(dropped) - 1, 'more file')}" if len(dropped) > 1 else ""
        yield f"{dropped[0]}{more} newly left out by {title}"
    # A filter costs nothing if another run in the same script goes without it.
    shared = set.intersection(*(selection.filters for selection in after)) if after and inside else set()
    for text in sorted(shared.difference(*(selection.filters for selection in before))):
        yield f"tests newly deselected or excused by {title}: {text}"
