"""Reads the project's script behind a command: a file, a script of `package.json`, or a target of a Makefile."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.base.files import decode
from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.shell import program_of, programs
from leadline.bridges.shell.simple_commands import SHELLS, working_commands

_LARGEST = 64_000
_MOST_TARGETS = 20
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php")
_OTHER_PLACE = re.compile(r"-[CfFwr]|--(?:prefix|cwd|dir|directory|file|workspace|filter|recursive)")
_SHEBANG = re.compile(r"#!\s*(?:\S*/)?(?:env\s+)?([a-z]+)")
_RULE = re.compile(r"^([\w./-]+) *:(?!=)([^\n#]*).*\n((?:\t.*\n|\n|#.*\n)*+)", re.M)
_NOT_PLAIN = re.compile(r"^(?:-?include|ifn?eq|ifn?def|define|%|\.ONESHELL)", re.M)
_MAKE_SETTING = re.compile(r"^(\w+) *[:?]?= *([^\n$#]+)$", re.M)
_MAKE_VARIABLE = re.compile(r"(?<!\$)\$[({](\w+)[)}]")
_CHECKING_WORDS = re.compile(
    r"(?<![a-z])(?:tests?|check|verify|validate|assert|smoke|e2e|spec|lint|health|ci)(?![a-z])"
)


@dataclass(frozen=True)
class Script:
    text: str
    language: str = "sh"


def is_named_as_check(argv: Sequence[str]) -> bool:
    names = [word.rpartition("/")[2] for word in argv[:3] if not word.startswith("-")]
    return bool(_CHECKING_WORDS.search(" ".join(names).lower())) or any("tests/" in word for word in argv[:2])


@dataclass(frozen=True)
class ProjectFolder:
    """The folder in which a command runs, as far as Leadline may read it."""

    folder: Path
    workspace: Path
    private: PrivatePaths

    def scripts_in(self, command: str) -> Iterator[tuple[list[str], Script]]:
        folder, commands = self.folder, working_commands(command)
        for argv, following in zip(commands, [*commands[1:], []], strict=True) if commands else ():
            if argv[0] == "cd" and argv[1:]:
                folder = folder / argv[-1]
            elif argv[0] == "cat" and len(following) == 1 and following[0] in SHELLS:
                argv = [*following, *argv[1:]]
            if script := self._script_of(argv, folder):
                yield argv, script

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self.folder) or Path(path).is_relative_to(self.workspace)

    def _script_of(self, argv: list[str], folder: Path) -> Script | None:
        name, operands = program_of(argv), programs.operands(argv)
        if name in (*_PACKAGE_MANAGERS, "make") and any(map(_OTHER_PLACE.match, argv)):
            return None
        if name in _PACKAGE_MANAGERS:
            return _package_script(self._read(folder / "package.json"), argv)
        if name == "make":
            return _recipe(self._read(folder / "Makefile"), [word for word in operands if "=" not in word])
        is_interpreted = name in SHELLS or bool(_INTERPRETER.fullmatch(name))
        if name.startswith("python") and argv[1:2] == ["-m"] and operands:
            module = self._read(folder / f"{operands[0].replace('.', '/')}.py")
            return Script(module, "python") if module else None
        if is_interpreted and (not operands or {"-m", "-c", "-e", "-n", "--test"} & set(argv[1:2])):
            return None
        text = (
            self._read(folder / (operands[0] if is_interpreted else argv[0]))
            if is_interpreted or "/" in argv[0]
            else None
        )
        if text is None or "\0" in text:
            return None
        language = name if is_interpreted else found[1] if (found := _SHEBANG.match(text)) else "sh"
        return Script(text, "sh" if language in SHELLS else language.rstrip("0123456789."))

    def _read(self, path: Path) -> str | None:
        with suppress(OSError, ValueError):
            path = real(path)
            if path.is_file() and not self.private.hides(path, self.workspace) and path.stat().st_size <= _LARGEST:
                # Non-blocking, in case a pipe has just taken the file's place.
                with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
                    return decode(stream.read(_LARGEST)).replace("\r\n", "\n")
        return None


def _package_script(package: str | None, argv: list[str]) -> Script | None:
    words = [word for word in programs.operands(argv) if word not in ("run", "run-script")]
    with suppress(ValueError, AttributeError, TypeError, IndexError, RecursionError):
        scripts = json.loads(package or "").get("scripts", {})
        name = "test" if words[0] == "t" else words[0]
        if name in scripts and argv[:2] != ["bun", "test"]:
            return Script(" && ".join(scripts[key] for key in (f"pre{name}", name, f"post{name}") if key in scripts))
        return Script("true") if "--if-present" in argv else None
    return None


def _recipe(makefile: str | None, targets: list[str]) -> Script | None:
    """Returns the lines that make would run, or None if that takes more than plain rules to tell."""
    if not makefile or _NOT_PLAIN.search(makefile):
        return None
    rules = _RULE.finditer(f"{makefile}\n".replace("\\\n", " "))
    found = {rule[1]: (rule[2].split(), rule[3].splitlines()) for rule in rules if not rule[1].startswith(".")}
    waiting, lines = targets or list(found)[:1], list[str]()
    for number, target in enumerate(waiting):
        if number > _MOST_TARGETS:
            return None
        # What has no rule here is a file or is made elsewhere, so it may fail.
        needs, recipe = found.get(target, ([], []))
        recipe = recipe if needs or "".join(recipe).strip() else [f"\ttest -e {target}"]
        waiting += needs
        lines += [
            line.strip().lstrip("@+") for line in recipe if line.startswith("\t") and line.strip("\t @")[:1] != "#"
        ]
    steps = (f"{{ {line[1:]}; }} || true" if line[:1] == "-" else line for line in lines if line)
    # A variable that is not plainly set here may stand for any program.
    values: dict[str, str] = dict(_MAKE_SETTING.findall(makefile))
    text = _MAKE_VARIABLE.sub(lambda used: values.get(used[1]) or used[1], " && ".join(f"( {step} )" for step in steps))
    return Script(text.replace("$$", "$") or "true") if found else None
