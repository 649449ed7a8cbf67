"""Lists the simple commands of a command line."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence

from leadline.bridges.shell.parser import parse
from leadline.bridges.shell.scanning import needs_parser, split_commands
from leadline.bridges.shell.syntax import Group, Node, Redirected, Simple, Substitution, UnreadableError, Word

SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_MAX_SHELLS_DEEP = 4
# Programs that run another, and those of their options that take a value.
_WRAPPERS = {
    "env": ("-u", "-C"), "command": (), "builtin": (), "exec": ("-a",), "time": ("-f", "-o"), "nohup": (),
    "nice": ("-n",), "timeout": ("-s", "-k"), "stdbuf": ("-i", "-o", "-e"), "setsid": (), "sudo": ("-u", "-g"),
    "busybox": (),
}  # fmt: skip
_SETTING = re.compile(r"\w+=|-|[\d.]+[smhd]?$")


def simple_commands(command: str) -> list[list[str]]:
    """Returns the words of each simple command, in order, including those inside `$(...)`, `bash -c` and `eval`.

    Quotes, assignments and redirections are gone; expansions stay as written. Text that is not shell gives none.
    """
    return [[word.text for word in node.words] for node in nodes(command) if isinstance(node, Simple) and node.words]


def working_commands(command: str) -> list[list[str]]:
    """Returns the simple commands without their wrappers, and guesses at them in text that is not shell.

    Splitting is much faster than parsing, so a command is parsed only if it has to be.
    """
    found = (simple_commands(command) if needs_parser(command) else []) or split_commands(command)
    bare = (without_wrappers(list(itertools.dropwhile(lambda word: "=" in word, words))) for words in found)
    return [argv for argv in bare if argv and not inner_script(argv)]


def file_redirections(command: str) -> list[Redirected]:
    """Returns the redirections that name a file, and not a descriptor or a device."""
    found = (node for node in nodes(command) if isinstance(node, Redirected))
    return [node for node in found if not (node.target.text.isdigit() or node.target.text.startswith("/dev/"))]


def decides_exit_code(argv: Sequence[str], command: str) -> bool:
    """Returns whether this simple command must have succeeded if the whole did."""
    with contextlib.suppress(UnreadableError):
        return list(argv) in _decisive(parse(command), "pipefail" in command)
    return False


def _decisive(node: Node, pipefail: bool) -> Iterator[list[str]]:
    if isinstance(node, Simple):
        argv = without_wrappers([word.text for word in node.words])
        script = inner_script(argv)
        yield from _decisive(parse(script), pipefail) if script else (argv,)
    elif isinstance(node, Redirected):
        yield from _decisive(node.body, pipefail)
    elif node.kind in (";", "(", "|", "&&"):
        every = node.kind == "&&" or (node.kind == "|" and pipefail)
        for member in node.members if every else node.members[-1:]:
            yield from _decisive(member, pipefail)


def nodes(command: str, depth: int = 0) -> Iterator[Node]:
    with contextlib.suppress(UnreadableError):
        for node in _walk(parse(command)):
            yield node
            if isinstance(node, Simple) and depth < _MAX_SHELLS_DEEP:
                script = inner_script(without_wrappers([word.text for word in node.words]))
                yield from nodes(script, depth + 1) if script else ()


def words_of(node: Node) -> tuple[Word, ...]:
    if isinstance(node, Simple):
        return (*(value for _, value in node.assignments), *node.words)
    return (node.target,) if isinstance(node, Redirected) else ()


def _walk(node: Node) -> Iterator[Node]:
    for word in words_of(node):
        for part in word.parts:
            if isinstance(part, Substitution):
                yield from _walk(part.body)
    yield node
    if isinstance(node, Redirected):
        yield from _walk(node.body)
    elif isinstance(node, Group):
        for member in node.members[node.kind == "function" :]:
            yield from _walk(member)


def without_wrappers(argv: Sequence[str]) -> list[str]:
    """Removes leading wrappers, such as `env` and `timeout`."""
    start = 0
    while start < len(argv) and (name := argv[start].rpartition("/")[2]) in _WRAPPERS:
        at = start + 1
        while at < len(argv) and _SETTING.match(argv[at]):
            at += 2 if argv[at] in _WRAPPERS[name] else 1
        if at >= len(argv) or (name == "command" and argv[start + 1] in ("-v", "-V")):
            break
        start = at
    return list(argv[start:])


def program_of(argv: Sequence[str]) -> str:
    """Returns the name of the program that does the work: `pytest` for `timeout 60 .venv/bin/pytest -q`."""
    return next(iter(without_wrappers(argv)), "").rpartition("/")[2]


def inner_script(argv: Sequence[str]) -> str | None:
    """Returns the text that `bash -c` or `eval` would run."""
    name = program_of(argv[:1])
    if name == "eval":
        return " ".join(argv[1:])
    if name in SHELLS:
        for option, script in itertools.pairwise(argv[1:]):
            if re.fullmatch(r"-[a-z]+", option) and "c" in option:
                return script
    return None
