"""Works out which test files a script or a setting lets run."""

import posixpath
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from leadline.bridges.shell.scanning import split_commands
from leadline.bridges.test_command.runners import RUST
from leadline.bridges.test_command.selection import Selection, read_selection

_INERT = {"echo", "printf", "true", ":", "exit", "cd", "set", "export"}


@dataclass
class SuiteFilter:
    suffixes: tuple[str, ...]
    includes: list[list[str]] = field(default_factory=list)
    """A file must match one pattern of each list."""
    excludes: list[str] = field(default_factory=list)
    filters: set[str] = field(default_factory=set)
    """Whatever else leaves tests out or hides their failure, as it was written."""

    def covers(self, path: str) -> bool:
        included = all(any(matches(path, pattern) for pattern in patterns) for patterns in self.includes)
        return path.endswith(self.suffixes) and included and not any(matches(path, p) for p in self.excludes)


def matches(path: str, pattern: str) -> bool:
    """Reads a runner's path, glob or regular expression as a glob that may match anywhere in `path`."""
    pattern = pattern.replace("<rootDir>", "").replace("\\", "").partition("::")[0].removesuffix("...")
    pattern = re.sub(r"[?*+@]?\([^()]*\)[?*+]?|\{[^{}]*\}|\.\*|\*\*/", "*", pattern).strip("^$")
    pattern = posixpath.normpath(pattern.strip("/") or ".")
    module = pattern.replace(".", "/")
    forms = (f"*/{pattern}", f"*/{pattern}/*", f"*/{pattern}.*", f"*/{module}.py", f"*/{module}/*")
    return pattern == "." or any(fnmatchcase(f"/{path}", form) for form in forms)


def of_selection(selection: Selection, files: list[str]) -> SuiteFilter:
    """Takes an operand for a path only if it matches one of `files`, since it may be an unknown flag's value."""
    paths = [word for word in selection.operands if any(matches(path, word) for path in files)]
    filters = {*selection.filters, *(path for path in paths if "::" in path)}
    if selection.suffixes == RUST:
        filters |= {f"cargo test {name}" for name in selection.operands[:1] if not name.startswith("$")}
    paths += [f"*{part}*" for part in selection.patterns]
    return SuiteFilter(selection.suffixes, [paths] if paths else [], sorted(selection.excludes), filters)


def of_script(script: str, files: list[str]) -> list[SuiteFilter] | None:
    """Returns a filter for each runner that a script starts, or None if it may start one in a way not known here."""
    found, unknown = [], False
    for line in script.replace("\\\n", " ").splitlines():
        for argv in split_commands(re.sub(r"^[\s@-]+|(?:^|\s)#[^'\"]*$|^\s*#.*", "", line)):
            if argv[0] in _INERT or "install" in argv:
                continue
            # A script may put any launcher before its runner.
            readings = (read_selection(argv[at:], even_if_none_run=True) for at in range(len(argv)))
            if not (selection := next((reading for reading in readings if reading and reading.suffixes), None)):
                unknown = True
                continue
            found.append(of_selection(selection, files))
            if re.search(r"\|\| *(?:true|:|exit 0|echo)", line) or line.strip().lstrip("@").startswith("-"):
                found[-1].filters.add("a failure is ignored")
    return found if found or not unknown else None
