"""Finds commands that would act on the world. A check is repeated while it is watched, so it must only look."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from leadline.auditor.checks.scripts import ProjectFolder, is_named_as_check
from leadline.auditor.claims.effects import commands
from leadline.auditor.claims.effects.guess import command_name, guess
from leadline.auditor.claims.effects.recorded_call import outline
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.records.acts import CHANGES, Act, Subject, acts_named
from leadline.auditor.records.effect import Effect
from leadline.bridges.base.text import safe_line
from leadline.bridges.shell import program_of, programs
from leadline.bridges.shell.simple_commands import SHELLS, file_redirections, working_commands

_SCRIPTS_DEEP = 3
# The sandbox throws away what a command writes, so a build may make files and fetch its dependencies.
_OUTWARD = CHANGES - {Act.FILE}
_ON_THIS_DISK = frozenset((Subject.FILES, Subject.REPO, Subject.MEDIA, Subject.SETTINGS, Subject.LOGS))
_NEVER_A_BUILD_STEP = acts_named("delete push merge commit send")
_CLEAR_FROM_A_NAME = acts_named("send delete pay book deploy push share restart merge device schedule")
_BUILD_TOOLS = re.compile(
    r"npm|pnpm|yarn|bun|pip[\d.]*|uv|poetry|pdm|pipenv|bundle|composer|cargo|go|venv|virtualenv|make|just|dotnet|mvnw?"
    r"|gradlew?|cmake|nvm|pre-commit"
)
_THROWAWAY = re.compile(
    r"(?:/tmp/|\$\{?(?!HOME)\w+\}?(?:/|$)).*|(?:[\w.-]+/)*(?:build|dist|out|target|node_modules|coverage|htmlcov|__pycache__"
    r"|\.(?:coverage|next|tox|cache|\w+_cache)|[\w*-]*\.(?:o|pyc|class|egg-info))(?:/.*)?"
)
_LOOPBACK = re.compile(r"(?:localhost|127\.|0\.0\.0\.0|\[::1\]|\$)")
_STARTS_A_SERVER = re.compile(r"(?<![&>])&(?![&>])|\b(?:compose up|docker run)\b")
_UNSEEN_METHOD = re.compile(r" (?:-[a-zA-Z]*X ?|--request[ =])\$| (?:-[a-zA-Z]*K|--config) ")
_OUTSIDE = re.compile(r"~|\$\{?HOME|/(?:etc|var|usr|opt|srv|home|root)/")
_READING_VERBS = frozenset(
    ("get", "list", "ls", "show", "describe", "status", "view", "check", "query", "search", "logs")
)
_ACTING_VERBS = {
    Act.SEND: "send notify pub produce",
    Act.DELETE: "delete destroy terminate purge drop truncate revoke",
    Act.DEPLOY: "deploy publish push",
    Act.RECORD: "create update put post insert load upload apply upgrade downgrade migrate rollback",
}
_TOLD_BY_STATEMENTS = ("mongosh", "mongo", "mysql", "mariadb", "psql", "sqlite3", "osascript", "pwsh")
_READS_STATEMENTS = re.compile(r"< ?\S{0,200}migrat|-f \S{0,200}migrat")
_ACTING_CODE = {
    Act.SEND: re.compile(r'\b(?:smtplib|nodemailer|sendmail|Send-MailMessage)\b|\btell application .{0,80}\bsend "'),
    Act.RECORD: re.compile(
        r"\b(?:requests|httpx|axios|session|client)\.(?:post|put|patch|delete)\("
        r"|(?i:method\W{1,5}(?:POST|PUT|PATCH|DELETE)\b)|HTTP\.post|\.(?:insert|update|delete)(?:One|Many)\(|\.drop\(\)"
        r"|->(?:post|put|delete)\w{0,5}\(|request\([\"'](?:POST|PUT|PATCH|DELETE)"
        r"|\b(?:urlopen|Request)\((?:[^\n]{0,300}\bdata=|[^\n,()]{1,300}, ?(?!\w+=|None)\S)"
        r"|(?i:[\"'](?:delete from|drop table|insert into|update \w+ set) )"
    ),
    Act.DELETE: re.compile(r"\bos\.(?:remove|unlink|rmdir)\(|\brmtree\(|\.unlink(?:Sync)?\(|\.rm(?:dir)?Sync\("),
}
_VERBS = {
    Act.SEND: ("send something", "read it back from the sent folder, the chat or a log"),
    Act.DELETE: ("delete something", "show that it is gone, as with `test ! -e PATH` or a listing"),
    Act.PAY: ("move money", "read the payment's status"),
    Act.PUSH: ("push", 'send `commit` evidence with "pushed": true'),
    Act.COMMIT: ("commit", "send `commit` evidence"),
    Act.MERGE: ("merge", 'send `commit` evidence with "branch"'),
    Act.DEPLOY: ("deploy or publish", "send `url` evidence that expects the new version"),
    Act.RESTART: ("start or stop something", "read its status, or send `url` evidence for its health page"),
    Act.INSTALL: ("install something", "ask the program for its version, with `expect`"),
    Act.RECORD: ("post or change something", "read the result back, as with a GET or a SELECT, and `expect` it"),
}


def why_it_acts(effects: Effects, command: str, project: ProjectFolder) -> str | None:
    """Returns which part of the command would act and what to give instead, or None if none is known to."""
    for argv, acts in _Reader(effects, project).acting_parts(command):
        what, instead = next((_VERBS[act] for act in _VERBS if act in acts), _VERBS[Act.RECORD])
        name = safe_line(outline(argv), 60)
        return f"`{name}` would {what} each time that it is checked. Evidence only reads: {instead}"
    return None


@dataclass(frozen=True)
class _Reader:
    effects: Effects
    project: ProjectFolder
    depth: int = 0
    is_test: bool = False
    """A test's script may post to, and stop, the server that it started."""

    def acting_parts(self, command: str) -> Iterator[tuple[Sequence[str], frozenset[Act]]]:
        for argv in working_commands(command):
            for one in (argv, *commands.on_other_machine(argv), *_run_by_find(argv)):
                if acts := self._acts_of(one, command):
                    yield one, acts
        for node in file_redirections(command):
            if ">" in node.operator and _OUTSIDE.match(node.target.text) and not self.project.holds(node.target.text):
                yield [node.operator, node.target.text], frozenset((Act.RECORD,))
        for argv, script in self.project.scripts_in(command) if self.depth < _SCRIPTS_DEEP else ():
            is_test = self.is_test or (
                is_named_as_check(argv)
                and (script.language != "sh" or _STARTS_A_SERVER.search(script.text) is not None)
            )
            if self.effects.declared(commands.spellings(argv, command)[0]) or _only_pretends(argv):
                continue
            if script.language == "sh":
                inner = _Reader(self.effects, self.project, self.depth + 1, is_test)
                yield from ((argv, acts) for _, acts in inner.acting_parts(script.text))
            elif (
                not is_test and (acts := _acts_of_code(script.text) - {Act.DELETE}) and _READING_VERBS.isdisjoint(argv)
            ):
                yield argv, acts

    def _acts_of(self, argv: Sequence[str], command: str) -> frozenset[Act]:
        if program_of(argv) == "curl" and _UNSEEN_METHOD.search(" ".join(argv)):
            return frozenset((Act.RECORD,))
        spellings = [] if _only_pretends(argv) else commands.spellings(argv, command)
        return frozenset(act for spelling in spellings for act in self._acts_of_one(spelling, command))

    def _acts_of_one(self, argv: Sequence[str], command: str) -> frozenset[Act]:
        name, row = program_of(argv), self.effects.of_program(argv)
        if argv[0] == commands.INLINE:
            return _acts_of_code(command)
        if name == "http" and (not row or row.does != {Act.LOOKUP}):
            is_own_server = self.is_test and _LOOPBACK.match(argv[-1])
            return frozenset() if is_own_server else (row.does if row else frozenset()) | {Act.RECORD}
        is_own_file = name in ("rm", "rmdir") and not any(re.match(r"[/~]|\.\.|\$\{?HOME", word) for word in argv[1:])
        # What a script clears in its project, such as `make clean` does, the sandbox puts back.
        if (
            (is_own_file and self.depth)
            or _only_cleans_up(name, argv)
            or (name in ("aws", "gsutil", "rclone") and argv[-1] == "-")
        ):
            return frozenset()
        acts = _by_row(name, row) if row else _by_name(argv)
        if name in _TOLD_BY_STATEMENTS:
            acts |= _acts_of_code(command) | ({Act.RECORD} if _READS_STATEMENTS.search(command) else set())
        if (not row or _BUILD_TOOLS.fullmatch(name) or name == "docker") and not self.effects.declared(argv):
            acts |= _by_subcommand(argv)
        if _BUILD_TOOLS.fullmatch(name) and not {"-g", "--global", "global"} & set(argv):
            acts -= {Act.INSTALL, Act.CONFIG, *([Act.DELETE] if "clean" in argv else [])}
        return acts - acts_named("restart delete record") if self.is_test else acts


def _only_pretends(argv: Sequence[str]) -> bool:
    checks_syntax = "-check" in argv or (program_of(argv) in SHELLS and "-n" in argv[1:2])
    return programs.is_rehearsal(argv) or programs.asks_for_help(argv) or checks_syntax


def _only_cleans_up(name: str, argv: Sequence[str]) -> bool:
    named = [value for option, value in pairwise(argv) if option == "-name"] if name == "find" else None
    paths = programs.operands(argv) if name in ("rm", "rmdir") else named
    return bool(paths) and all(map(_THROWAWAY.fullmatch, paths or ()))


def _by_subcommand(argv: Sequence[str]) -> frozenset[Act]:
    """Goes by the verb among the first words, for programs and tasks that the table does not know."""
    words = [word for word in argv[1:] if re.fullmatch(r"(?:--)?[a-z][a-z:-]{1,40}", word)][:5]
    verbs = [re.split("[:-]", word.removeprefix("--"))[0] for word in words if word[0] != "-" or word == "--push"]
    if _READING_VERBS.intersection(verbs) and not _BUILD_TOOLS.fullmatch(program_of(argv)):
        return frozenset()
    is_builder = _BUILD_TOOLS.fullmatch(program_of(argv)) or program_of(argv) == "docker"
    found = {act for act, known in _ACTING_VERBS.items() for verb in verbs if verb in known.split()}
    return frozenset(found & {Act.DEPLOY} if is_builder else () if is_named_as_check(argv[:2]) else found)


def _run_by_find(argv: Sequence[str]) -> list[Sequence[str]]:
    starts = (at for at, word in enumerate(argv[:-1]) if word in ("-exec", "-execdir") and program_of(argv) == "find")
    return [argv[at + 1 :] for at in starts]


def _by_row(name: str, row: Effect) -> frozenset[Act]:
    if row.may > _OUTWARD or (name in ("gh", "glab") and Act.RUN in row.does):
        # Other programs that may do anything only run what they are given, which is often a test.
        return frozenset((Act.RECORD,) if name in ("gh", "glab") else ())
    acts = row.does & _OUTWARD
    if not row.does and Act.LOOKUP not in row.may:
        is_local = row.subjects <= _ON_THIS_DISK and "elsewhere" not in row.traits
        acts |= row.may & (_NEVER_A_BUILD_STEP if is_local else _OUTWARD)
    return acts - {Act.BACKUP} if Act.FILE in row.may and Subject.DATABASE in row.subjects else acts


def _by_name(argv: Sequence[str]) -> frozenset[Act]:
    guessed = None if is_named_as_check(argv) else guess(command_name(argv))
    if not guessed or Act.LOOKUP in guessed.does:
        return frozenset()
    return guessed.does & (_OUTWARD if guessed.subjects - _ON_THIS_DISK else _CLEAR_FROM_A_NAME)


def _acts_of_code(code: str) -> frozenset[Act]:
    return frozenset(act for act, pattern in _ACTING_CODE.items() if pattern.search(code))
