"""Which tests a command or a setting lets run."""

import posixpath
import re
import shlex
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

PYTHON, JAVASCRIPT = (".py",), (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
SOURCE_SUFFIXES = (*PYTHON, *JAVASCRIPT, ".go", ".rs")
_RUNNERS = {
    **dict.fromkeys(("pytest", "py.test", "unittest", "$(PYTEST)", "manage.py"), PYTHON),
    **dict.fromkeys(("jest", "vitest", "mocha", "--test"), JAVASCRIPT),
    "go": (".go",),
    "cargo": (".rs",),
}
_NAME_FILTERS = {"-k", "-m", "--deselect", "-t", "--testNamePattern", "-g", "--grep", "-f", "--fgrep", "-run", "-skip"}
_NAME_FILTERS |= {"--skip", "--test-name-pattern", "--test-skip-pattern", "--exclude-tag", "--tag", "--test"}
_SWITCHES = {"--lf", "--last-failed", "--co", "--collect-only", "-short", "--lib", "--no-run", "--onlyChanged"}
_EXCLUDES = {"--ignore", "--ignore-glob", "--exclude", "--testPathIgnorePatterns"}
_OTHER_VALUES = {"-p", "-c", "-n", "-o", "-r", "-R", "-W", "--cov", "--config", "--require", "--import", "--reporter"}
_INERT = {"echo", "printf", "true", ":", "exit", "cd", "set", "export"}


@dataclass
class Selection:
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
    """Runners take paths, globs and regular expressions; this reads all three as globs that may match anywhere."""
    pattern = pattern.replace("<rootDir>", "").replace("\\", "").partition("::")[0].removesuffix("...")
    pattern = re.sub(r"[?*+@]?\([^()]*\)[?*+]?|\{[^{}]*\}|\.\*|\*\*/", "*", pattern).strip("^$")
    pattern = posixpath.normpath(pattern.strip("/") or ".")
    module = pattern.replace(".", "/")
    forms = (f"*/{pattern}", f"*/{pattern}/*", f"*/{pattern}.*", f"*/{module}.py", f"*/{module}/*")
    return pattern == "." or any(fnmatchcase(f"/{path}", form) for form in forms)


def words(command: str) -> list[str]:
    try:
        return shlex.split(command, comments=True)
    except ValueError:
        return command.split()


def of_arguments(arguments: list[str], suffixes: tuple[str, ...], files: list[str]) -> Selection:
    selection, paths = Selection(suffixes), []
    remaining = iter(arguments)
    for argument in remaining:
        flag, equals, value = argument.partition("=")
        if flag in _NAME_FILTERS or flag in _EXCLUDES or flag in _OTHER_VALUES:
            value = value if equals else next(remaining, "")
            if flag in _EXCLUDES:
                selection.excludes += value.split("|")
            elif flag in _NAME_FILTERS:
                selection.filters.add(f"{flag} {value}")
        elif flag in _SWITCHES:
            selection.filters.add(flag)
        elif flag.startswith("--testPathPattern") and value:
            paths += [f"*{part}*" for part in value.split("|")]
        elif not argument.startswith("-") and any(matches(path, argument) for path in files):
            paths.append(argument)
            selection.filters |= {argument} if "::" in argument else set()
    selection.includes = [paths] if paths else []
    return selection


def of_script(script: str, files: list[str]) -> list[Selection] | None:
    """One selection for each runner that a shell script starts. None if it may start one in a way not known here."""
    selections, unknown = [], False
    for line in script.replace("\\\n", " ").splitlines():
        for command in re.split(r"&&|\|\|?|;", line):
            arguments = words(command.strip().lstrip("@-"))
            if not arguments or arguments[0] in _INERT or "install" in arguments:
                continue
            if not (selection := _of_command(arguments, files)):
                unknown = True
                continue
            if re.search(r"\|\| *(?:true|:|exit 0|echo)", line) or line.strip().lstrip("@").startswith("-"):
                selection.filters.add("a failure is ignored")
            selections.append(selection)
    return selections if selections or not unknown else None


def _of_command(arguments: list[str], files: list[str]) -> Selection | None:
    for index, word in enumerate(arguments):
        runner, rest = posixpath.basename(word), arguments[index + 1 :]
        if runner in ("go", "cargo", "manage.py") and rest[:1] != ["test"]:
            continue
        if runner in _RUNNERS:
            rest = rest[1:] if runner in ("go", "cargo", "manage.py") or rest[:1] == ["run"] else rest
            selection = of_arguments(rest, _RUNNERS[runner], files)
            if runner == "cargo" and rest and not rest[0].startswith(("-", "$")):
                selection.filters.add(f"cargo test {rest[0]}")
            return selection
    return None
