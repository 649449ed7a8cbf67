"""Works out from a project's settings and scripts which tests they let run."""

import ast
import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from leadline.bridges.shell.scanning import split_arguments, split_commands
from leadline.bridges.test_command.runners import JAVASCRIPT, PYTEST, PYTHON, RUST
from leadline.bridges.test_command.selection import Selection, read_arguments, read_selection
from leadline.bridges.test_source import python

_INERT = {"echo", "printf", "true", ":", "exit", "cd", "set", "export"}
SETTINGS_FILE = re.compile(
    r"\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|package\.json|Cargo\.toml"
    r"|(?:GNU)?[Mm]akefile|[Jj]ustfile|(?:jest|vitest|vite)\.config\.\w+|\.mocharc\.\w+|[\w-]*test[\w-]*\.sh"
)
_JS_LIST = re.compile(
    r"""\b(testPathIgnorePatterns|exclude|ignore|testMatch|include|spec|roots)["']?\s*:\s*(\[(?:"[^"]*"|'[^']*'|[^]"'])*+]|"[^"]*"|'[^']*')"""
)
_JS_FILTER = re.compile(r"""\b(testNamePattern|grep|fgrep)["']?\s*:\s*([^,\n}]+)""")
_JS_UNRELATED = re.compile(r"\b(?:coverage|optimizeDeps|deps|typecheck)\s*:\s*\{[^{}]*\}")
_HOOKS = {
    "pytest_ignore_collect": "return",
    "pytest_collection_modifyitems": r"mark\.(?:skip|xfail)|items(?:\[:\] =(?! sorted)|\.(?:remove|clear|pop))",
    "pytest_runtest_setup": r"pytest\.(?:skip|xfail)",
    "pytest_runtest_makereport": r"\.outcome = ",
    "pytest_sessionfinish": r"\.exitstatus = ",
}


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


def tool_settings(sources: Mapping[str, str], files: list[str]) -> dict[tuple[str, str], SuiteFilter]:
    """Returns the filters by folder and tool, so that settings may move from one file to another."""
    found: dict[tuple[str, str], SuiteFilter] = {}
    for path, source in sources.items():
        folder, name = posixpath.split(path)
        try:
            parts = list(_settings(name, source, files))
        except (ValueError, configparser.Error, AttributeError, TypeError):
            continue  # The runner cannot read it either.
        for tool, part in parts:
            whole = found.setdefault((folder, tool), SuiteFilter(part.suffixes))
            whole.includes += part.includes
            whole.excludes += part.excludes
            whole.filters |= part.filters
    return found


def _settings(name: str, source: str, files: list[str]) -> Iterator[tuple[str, SuiteFilter]]:
    if name == "conftest.py":
        yield "pytest", _conftest(source)
    elif name == "Cargo.toml":
        switches = re.findall(r"^(?:test|autotests|doctest) *= *false", source, re.MULTILINE)
        yield "cargo", SuiteFilter(RUST, filters={" ".join(switch.split()) for switch in switches})
    elif name.endswith(".toml"):
        document = tomllib.loads(source)
        options = document.get("tool", document).get("pytest", {})
        yield "pytest", _pytest(options.get("ini_options", options), files)
    elif name.endswith((".ini", ".cfg")):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(source)
        yield from (("pytest", _pytest(parser[key], files)) for key in ("pytest", "tool:pytest") if key in parser)
    elif name == "package.json":
        package = json.loads(source)
        yield "JavaScript test", _javascript(json.dumps([package.get("jest"), package.get("mocha")]))
    elif ".config." in name or name.startswith(".mocharc"):
        yield "JavaScript test", _javascript(source.partition("test:")[2] if name.startswith("vite.") else source)


def _pytest(options: Mapping[str, Any], files: list[str]) -> SuiteFilter:
    def listed(key: str) -> list[str]:
        value = options.get(key, [])
        return split_arguments(value if isinstance(value, str) else " ".join(_quoted(item) for item in value))

    selection = of_selection(read_arguments(PYTEST, listed("addopts")), files)
    selection.includes += [patterns for key in ("testpaths", "python_files") if (patterns := listed(key))]
    selection.excludes += [f"{folder}/*" for folder in listed("norecursedirs") if folder != ".*"]
    if (patterns := listed("python_functions")) and not {"test", "test_", "test*", "test_*"} & set(patterns):
        selection.filters.add(f"python_functions {' '.join(patterns)}")
    return selection


def _quoted(item: str) -> str:
    """Quotes a list's item as one argument, unless it holds a flag and its value."""
    return item if item.startswith("-") else json.dumps(item)


def _conftest(source: str) -> SuiteFilter:
    selection, module = SuiteFilter(PYTHON), python.parse(source)
    for node in ast.walk(module) if module else ():
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr):
            if ast.unparse(node).startswith("collect_ignore"):
                selection.excludes += [str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant)]
        elif isinstance(node, ast.FunctionDef):
            code = ast.unparse(node)
            sign = _HOOKS.get(node.name) or (r"pytest\.(?:skip|xfail)" if "autouse=True" in code else None)
            times = len(re.findall(sign, code)) if sign else 0
            selection.filters |= {f"{node.name} in conftest.py" + " again" * bool(n) for n in range(times)}
    return selection


def _javascript(source: str) -> SuiteFilter:
    source = _JS_UNRELATED.sub("", re.sub(r"(?m)^[ \t]*//.*", "", source))
    selection = SuiteFilter(JAVASCRIPT, filters={f"{key} {value.strip()}" for key, value in _JS_FILTER.findall(source)})
    included: list[str] = []
    for key, value in _JS_LIST.findall(source):
        patterns = re.findall(r"""["']([^"']+)["']""", value)
        (selection.excludes if key in ("testPathIgnorePatterns", "exclude", "ignore") else included).extend(patterns)
    selection.includes = [included] if included else []
    return selection


def scripts(sources: Mapping[str, str], files: list[str], command: str) -> dict[tuple[str, str], list[SuiteFilter]]:
    """Returns the filters of the `test` script or target and of any that `command` names, with what they call."""
    found = {}
    for path, source in sources.items():
        folder, name = posixpath.split(path)
        recipes = _recipes(name, source)
        for recipe in recipes.keys() & {"test", *map(posixpath.basename, split_arguments(command))}:
            if (selections := of_script(_inline(recipe, recipes), files)) is not None:
                # A shell script is usually run from the top of the project, wherever it is kept.
                found[("", path) if recipe == name else (folder, f'"{recipe}" in {path}')] = selections
    return found


def _recipes(name: str, source: str) -> dict[str, str]:
    if name.endswith(".sh"):
        return {name: source}
    if name == "package.json":
        try:
            return {key: str(script) for key, script in json.loads(source)["scripts"].items()}
        except (ValueError, LookupError, AttributeError, TypeError):
            return {}
    if not name.lower().endswith(("makefile", "justfile")):
        return {}
    variables = dict(re.findall(r"(?m)^(\w+) *[:?]?= *(.*)", source))
    source = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0]), source)
    rules = re.findall(r"(?m)^([\w.-]+) *:(?!=)([^#\n]*).*((?:\n[ \t].*)*)", source)
    return {target: "".join(f"\nmake {need}" for need in needs.split()) + body for target, needs, body in rules}


def _inline(recipe: str, recipes: Mapping[str, str]) -> str:
    reached = [recipe]
    for name in reached:
        called = re.findall(r"(?:run(?:-script)?|yarn|pnpm|make|just|\$\(MAKE\)) +(?=([\w:.-]+))", recipes[name])
        reached += [other for other in dict.fromkeys(called) if other in recipes and other not in reached]
    return "\n".join(recipes[name] for name in reached)
