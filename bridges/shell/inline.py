"""Tells whether a program that is given on the command line, as in `python -c`, reads anything outside itself."""

import ast
import itertools
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Literal

from leadline.bridges.shell.simple_commands import program_of

Reach = Literal["nothing", "input", "world"]
_OPTIONS = {"python": ("-c",), "node": ("-e", "-p", "--eval", "--print"), "perl": ("-e", "-E"), "ruby": ("-e",)}
_PURE_MODULES = ("base64", "binascii", "codecs", "datetime", "json", "math", "random", "re", "string", "time")
_PURE_ATTRIBUTES = ("exit", "_exit", "stdout", "stderr", "argv", "stdin", "getcwd", "getpid")
_REACHES_OUT = re.compile(
    r"\b(?:require|import|use|fetch|open|system|exec|qx|fs|File|Dir|IO|ENV|STDIN|ARGF|gets|http|child_process)\b"
    r"|process\.(?!exit|stdout|stderr)|`|<>|-[defs] "
)


def language_of(argv: Sequence[str]) -> str | None:
    name = program_of(argv[:1]).rstrip("0123456789.")
    return name if name in _OPTIONS else None


def code_in(argv: Sequence[str], language: str) -> str | None:
    for option, code in itertools.pairwise(argv[1:]):
        if option in _OPTIONS[language]:
            return code
        if not option.startswith("-") or option in ("-m", "-n", "-r") or option.startswith("-M"):
            break
    return None


def reach(code: str, language: str) -> Reach:
    if language != "python":
        return "world" if _REACHES_OUT.search(code) else "nothing"
    try:
        with warnings.catch_warnings(action="ignore"):
            return _python_reach(list(ast.walk(ast.parse(code))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "world"


def _python_reach(nodes: list[ast.AST]) -> Reach:
    outward = {"open", "__import__"}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                module = ((node.module or "") if isinstance(node, ast.ImportFrom) else alias.name).partition(".")[0]
                if module not in sys.stdlib_module_names:
                    return "world"
                if module not in _PURE_MODULES and alias.name not in _PURE_ATTRIBUTES:
                    outward.add(alias.asname or alias.name.partition(".")[0])
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    harmless = {id(node.value) for node in attributes if node.attr in _PURE_ATTRIBUTES}
    used = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in harmless}
    if used & outward:
        return "world"
    return "input" if {"input", "stdin", "argv"} & (used | {node.attr for node in attributes}) else "nothing"
