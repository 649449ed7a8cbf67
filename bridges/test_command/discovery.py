"""Finds the commands that run a project's own tests. A new kind of project is one function and one row."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.file_search import INSTALLED
from leadline.bridges.base.files import decode, read_json

_PYTHON_TESTS = (
    "test*.py", "*_test.py", "*/test*.py", "*/*_test.py",
    "test*/*/test*.py", "*/tests/test*.py", "src/*/tests/test*.py", "test*/*/*/test*.py",
)  # fmt: skip
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test", "bun.lock": "bun run test"}
_BY_FILE = {
    "go.mod": "go test ./...",
    "Cargo.toml": "cargo test --no-fail-fast",
    "pom.xml": "mvn -B test",
    "gradlew": "./gradlew test",
    ".rspec": "bundle exec rspec",
    "mix.exs": "mix test",
    "*.sln": "dotnet test",
}

Suite = list[str]
"""Commands for the same tests, the likeliest first. Only running them tells which works on this machine."""


def find_suites(folder: Path, installed_in: Path) -> list[Suite]:
    """Returns a suite for each language of the project. `installed_in` has its environment, if `folder` is a copy."""
    found = [suite for find in _FINDERS if (suite := find(folder, installed_in))]
    found += [[command] for name, command in _BY_FILE.items() if any(folder.glob(name))]
    return found or list(filter(None, [_task(folder)]))


def _python(folder: Path, installed_in: Path) -> Suite:
    tests = (path.relative_to(folder) for pattern in _PYTHON_TESTS for path in folder.glob(pattern))
    if not (test := next((path for path in tests if INSTALLED.isdisjoint(path.parts) and str(path)[0] != "."), None)):
        return []
    pythons = [*_own_pythons(folder, installed_in), "python3"]
    by_pytest = [f"{python} -m pytest -q" for python in pythons] + ["pytest -q"] * bool(shutil.which("pytest"))
    by_pytest += [f"{shlex.quote(sys.executable)} -m pytest -q"] * bool(find_spec("pytest"))
    start = "" if len(test.parts) == 1 or (folder / test.parts[0] / "__init__.py").exists() else test.parts[0]
    commands = [*by_pytest, f"{pythons[0]} -m unittest discover" + (f" -s {shlex.quote(start)}" if start else "")]
    if (folder / "manage.py").exists() and not any("DJANGO_SETTINGS" in _text(p) for p in _pytest_settings(folder)):
        commands.insert(0, f"{pythons[0]} manage.py test")
    return [_import_prefix(folder, installed_in) + command for command in commands]


def in_own_environment(command: str, folder: Path, installed_in: Path) -> str:
    """Makes a command that begins with a bare `pytest` or `python` run as it would with the project's activated."""
    if not (start := re.match(r"(pytest|python3?)(?: |$)", command)):
        return command
    if not os.environ.get("VIRTUAL_ENV") and (pythons := _own_pythons(folder, installed_in)):
        environment = (folder / shlex.split(pythons[0])[0]).parent.parent
        is_shared = "include-system-site-packages = true" in _text(environment / "pyvenv.cfg")
        if start[1] != "pytest" or is_shared or (environment / "bin/pytest").exists():
            command = pythons[0] + " -m pytest" * (start[1] == "pytest") + command[len(start[1]) :]
    return _import_prefix(folder, installed_in) + command


def _own_pythons(folder: Path, installed_in: Path) -> list[str]:
    environments = (installed_in / name / "bin/python" for name in (".venv", "venv", "env"))
    own = [path.relative_to(folder) if installed_in == folder else path for path in environments if path.exists()]
    return [shlex.quote(str(path)) for path in own]


def _import_prefix(folder: Path, installed_in: Path) -> str:
    """An editable install would import the original's code in place of the copy's."""
    return "PYTHONPATH=src " if installed_in != folder and (folder / "src").is_dir() else ""


def _pytest_settings(folder: Path) -> list[Path]:
    return [folder / name for name in ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")]


def _node(folder: Path, installed_in: Path) -> Suite:
    script = ""
    with contextlib.suppress(LeadlineError, LookupError, TypeError):
        script = str(read_json(folder / "package.json")["scripts"]["test"])
    if not script.strip() or "no test specified" in script:
        return []
    managers = [command for name, command in _LOCK_FILES.items() if (folder / name).exists()]
    # These would wait for changes.
    prefix = "CI=true " if re.search("react-scripts|craco|vitest", script) else ""
    return [prefix + command for command in (*managers, "npm test")]


def _task(folder: Path) -> Suite:
    files = {"Makefile": "make test", "justfile": "just test"}
    return [command for name, command in files.items() if re.search(r"^test\s*:(?!=)", _text(folder / name), re.M)]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return decode(path.read_bytes()) if path.is_file() else ""
    return ""


_FINDERS: tuple[Callable[[Path, Path], Suite], ...] = (_python, _node)
