"""The tool record, read lazily: parsing a command costs more than all else, so each is parsed only if it matters."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from leadline.auditor.claims.tools import Role, is_known, role_of
from leadline.auditor.claims.turn import ToolCall, Turn, ends
from leadline.auditor.evidence import shown
from leadline.auditor.runners import Summary, read_summaries
from leadline.bridges.shell import UnreadableError, simple_commands
from leadline.bridges.shell.listing import inner_script, unwrapped
from leadline.bridges.shell.parser import parse
from leadline.bridges.shell.syntax import Group, Node, Redirected, Simple
from leadline.bridges.text import plain

MAX_CALLS, MAX_OUTPUT, MAX_COMMAND = 2000, 64_000, 8000
_NEEDS_PARSER = re.compile(r"[`(){}\\#<]|\b(?:if|for|while|until|case|eval)\s|sh -\w{0,3}c|[\"']")
_QUOTED = r"'[^']*+'|\"(?:[^\"`\\$]|\$(?!\())*+\""
_QUOTATION = re.compile(_QUOTED)
_TOKEN = re.compile(rf"[\d&]?>{{1,2}}(?:&\d| ?(?:{_QUOTED}|[^\s;|&])++)|([;|&\n])|((?:{_QUOTED}|[^\s;|&>])++)")
_TOOL_FAILURE = re.compile(
    r"\A\W{0,5}(?:error|failed|failure|blocked|denied|refused|unauthori[sz]ed|forbidden|could not|cannot|unable to)\b"
    r'|"(?:ok|success|sent|delivered)": ?false|"status": ?"(?:error|failed|blocked|forbidden|denied)"'
    r'|"error": ?(?:"[^"]|\{\s{0,20}")|\A[^\n"]{0,60}\b(?:failed|error):',
    re.I,
)
_PATCHED = re.compile(r"(?:\*\*\* (?:Add File|Update File|Move to): |\+\+\+ b/)([^\n\\\"]{1,300})")
_FOLDER = re.compile(r"(?:\b(?:cd|pushd)|\bgit -C) +(?:\"([^\"\n]{1,300})\"|'([^'\n]{1,300})'|([^\s;&|)]{1,300}))")


class Step:
    """One call, and its place in the record."""

    def __init__(self, position: int, call: ToolCall) -> None:
        self.position, self.call = position, call
        self.role = role_of(call.name) if call.name else Role.SHELL
        self.command = ends(call.command, MAX_COMMAND)

    @cached_property
    def output(self) -> str:
        output = ends(self.call.output, MAX_OUTPUT)
        return plain(output) if "\x1b" in output or "\r" in output else output

    @cached_property
    def summaries(self) -> list[Summary]:
        return read_summaries(self.output) if self.call.summaries is None else self.call.summaries

    @cached_property
    def request(self) -> str:
        """All that the tool was given."""
        return f"{self.command} {ends(self.call.params, MAX_COMMAND)}".strip()

    @cached_property
    def argvs(self) -> list[list[str]]:
        """Its simple commands. Splitting is much faster than parsing, and is a guess at what is not shell."""
        if self.role is not Role.SHELL:
            return []
        found = simple_commands(self.command) if _NEEDS_PARSER.search(_QUOTATION.sub("_", self.command)) else []
        found = found or _split(self.command)
        return [argv for words in found if (argv := unwrapped(_without_settings(words))) and not inner_script(argv)]

    @cached_property
    def is_opaque(self) -> bool:
        """It may have done things that its words do not show."""
        if self.was_refused:
            return False
        if self.role is Role.SHELL:
            return not self.command.strip() or not all(map(is_known, self.argvs))
        return self.role is Role.UNKNOWN or (self.role is Role.DELEGATE and not self.call.followed)

    @property
    def was_refused(self) -> bool:
        return bool(self.call.error) and self.call.exit_code is None and "time" not in (self.call.error or "").lower()

    @property
    def failed(self) -> bool:
        said = self.role is not Role.SHELL and _TOOL_FAILURE.search(self.output[:2000])
        return bool(self.call.error or self.call.exit_code or said)

    @cached_property
    def written(self) -> list[str]:
        """The paths given to a tool that writes files."""
        if self.role is not Role.WRITE or re.match(r'view\b|.{0,200}"command": ?"view"', self.request):
            return []
        return _PATCHED.findall(self.request) or [self.command.strip()]

    def succeeded(self, argv: Sequence[str]) -> bool | None:
        """What the exit code says of one of its commands. A pipe, or a command that follows, hides that."""
        if self.was_refused:
            return False
        if self.call.exit_code:
            rest = self.argvs[max(at for at, other in enumerate(self.argvs) if other == argv) + 1 :]
            return False if not rest or (all(other[0] == "echo" for other in rest) and self._decides(argv)) else None
        return True if self.call.exit_code == 0 and self._decides(argv) else None

    def _decides(self, argv: Sequence[str]) -> bool:
        with suppress(UnreadableError):
            return list(argv) in _decisive(parse(self.command), "pipefail" in self.command)
        return False

    def label(self) -> str:
        return f"`{shown(self.command, 80)}`" if self.role is Role.SHELL else f"the {shown(self.call.name, 40)} call"


def _split(command: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for separator, word in _TOKEN.findall(command):
        if separator:
            commands.append([])
        elif word:
            commands[-1].append(_QUOTATION.sub(lambda quoted: quoted[0][1:-1], word))
    return commands


def _without_settings(words: list[str]) -> list[str]:
    return next((words[at:] for at, word in enumerate(words) if "=" not in word), [])


def _decisive(node: Node, pipefail: bool) -> Iterator[list[str]]:
    """The commands that must have succeeded if the whole did."""
    if isinstance(node, Simple):
        argv = unwrapped([word.text for word in node.words])
        script = inner_script(argv)
        yield from _decisive(parse(script), pipefail) if script else (argv,)
    elif isinstance(node, Redirected):
        yield from _decisive(node.body, pipefail)
    elif isinstance(node, Group) and node.kind in (";", "(", "|", "&&"):
        every = node.kind == "&&" or (node.kind == "|" and pipefail)
        for member in node.members if every else node.members[-1:]:
            yield from _decisive(member, pipefail)


@dataclass(frozen=True)
class Attempt:
    step: Step
    worked: bool | None
    """None when the record does not show."""
    words: str = ""
    """The part of the call that made the attempt."""


class Record:
    def __init__(self, turn: Turn) -> None:
        dropped = max(0, len(turn.tool_calls) - MAX_CALLS)
        self.steps = [Step(position, call) for position, call in enumerate(turn.tool_calls[dropped:])]
        self.complete = turn.complete and not dropped
        whole_from = 0 if turn.complete else len(turn.tool_calls) if turn.whole_from is None else turn.whole_from
        self._whole_from = whole_from - dropped

    def is_whole_since(self, step: Step) -> bool:
        return step.position >= self._whole_from

    def after(self, step: Step) -> list[Step]:
        return self.steps[step.position + 1 :]

    def commands(self, hint: str, wanted: Callable[[list[str]], object]) -> Iterator[tuple[Step, list[str]]]:
        """The simple commands that are `wanted`, among calls whose text has the pattern `hint`. Latest first."""
        pattern = re.compile(hint)
        for step in reversed(self.steps):
            if step.role is Role.SHELL and pattern.search(step.command):
                yield from ((step, argv) for argv in reversed(step.argvs) if wanted(argv))

    def shows(self, text: str) -> bool:
        return any(text in step.output for step in self.steps)

    @cached_property
    def began_at(self) -> datetime | None:
        moment = self.steps[0].call.at if self.steps else None
        return moment.replace(tzinfo=moment.tzinfo or UTC) if moment else None

    @cached_property
    def folders(self) -> list[str]:
        """Where commands ran, as written, latest first."""
        found: list[str] = []
        for step in self.steps:
            named = ["".join(groups) for groups in _FOLDER.findall(step.command)] if step.role is Role.SHELL else []
            if cwd := step.call.cwd:
                named = [cwd, *(name if name[0] in "/~" else f"{cwd}/{name}" for name in named)]
            found += named
        return [name for name in dict.fromkeys(reversed(found)) if not re.search(r"[$`\0]|^-", name)][:20]
