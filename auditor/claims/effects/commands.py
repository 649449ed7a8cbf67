"""Rewrites a command as the table of programs names it: without its launcher, by HTTP method, or by SQL verb."""

import itertools
import re
from collections.abc import Sequence

from leadline.auditor.claims.effects.table import is_interpreter
from leadline.bridges.http.acting_addresses import acts_on_get
from leadline.bridges.shell import program_of, simple_commands
from leadline.bridges.shell.programs import asks_for_help
from leadline.bridges.shell.simple_commands import without_wrappers

INLINE = "-"
"""Stands for the name of a program that is given on the command line or on standard input."""
_LAUNCHERS = re.compile(r"npx|bunx|uvx|(?:uv|poetry|pipenv|pipx|pdm|deno) run|(?:pnpm|bundle) (?:exec|dlx)|xargs")
_LAUNCHER_VALUES = ("-I", "-n", "-P", "-L", "-d", "-p", "--with", "--from", "--python", "--project", "--package")
_REMOTE = re.compile(r"ssh|(?:docker|podman|kubectl|docker-compose)(?: compose)? exec")
_REMOTE_VALUES = ("-p", "-i", "-o", "-l", "-J", "-F", "-u", "-w", "-e", "-n", "-c", "--user", "--namespace")
_PERL_IN_PLACE = re.compile(r"perl -(?!M)\w*i")
_SQL_CLIENTS = ("sqlite3", "psql", "mysql", "mariadb", "duckdb", "clickhouse-client", "sqlcmd")
_SQL_VERB = re.compile(
    r"(?im)(?:^|[;\"'] ?)\s{0,20}(select|insert|update|delete|drop|create|alter|truncate|replace|grant|show|explain"
    r"|\.(?:backup|dump|import|tables|schema))\b(?!')"
)
_HTTP_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_HTTP_BODY = re.compile(r"-[a-zA-Z]{0,4}[dFT]|--(?:data|json|form|upload-file|post-data|post-file)")
_HTTP_AS_QUERY = re.compile(r"-[a-zA-Z]{0,5}G[a-zA-Z]{0,5}|--get")
_HTTP_SAVES = re.compile(r"-[a-zA-Z]{0,6}[oO]$|--output|--remote-name")


def on_other_machine(argv: Sequence[str]) -> list[list[str]]:
    """Returns the commands that `ssh` or `docker exec` runs."""
    if not (rest := _after(_REMOTE, argv, _REMOTE_VALUES)):
        return []
    words = [word for word in rest[1:] if word != "--"]
    return [without_wrappers(inner) for inner in (simple_commands(words[0]) if len(words) == 1 else [words]) if inner]


def spellings(argv: Sequence[str], script: str) -> list[list[str]]:
    """Returns a spelling for each thing that the command does. `script` is the whole line, with any here-document."""
    argv = _without_launcher(argv)
    name = program_of(argv)
    if name in ("curl", "wget", "http", "https", "xh"):
        return _requests(name, argv)
    if name in _SQL_CLIENTS and (verbs := _SQL_VERB.findall(script)):
        return [["sql", verb] for verb in dict.fromkeys(map(str.lower, verbs))]
    return [argv]


def _after(start: re.Pattern[str], argv: Sequence[str], valued: Sequence[str]) -> list[str]:
    """Returns the words that follow a launcher and its options."""
    length = next((n for n in (3, 2, 1) if start.fullmatch(" ".join([program_of(argv), *argv[1:n]]))), 0)
    pairs = enumerate(itertools.pairwise(argv[length - 1 :]), length) if length else ()
    return next((list(argv[at:]) for at, (before, word) in pairs if word[:1] != "-" and before not in valued), [])


def _without_launcher(argv: Sequence[str]) -> list[str]:
    argv = _after(_LAUNCHERS, argv, _LAUNCHER_VALUES) or argv
    if not is_interpreter(argv[0]) or asks_for_help(argv[:2]) or _PERL_IN_PLACE.match(" ".join(argv[:2])):
        return list(argv)
    for at, word in enumerate(argv[1:], 1):
        if word in ("-c", "-e", "-p", "-r", "-"):
            break
        if not word.startswith("-"):
            is_script = "." in word or "/" in word or argv[at - 1] == "-m"
            return list(argv[at:] if is_script else argv)
    return [INLINE, *argv[1:]]


def _requests(name: str, argv: Sequence[str]) -> list[list[str]]:
    said = (re.sub(r"^(?:-[a-zA-Z]*X|--(?:request|method)=)", "", word).upper() for word in argv[1:])
    has_body = any(map(_HTTP_BODY.match, argv)) and not any(map(_HTTP_AS_QUERY.fullmatch, argv))
    if name not in ("curl", "wget"):
        has_body = any(re.match(r"\w+:?=(?!=)", word) for word in argv[1:])
    method = next((word for word in said if word in _HTTP_METHODS), "POST" if has_body else "GET")
    addresses = [
        word for word in argv[1:] if re.match(r"\w+://|\$\{?\w+\}?(?:/|$)|[\w.-]+\.\w+(?:[:/]|$)|localhost", word)
    ]
    address = next((word for word in addresses if "://" in word), next(iter(addresses), ""))
    method = "POST" if method == "GET" and acts_on_get(address) else method
    request = ["http", method, re.sub(r"^https?://|\?.*", "", address, flags=re.S)]
    saves = (name == "wget" or any(map(_HTTP_SAVES.match, argv))) and not {"/dev/null", "-", "-qO-", "-O-"} & set(argv)
    return [request, ["download"]] if saves and method == "GET" else [request]
