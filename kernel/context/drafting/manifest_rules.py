"""Rules for manifests: what a package is, what it needs, and how it is built, tested and started."""

import configparser
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.proposals import Proposal, shortened
from leadline.kernel.context.setup.init import SCRIPTS

_TASK = re.compile(
    r"(?:test|build|lint|check|typecheck|format|fmt|start|dev|serve|e2e|unit|generate|migrate|install)s?"
)
_KEYS = {
    "package.json": {
        "description": "is described as: {}",
        "main": "has its entry point in `{}`",
        "type": "has the module type `{}`",
        "engines.node": "needs Node `{}`",
        "packageManager": "is managed with `{}`",
        "workspaces": "has the workspaces `{}`",
    },
    "pyproject.toml": {
        "project.description": "is described as: {}",
        "tool.poetry.description": "is described as: {}",
        "project.requires-python": "needs Python `{}`",
        "tool.poetry.dependencies.python": "needs Python `{}`",
        "project.dependencies": "depends on `{}`",
        "build-system.build-backend": "is built with the backend `{}`",
        "tool.pytest.ini_options.testpaths": "has its tests, which run with `pytest`, in `{}`",
        "tool.pytest.ini_options.addopts": "runs its tests with `pytest`, with the options `{}`",
        "tool.ruff.line-length": "has lines of up to {} characters, as set for `ruff`",
        "tool.black.line-length": "has lines of up to {} characters, as set for `black`",
        "tool.mypy.strict": "sets `strict` to `{}` for type checks with `mypy`",
    },
    "setup.cfg": {
        "metadata.description": "is described as: {}",
        "options.python_requires": "needs Python `{}`",
        "tool:pytest.testpaths": "has its tests, which run with `pytest`, in `{}`",
        "options.entry_points.console_scripts": "installs the commands `{}`",
    },
    "pytest.ini": {"pytest.testpaths": "has its tests, which run with `pytest`, in `{}`"},
    "tox.ini": {"testenv.commands": "is tested with `tox`, which runs `{}`"},
    "Cargo.toml": {
        "package.description": "is described as: {}",
        "package.edition": "is built with `cargo build` and tested with `cargo test`, in Rust's {} edition",
        "package.rust-version": "needs Rust `{}`",
        "workspace.members": "has the workspace members `{}`",
        "features.default": "has the default features `{}`",
    },
}
"""For each manifest, its keys that are worth a fact. The first word of each phrase is the predicate."""
_COMMAND_TABLES = ("bin", "project.scripts", "tool.poetry.scripts")
_LONGEST_VALUE = 240


def manifest(file: ProjectFile, package_manager: str) -> Iterator[Proposal]:
    if file.name in ("Makefile", "go.mod"):
        yield from (_make_targets if file.name == "Makefile" else _go_module)(file)
        return
    values = dict(_flattened(_parsed(file), ""))
    name = next(filter(None, map(values.get, ("name", "project.name", "package.name", "metadata.name"))), "")
    folder = file.path.rpartition("/")[0]
    package = (f"The package `{name}`" if name else "The project") + (f" in {folder}" if folder else "")
    for key, value in values.items():
        table, _, last = key.rpartition(".")
        if phrase := _KEYS[file.name].get(key):
            verb, _, rest = phrase.partition(" ")
            yield from _of_key(file, key, (package, verb, rest.format(value)))
        elif table in _COMMAND_TABLES or key == "bin":
            command = name.rpartition("/")[2] if key == "bin" else last
            yield from _of_key(file, key, (f"The command `{command}`", "has its entry point in", f"`{value}`"))
        elif table == "scripts" and last not in SCRIPTS and _TASK.fullmatch(last.partition(":")[0]):
            subject = f"`{package_manager} run {last}`" + (f" in {folder}" if folder else "")
            yield from _of_key(file, key, (subject, "runs", f"`{value}`"), 0.55 ** last.count(":"))


def _parsed(file: ProjectFile) -> Any:
    try:
        if file.name.endswith(".json"):
            return parse_json(file.text, file.path)
        if file.name.endswith(".toml"):
            return tomllib.loads(file.text)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(file.text)
        sections = {name: dict(section) for name, section in parser.items()}
        if file.name == "tox.ini" and "commands" in (tests := sections.get("testenv", {})):
            tests["commands"] = _tox_commands(tests["commands"])
        return sections
    except (tomllib.TOMLDecodeError, configparser.Error, RecursionError) as error:
        raise LeadlineError(f"it cannot be parsed: {error}") from None


def _tox_commands(text: str) -> str:
    """Joins continued lines, and leaves out those that only some environments run, such as `py39: --fast`."""
    lines = [line for line in text.split("\n") if not re.match(r"[\w!{},.-]+(?:, [\w!{},.-]+)*:(?:\s|$)", line)]
    commands = re.sub(r"\s*\\(?:\n|$)", " ", "\n".join(lines)).split("\n")
    return "`, then `".join(command.strip() for command in commands if command.strip())


def _flattened(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, f"{key}.{name}" if key else name)
        return
    items = value if isinstance(value, list) else value.strip().split("\n") if isinstance(value, str) else [value]
    text = ", ".join(str(item).lower() if isinstance(item, bool) else str(item) for item in items)
    if text and len(text) <= _LONGEST_VALUE and not any(isinstance(item, dict | list) for item in items):
        yield key, text


def _of_key(file: ProjectFile, key: str, sentence: tuple[str, str, str], weight: float = 1) -> Iterator[Proposal]:
    for part in [part for part in file.outline.parts if part.name and part.symbol == key][:1]:
        quote = shortened(re.sub(r"\s+#.*", "", part.text).rstrip(", [{"), _LONGEST_VALUE)
        yield Proposal("PROJECT", key, sentence, quote, part.first, key, weight=weight * _nearness(file))


def _nearness(file: ProjectFile) -> float:
    return 1.1 if "/" in file.path else 2


def _make_targets(file: ProjectFile) -> Iterator[Proposal]:
    folder = file.path.rpartition("/")[0]
    for part in file.outline.parts:
        recipe = [re.sub(r"\s+#.*", "", child.text).lstrip("@-") for child in part.subtree() if child is not part]
        recipe = [line for line in recipe if not line.startswith("echo")]
        is_plain = 0 < len(recipe) <= 3 and not any(line.endswith("\\") for line in recipe)
        if _TASK.fullmatch(part.name) and is_plain and not re.search(r"^docs?$", folder):
            subject = f"`make {part.name}`" + (f" in {folder}" if folder else "")
            sentence = subject, "runs", ", then ".join(f"`{line}`" for line in recipe)
            yield Proposal("RUN", part.name, sentence, recipe[-1], part.last, part.name, weight=_nearness(file))


def _go_module(file: ProjectFile) -> Iterator[Proposal]:
    module, version = (re.search(rf"^{key}\s+(\S+)", file.text, re.M) for key in ("module", "go"))
    if module and version:
        said = f"Go {version[1]}, and is built with `go build ./...` and tested with `go test ./...`"
        line = file.text.count("\n", 0, version.start()) + 1
        sentence = f"The module `{module[1]}`", "needs", said
        yield Proposal("PROJECT", "go", sentence, version[0], line, weight=_nearness(file))
