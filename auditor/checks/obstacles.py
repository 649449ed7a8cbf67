"""Tells a failure that Leadline's own surroundings caused from a failure of the work."""

import os
import re
import shutil
import stat
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.base.homes import expand_home
from leadline.bridges.base.private_paths import real
from leadline.bridges.sandbox import Sandbox, SandboxJob
from leadline.bridges.sandbox.environment import safe_variables
from leadline.bridges.shell import program_of, simple_commands
from leadline.bridges.shell.simple_commands import nodes, words_of
from leadline.bridges.shell.syntax import Simple, Variable

_MAX_LINES, _MAX_WIDTH, _MAX_PATHS = 2000, 500, 200
_PATH = re.compile(r"(?<![\w./:~-])(?:~|\$HOME|\$\{HOME\})?/[\w.@+/-]++")
_STOPPED = re.compile(r"^(?:leadline sandbox|bwrap|sandbox-exec): ")
_DENIED = re.compile(
    r"read-only file system|permission denied|operation not permitted|\bE(?:ROFS|ACCES|PERM)\b|readonly database"
    r"|unable to open database file|invalid cross-device link|no new privileges|must be (?:run as )?root",
    re.I,
)
_NOT_INSTALLED = re.compile(
    r"(?:: (?:line )?\d+|^\w*sh|^make(?:\[\d+\])?): [^\s/:]+: (?:command )?not found$"
    r"|^make(?:\[\d+\])?: [^\s/:]+: No such file or directory$|python[\d.]*: No module named (?:pytest|ruff|mypy)$"
    r"|^(?:env|timeout|/usr/bin/env): .*?['‘][^\s/]+['’]: No such file"
)
_NO_LOGIN = re.compile(
    r"authentication (?:failed|required)|could not read (?:username|password)|denied \(publickey"
    r"|host key verification failed|not logged in|auth login|(?:unable to locate|no|bad) credentials"
    r"|returned error: 40[137]|\b401 unauthorized|\bE(?:401|NEEDAUTH)\b|no password supplied|access denied for user"
    r"|(?:api[_ ]key|token)\b.{0,40}\b(?:not set|missing|required)|missing.{0,20}api[_ ]key",
    re.I,
)
_NO_NETWORK = re.compile(
    r"network is unreachable|could(?: not|n't) (?:resolve|connect)|failed to connect|name resolution|connection refused"
    r"|name or service not known|\bE(?:NETUNREACH|CONNREFUSED|AI_AGAIN|NOTFOUND)\b",
    re.I,
)
_NO_SOCKET = re.compile(r"connect to the docker|failed to connect to (?:\w+ scope )?bus|error connecting to /", re.I)
_UNSET = re.compile(r"KeyError|not set|unset|unbound|not defined|undefined|missing|required|must be set", re.I)
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++\b")
_ASSERTION = re.compile(r"\bassert|^E?\s*[-+>?] |\bexpected|^\s+(?:raise|def|with|throw) |warn", re.I)
_SHELL_OWN = re.compile(
    r"BASH\w*|PIPESTATUS|RANDOM|SECONDS|LINENO|(?:OLD)?PWD|E?UID|PPID|IFS|HOSTNAME|OSTYPE|TMPDIR|SHELL|REPLY"
)
_OTHER_PROCESS = re.compile(r"""(?<![\w./~-])/proc(?:/["']?(?:[\d*?\[`{]|\$(?!\$|\{?BASHPID))|/?(?![^\s"';|&)]))""")
_PROXY_FAILED = re.compile(
    r"CONNECT tunnel failed|from proxy after CONNECT|(?:resolve|connect to) proxy|ProxyError|proxyconnect", re.I
)
_PROCESS_VIEWERS = {"ps", "pgrep", "pidof", "pkill", "kill", "killall", "lsof", "fuser", "top", "pstree", "service"}
_CONTAINER_CLIENTS = {"docker", "docker-compose", "podman"}
_SOCKET_CLIENTS = _CONTAINER_CLIENTS | {"systemctl", "tmux", "screen", "pm2", "supervisorctl", "ssh-add"}
_NEED_LOGIN = {"gh", "glab", "aws", "gcloud", "az", "kubectl", "ssh", "scp", "sudo", "crontab", "openclaw", "leadline"}
_NETWORK_CLIENTS = {"curl", "wget", "nc", "ping", "dig", "ss", "netstat", "psql", "redis-cli"}


def named_paths(command: str, cwd: Path, home: Path) -> tuple[Path, ...]:
    """Reads each of the command's words as a path, although most of them name no file."""
    words = [word.text for node in nodes(command) for word in words_of(node)]
    names = [*_PATH.findall(command), *(word for word in words if 0 < len(word) < _MAX_WIDTH and "\n" not in word)]
    return tuple(dict.fromkeys(_resolve(name, cwd, home) for name in names))[:_MAX_PATHS]


def _resolve(name: str, cwd: Path, home: Path) -> Path:
    return Path(os.path.normpath(cwd / expand_home(name, home)))


def why_unfit_for_sandbox(command: str, job: SandboxJob, sandbox: Sandbox) -> str | None:
    """Returns why the command would see something other than the agent did, whether it then fails or not."""
    if sandbox.confines:
        for path in job.named:
            # A toolchain on PATH may lie in the gateway's state.
            is_tool = shutil.which(path.name) == str(path)
            if job.private.hides(path, job.workspace) and not is_tool:
                return f"the command names {path}, which is private and hidden from checks"
    for path in job.named:
        if closed := next((up for up in real(path).parents[::-1] if _is_closed(up, os.X_OK, job, sandbox)), None):
            return f"the command names {path}, but Leadline's user may not look in {closed}"
    used = {program_of(argv) for argv in simple_commands(command)}
    if not sandbox.sees_processes and (viewers := used & _PROCESS_VIEWERS) and "$!" not in command:
        return f"`{min(viewers)}` cannot see other processes from the sandbox; check a URL or a file instead"
    if not sandbox.sees_processes and _OTHER_PROCESS.search(command) and "$!" not in command:
        return "/proc does not show other processes in the sandbox; check a URL or a file instead"
    if sandbox.confines and (clients := used & _SOCKET_CLIENTS):
        return f"`{min(clients)}` needs a control socket, which the sandbox keeps closed; check a URL or a file instead"
    if not job.network and (clients := used & _NETWORK_CLIENTS):
        return f"`{min(clients)}` needs the network, which `commands.network` switches off"
    if missing := _unset_variables(command, job.home) - set(job.env):
        return (
            f"the command reads ${min(missing)}, which checks are not given; write the value out, unless it is secret"
        )
    return None


def _is_closed(path: Path, right: int, job: SandboxJob, sandbox: Sandbox) -> bool:
    """Returns whether the path is there, but its owner keeps the command from reading or entering it."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return False
    if status.st_uid == os.geteuid() or (right == os.X_OK and not stat.S_ISDIR(status.st_mode)):
        return False
    if os.geteuid() or not sandbox.confines:
        return not os.access(path, right)
    # A sandbox takes root's privileges away, but only after root has copied the project.
    is_copied = job.writes == "discard" and path.is_relative_to(real(job.workspace))
    return not is_copied and not status.st_mode & (right << 3 if status.st_gid == os.getegid() else right)


def _names_proxy(line: str) -> bool:
    """Returns whether the line holds the host and port of a proxy in the environment."""
    proxies = (proxy for scheme, proxy in urllib.request.getproxies_environment().items() if scheme != "no")
    places = (proxy.rpartition("//")[2].rpartition("@")[2].rstrip("/") for proxy in proxies)
    return any(re.search(rf"\b{re.escape(place).replace(':', '(?::| port )')}\b", line) for place in places)


def _unset_variables(command: str, home: Path) -> set[str]:
    used: set[str] = set()
    assigned = set(safe_variables(home))
    for node in nodes(command):
        parts = [part for word in words_of(node) for part in word.parts]
        # A bare name is inside `${NAME:-default}` or arithmetic, where being unset is provided for.
        used |= {part.name for part in parts if isinstance(part, Variable) and "$" in part.source}
        if isinstance(node, Simple):
            words = [word.text for word in node.words]
            if words[:1] in (["source"], ["."], ["eval"]):
                return set()
            assigned |= {name for name, _ in node.assignments} | {word.partition("=")[0] for word in words}
    return {name for name in used - assigned if name.isupper() and not _SHELL_OWN.fullmatch(name)}


@dataclass(frozen=True)
class FinishedRun:
    command: str
    output: str
    job: SandboxJob
    sandbox: Sandbox

    def obstacle(self, failed: bool) -> str | None:
        """Returns what got in the run's way. One line is enough, as the doubt only ever leads to `unverified`."""
        lines = self.output.splitlines()
        if len(lines) > _MAX_LINES:
            lines = lines[: _MAX_LINES // 2] + lines[-_MAX_LINES // 2 :]
        lines = [line[:_MAX_WIDTH].rstrip() for line in lines]
        found = next((f"{cause}: {line.strip()}" for line in lines for cause in self._causes(line)), None)
        return found or self._unreadable() or (self._silent_cause(simple_commands(self.command)) if failed else None)

    def _causes(self, line: str) -> Iterator[str]:
        if _STOPPED.match(line):
            yield "the sandbox did not let it finish"
        if _ASSERTION.search(line):
            return  # A test that speaks of a refusal was not itself refused, and a warning stopped nothing.
        if _NOT_INSTALLED.search(line):
            yield "a program is not installed where Leadline runs"
        if _NO_LOGIN.search(line):
            yield "it needs credentials, which checks are not given"
        if not self.job.network and _NO_NETWORK.search(line):
            yield "it needs the network, which `commands.network` switches off"
        if _PROXY_FAILED.search(line) or (_NO_NETWORK.search(line) and _names_proxy(line)):
            yield "the proxy did not let it through"
        if "detected dubious ownership" in line or (
            self.job.home != Path.home() and _DENIED.search(line) and not self.sandbox.confines
        ):
            yield "Leadline runs as another user than the agent"
        if _UNSET.search(line) and set(_VARIABLE.findall(line)) & set(os.environ) - set(safe_variables(self.job.home)):
            yield "it needs a variable that checks are not given"
        if self.sandbox.confines:
            if (_DENIED.search(line) and not self._is_own_fault(line)) or _NO_SOCKET.search(line):
                yield "the sandbox refused it something"
            if re.search("no such|not found|cannot|ENOENT|not a git", line, re.I) and self._names_hidden_path(line):
                yield "it needs a path that the sandbox hides"

    def _unreadable(self) -> str | None:
        """Finds a named path that may not be read, about which `test -r`, `grep -s` and patterns say nothing."""
        paths = (path.parent if "*" in path.name else path for path in self.job.named)
        closed = next((path for path in paths if _is_closed(path, os.R_OK, self.job, self.sandbox)), None)
        return f"Leadline's user may not read {closed}" if closed else None

    def _is_own_fault(self, line: str) -> bool:
        """Returns whether the line is about a script that nobody could run, for want of its executable bit."""
        script = re.fullmatch(r"bash: (?:line \d+: )?(\S+): Permission denied", line)
        if not script or not any(argv[0] == script[1] for argv in simple_commands(self.command)):
            return False
        path = _resolve(script[1], self.job.cwd or self.job.workspace, self.job.home)
        return os.path.isfile(path) and not os.access(path, os.X_OK)  # noqa: PTH113

    def _names_hidden_path(self, line: str) -> bool:
        for path in (_resolve(name, self.job.workspace, self.job.home) for name in _PATH.findall(line)[:8]):
            if self.job.private.hides(path, self.job.workspace):
                return True
            outside = not real(path).is_relative_to(real(self.job.workspace))
            if outside and path.is_relative_to("/tmp") and path not in self.job.named and os.path.lexists(path):
                return True
        return False

    def _silent_cause(self, commands: Sequence[Sequence[str]]) -> str | None:
        if self.sandbox.confines and (clients := {program_of(argv) for argv in commands} & _NEED_LOGIN):
            return f"`{min(clients)}` needs credentials or state that the sandbox hides"
        if self.sandbox.name == "landlock":
            # A pattern matches nothing, without a word, in a folder that may not be listed.
            private = (*self.job.private.sealed, *self.job.private.gateway)
            for folder in (path.parent for path in self.job.named if "*" in path.name):
                is_copied = folder.is_relative_to(self.job.workspace) and self.job.writes == "discard"
                if not is_copied and any(real(folder) in hidden.parents and hidden.is_dir() for hidden in private):
                    return f"the sandbox cannot list {folder}, as it holds a private folder"
        return None
