"""Reads one tool call lazily. Parsing a command costs more than all else, so it is parsed only if it matters."""

import posixpath
import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import takewhile

from leadline.auditor.claims.effects import commands
from leadline.auditor.claims.effects.results import CallState, shows_success, tool_state
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.turn import ToolCall, shortened
from leadline.auditor.records.acts import EVERY_ACT, Act
from leadline.auditor.records.effect import Effect
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import head_and_tail, plain, safe_line
from leadline.bridges.shell import programs
from leadline.bridges.shell.simple_commands import decides_exit_code, file_redirections, working_commands
from leadline.bridges.test_output import Summary, read_summaries

MAX_OUTPUT, MAX_COMMAND = 64_000, 8000
_PATCHED = re.compile(r"(?:\*\*\* (?:Add File|Update File|Move to): |\+\+\+ b/)([^\n\\\"]{1,300})")
# Stored parameters may be cut short, so they are not parsed as JSON.
_PARAMETER = re.compile(r'"(\w{1,40})": ?(?:"((?:[^"\\]++|\\.)*+)"|([\w.+-]++)|\[([^\[\]{}]*+)\])')
_LIKE_A_PASSWORD = re.compile(r"(?=.*[A-Z])(?=.*[a-z])(?=.*\d)\w{8,}")
_ACTION_KEYS = ("action", "operation", "op", "command")
_RUNS_OTHER_CODE = frozenset((Act.RUN, Act.TESTS))


class CallRole(Enum):
    SHELL = auto()
    PROCESS = auto()
    """It polls a command that runs in the background."""
    WRITE = auto()
    """It writes files on this disk."""
    READ = auto()
    ACT = auto()
    DELEGATE = auto()
    UNKNOWN = auto()


class RecordedCall:
    """A tool call, its position in the record, and what has been worked out about it."""

    def __init__(self, position: int, raw: ToolCall, effects: Effects) -> None:
        self.position, self.raw, self.effects = position, raw, effects
        self.command = shortened(raw.command, MAX_COMMAND)
        self._acts: dict[tuple[str, ...], frozenset[Act]] = {}

    @cached_property
    def effect(self) -> Effect | None:
        """The tool's row in the table, or else what the tool declares of itself."""
        found = self.effects.of_tool(self.raw.name or "shell", lambda: self._table_words)
        return found or (Effect(frozenset((Act.LOOKUP,))) if self.raw.read_only else None)

    @cached_property
    def _table_words(self) -> list[str]:
        given = dict(reversed(self.parameters))
        first_word = "" if given else self.command.partition(" ")[0]
        action = next((given[key] for key in _ACTION_KEYS if key in given), first_word)
        options = [f"--{key}={value[:40]}" for key, value in self.parameters if value not in ("", "null")]
        return [action, *options] if action else options

    @cached_property
    def role(self) -> CallRole:
        if not (effect := self.effect):
            return CallRole.UNKNOWN
        roles = (CallRole.SHELL, CallRole.PROCESS, CallRole.DELEGATE)
        if named := next((role for role in roles if role.name.lower() in effect.traits), None):
            return named
        # A tool of this name that is given no path makes its file somewhere else, such as on a cloud drive.
        if effect.does == {Act.FILE} and not effect.subjects and "elsewhere" not in effect.traits:
            return CallRole.WRITE if self.command or _PATCHED.search(self.request) else CallRole.ACT
        return CallRole.READ if effect.does | effect.may - {Act.TESTS} <= {Act.LOOKUP} else CallRole.ACT

    @cached_property
    def parameters(self) -> list[tuple[str, str]]:
        """The name and value of each parameter, at any depth."""
        found = _PARAMETER.findall(head_and_tail(self.raw.params, MAX_COMMAND))
        return [(key, "".join(value)) for key, *value in found]

    @cached_property
    def output(self) -> str:
        output = head_and_tail(self.raw.output, MAX_OUTPUT)
        return plain(output) if "\x1b" in output or "\r" in output else output

    @cached_property
    def summaries(self) -> list[Summary]:
        return read_summaries(self.output) if self.raw.summaries is None else self.raw.summaries

    @cached_property
    def request(self) -> str:
        """All that the tool was given."""
        params = (head_and_tail if self.command else shortened)(self.raw.params, MAX_COMMAND)
        return f"{self.command} {params}".strip()

    @cached_property
    def argvs(self) -> list[list[str]]:
        return working_commands(self.command) if self.role is CallRole.SHELL else []

    def row_of(self, spelling: Sequence[str]) -> Effect | None:
        """Finds a command's row. A script is also looked up under its folder, as in `cd mail && python3 send.py`."""
        if (row := self.effects.of_program(spelling)) or "." not in spelling[0]:
            return row
        folders = [self.raw.cwd or "", *(argv[1] for argv in self.argvs if argv[0] == "cd" and argv[1:])]
        return self.effects.of_program([posixpath.normpath(posixpath.join(*folders, spelling[0])), *spelling[1:]])

    def is_plain(self, argv: Sequence[str]) -> bool:
        """Returns whether the table says all that a command does, so that it runs none of the project's code."""
        return _RUNS_OTHER_CODE.isdisjoint(self._acts_of(argv))

    def only_reads(self, argv: Sequence[str]) -> bool:
        return self._acts_of(argv) <= {Act.LOOKUP}

    def _acts_of(self, argv: Sequence[str]) -> frozenset[Act]:
        """Returns all that a command does or may do, by the table."""
        if (key := tuple(argv)) not in self._acts:
            spellings = [] if programs.asks_for_help(argv) else commands.spellings(argv, self.command)
            rows = map(self.row_of, spellings)
            self._acts[key] = frozenset(act for row in rows for act in (row.does | row.may if row else EVERY_ACT))
        return self._acts[key]

    @cached_property
    def has_unknown_effects(self) -> bool:
        """Whether it may have done things that its words do not show."""
        if self.was_refused:
            return False
        if self.role is CallRole.SHELL:
            return not self.command.strip() or not all(map(self.is_plain, self.argvs))
        if self.role is CallRole.DELEGATE:
            return not self.raw.followed
        return not self.effect or Act.RUN in self.effect.may

    @cached_property
    def was_refused(self) -> bool:
        if "approval-unavailable" in self.raw.details:
            return True
        return bool(self.raw.error) and self.raw.exit_code is None and "time" not in (self.raw.error or "").lower()

    @cached_property
    def state(self) -> CallState:
        said = CallState.DONE
        if self.role not in (CallRole.SHELL, CallRole.PROCESS):
            said = tool_state(self.raw.details, self.output, returns_data=self.role is CallRole.READ)
        is_failure = self.raw.error or self.raw.exit_code or self.was_refused
        if said is CallState.DONE and self.role is CallRole.ACT and not is_failure and not self.raw.details:
            return said if shows_success(self.output) else CallState.UNKNOWN
        return CallState.FAILED if is_failure and said is not CallState.UNKNOWN else said

    @property
    def failed(self) -> bool:
        return self.state in (CallState.FAILED, CallState.SKIPPED)

    @cached_property
    def written(self) -> list[str]:
        if self.role is not CallRole.WRITE:
            return []
        # A file's own text may be a patch.
        is_a_path = self.command.strip() and "\n" not in self.command.strip() and not _PATCHED.search(self.command)
        return ([] if is_a_path else list(dict.fromkeys(_PATCHED.findall(self.request)))) or [self.command.strip()]

    @cached_property
    def redirections(self) -> list[str]:
        if self.role is not CallRole.SHELL or ">" not in re.sub(r"2>&1|> ?/dev/null", "", self.command):
            return []
        return [node.target.text for node in file_redirections(self.command) if node.operator[-1] == ">"]

    def succeeded(self, argv: Sequence[str]) -> bool | None:
        """Returns what the exit code says of one command, or None if a pipe or a later command hides that."""
        if self.was_refused:
            return False
        if self.raw.exit_code:
            rest = self.argvs[max(at for at, other in enumerate(self.argvs) if other == argv) + 1 :]
            only_echoes = all(other[0] == "echo" for other in rest)
            return False if not rest or (only_echoes and decides_exit_code(argv, self.command)) else None
        return True if self.raw.exit_code == 0 and decides_exit_code(argv, self.command) else None

    def label(self) -> str:
        """Names the call for people. A group may see it, so options, which hold addresses and keys, are left out."""
        return self._label

    @cached_property
    def _label(self) -> str:
        if self.role is not CallRole.SHELL:
            return f"the {safe_line(self.raw.name, 40)} call"
        telling = [argv for argv in self.argvs if self._acts_of(argv)] or self.argvs
        return f"`{safe_line('; '.join(map(outline, telling[:3])), 80)}`" if telling else "a call that was not recorded"


def outline(argv: Sequence[str]) -> str:
    """Returns a command's first plain words."""
    words = [argv[0], *takewhile(re.compile(r"(?!-)[\w./~:-]{1,60}|-[a-z]").fullmatch, argv[1:4])]
    words = words[:1] + list(
        takewhile(lambda word: "://" not in word and not _LIKE_A_PASSWORD.fullmatch(word), words[1:])
    )
    return mask(" ".join(words)) + " …" * (len(words) < len(argv))
