"""What a tool or a program can have done, by its name. An unknown one can have done anything."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from leadline.bridges.shell import program_of
from leadline.bridges.shell.programs import MAKERS, only_reads, operands


class Role(Enum):
    SHELL = auto()
    PROCESS = auto()
    """A look at a command that runs in the background."""
    WRITE = auto()
    READ = auto()
    MESSAGE = auto()
    SCHEDULE = auto()
    GOAL = auto()
    DELEGATE = auto()
    UNKNOWN = auto()


_NAMES = {
    Role.SHELL: "exec bash shell sh zsh terminal run command cmd powershell localshell shellcommand execcommand execute"
    " executecommand executebash runcommand runshellcommand runterminalcmd runterminalcommand runinterminal",
    Role.PROCESS: "process bashoutput writestdin taskoutput wait",
    Role.WRITE: "write edit multiedit applypatch patch writefile editfile createfile filewrite fileedit writetofile"
    " strreplace strreplaceeditor strreplacebasededittool replace replaceinfile searchreplace applydiff notebookedit",
    Role.READ: "read readfile view viewimage image cat ls listdir listfiles glob grep find search websearch xsearch"
    " webfetch fetch memorysearch memoryget todowrite todoread updateplan think askuser getgoal creategoal toolsearch"
    " tooldescribe sessionstatus sessionslist agentslist progresscard heartbeatrespond",
    Role.MESSAGE: "message sessionssend sendmessage sendemail sendmail email mail notify",
    Role.SCHEDULE: "cron automations schedule reminder croncreate",
    Role.GOAL: "updategoal",
    Role.DELEGATE: "sessionsspawn subagents agentswait task agent delegate delegatetask spawnagent",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_FILE_PROGRAMS = MAKERS | {"cp", "mv", "sed", "tee", "sort", "patch", "tar", "unzip", "zip", "gzip", "rsync", "install"}
_HARMLESS = frozenset(
    (
        "tree",
        "kill",
        "pkill",
        "chown",
        "lsof",
        "ss",
        "netstat",
        "source",
        ".",
        "read",
        "pyenv",
        "killall",
        "find",
        "dpkg",
    )
)
_INSTALLERS = frozenset(
    ("pip", "pip3", "apt", "apt-get", "brew", "conda", "npm", "pnpm", "yarn", "uv", "gem", "micromamba", "mamba")
)
_INSTALLING = frozenset(
    (
        "install",
        "uninstall",
        "i",
        "ci",
        "add",
        "update",
        "list",
        "show",
        "sync",
        "pip",
        "venv",
        "create",
        "activate",
        "shell",
        "python",
    )
)
_LINTERS = frozenset(("ruff", "black", "flake8", "mypy", "eslint", "prettier", "isort", "gofmt"))


@lru_cache(maxsize=256)
def role_of(name: str) -> Role:
    return _ROLES.get(re.sub(r"[^a-z]", "", name[-100:].lower().rpartition(".")[2]), Role.UNKNOWN)


def is_known(argv: Sequence[str]) -> bool:
    """Whether all that it does is plain from its words: it runs none of the project's code and contacts nobody."""
    name = program_of(argv)
    if re.fullmatch(r"python[\d.]*", name) and argv[1:2] and argv[1] == "-m" and argv[2:]:
        name, argv = argv[2], argv[2:]
    if name == "xargs":
        return not {"grep", "rm", "ls", "wc", "cat", "head", "echo"}.isdisjoint(argv[1:5])
    if "setup.py" in argv[:2]:
        return "test" not in argv
    if name in _INSTALLERS:
        return next(iter(operands(argv)), "list") in _INSTALLING
    if name == "curl":
        return not any(re.match(r"-[a-zA-Z]*[XdFT]|--(data|json|form|request|upload)", word) for word in argv)
    if (
        name in ("git", "venv", "ensurepip", "virtualenv")
        or name in _FILE_PROGRAMS
        or name in _HARMLESS
        or name in _LINTERS
    ):
        return True
    return list(argv[1:]) in (["--version"], ["--help"], ["-V"]) or only_reads(argv)
