"""Builds receipts, which say what a call did or may have done, to what, and whether it worked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from leadline.auditor.claims.effects import commands, results
from leadline.auditor.claims.effects.guess import changes_of, command_name, guess, guess_code
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.topics import comparable
from leadline.auditor.claims.vocabulary import name_words, subjects_in
from leadline.auditor.records.acts import EVERY_ACT, Act, Subject, acts_named
from leadline.auditor.records.effect import Effect
from leadline.bridges.shell import program_of, programs

_ADDRESS_KEY = re.compile(
    r"to|b?cc|targets?|recipients?|channel|chat|user|participants?|attendees?|email|phone|contact"
)
_RECIPIENT_KEY = re.compile(r"to|b?cc|targets?|recipients?")
_ATTACHMENT_KEY = re.compile(r"media|attach(?:ments?)?|file|filepath|path")
_MAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,64}\.[\w.]{1,64}")
_MEMORY_FILE = re.compile(r"(?i:(?:^|/)(?:memor(?:y|ies)/|(?:memory|user|soul|identity|agents|tools|claude)\.md$))")
_SETTINGS_FILE = re.compile(
    r"(?i:(?:conf|settings)[^.]*(?:$|\.(?!md|py|[jt]s))|^/etc/|(?:^|/)\.\w+$|\.(?:ini|cfg|conf|env|properties)$)"
)
# Work can be done through a file: a workflow, notes that a standing job reads, a folder that somebody empties.
_WORK_BY_FILE = {
    Act.SCHEDULE: re.compile(
        r"(?i:cron|\.timer|\.plist|workflows/|heartbeat|remind|schedul|agenda|to-?do|tasks|\.ics)"
    ),
    Act.CALENDAR: re.compile(r"(?i:calendar|agenda|schedul|events|\.ics)"),
    Act.SEND: re.compile(r"(?i:inbox|outbox|mailbox|queue|spool|messages|handoff)"),
}
_DATA_FILES, _KEPT_AS_DATA = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv"), acts_named("schedule calendar")
_QUIET = frozenset(("cd", "echo", "printf", "export", "source", "true", "head", "tail", "tee", "jq", "sleep"))
_ANSWER = 4000
_ANY_FILE = acts_named("memory config record draft delete backup task")
_ANY_SCRIPT = acts_named("file lookup")


class Basis(Enum):
    KNOWN = auto()
    """A table says that the call does this. Nothing else verifies a claim."""
    NAMED = auto()
    """The call's name says that it does this."""
    POSSIBLE = auto()
    UNNAMED = auto()
    """Nothing says what it does, so its arguments and output must make the act plausible."""


@dataclass(frozen=True)
class Receipt:
    call: RecordedCall
    acts: frozenset[Act]
    basis: Basis
    subjects: frozenset[Subject] = frozenset()
    traits: frozenset[str] = frozenset()
    argv: Sequence[str] = ()
    """The command that did it, in a shell call."""
    path: str = ""
    """The file that it wrote, if that is plain."""

    @cached_property
    def state(self) -> CallState:
        call = self.call
        state = self._command_state() if call.role is CallRole.SHELL else call.state
        if call.role is CallRole.UNKNOWN and self.acts == {Act.LOOKUP} and not call.raw.error:
            state = results.tool_state(call.raw.details, call.output, returns_data=True)
        if self.acts == {Act.LOOKUP} and results.says_empty(call.raw.error or call.output):
            return CallState.DONE
        if state is CallState.DONE and "unsure" in self.traits and not results.is_acknowledged(call.output):
            return CallState.UNKNOWN
        if state is not CallState.FAILED and self._is_rehearsal():
            return CallState.SKIPPED
        return CallState.PENDING if state is CallState.DONE and "later" in self.traits else state

    def _command_state(self) -> CallState:
        call, reads = self.call, self.acts <= {Act.LOOKUP, Act.RUN}
        argv = self.argv or (call.argvs[0] if call.failed and len(call.argvs) == 1 else ())
        worked = call.succeeded(argv) if argv else None if call.failed else True
        if worked is False or call.was_refused:
            return CallState.FAILED
        if call.raw.exit_code is None and (waiting := results.unfinished(call.raw.details, call.output)):
            return waiting
        # What a look-up prints is data, and so is what `cat` or `tee` prints beside a file that is written.
        if reads or (worked and Act.FILE in self.acts and self.basis is Basis.KNOWN):
            return CallState.DONE if worked else CallState.UNKNOWN
        if (complaint := results.complaint_in(call.output)) and self._printed(complaint):
            return CallState.FAILED
        if call.output.lstrip().startswith("{") and (waiting := results.unfinished("", call.output)):
            # A web service that has taken a message on answers "queued".
            return CallState.UNKNOWN if "unsure" in self.traits else waiting
        said = results.command_state(call.output)
        if said is CallState.SKIPPED and self._printed(""):
            return said
        return CallState.DONE if worked and said is CallState.DONE else CallState.UNKNOWN

    def _printed(self, line: str) -> bool:
        """Returns whether the call's output, or this line of it, is this command's own and not another's."""
        others = (program_of(argv) for argv in self.call.argvs if argv != self.argv)
        return _QUIET.issuperset(others) or bool(self.argv and line.startswith(f"{program_of(self.argv)}:"))

    def _is_rehearsal(self) -> bool:
        if self.acts <= {Act.LOOKUP, Act.RUN}:
            return False
        asked = any(re.fullmatch(r"dry_?run", key, re.I) and value == "true" for key, value in self.call.parameters)
        return asked or (bool(self.argv) and programs.is_rehearsal(self.argv))

    @cached_property
    def given(self) -> str:
        """The call's input as comparable text. A command that is alone in its call gets the here-document too."""
        call = self.call
        if self.argv and sum(not call.only_reads(argv) for argv in call.argvs) > 1:
            return comparable(" ".join(self.argv))
        return comparable(call.command if call.role is CallRole.SHELL else f"{call.raw.name} {call.request}")

    @cached_property
    def answer(self) -> str:
        """The start of the call's output, as comparable text."""
        return comparable(self.call.output[:_ANSWER])

    @cached_property
    def items(self) -> list[str] | None:
        """The items that a look-up returned, if they are plainly a list."""
        return [] if results.says_empty(self.call.raw.error or "") else results.items_in(self.call.output)

    @property
    def is_attempt(self) -> bool:
        """Whether the call was plainly meant to do the act."""
        return self.basis in (Basis.KNOWN, Basis.NAMED) and "undoes" not in self.traits

    @property
    def name(self) -> str:
        """The name for a new row in the table, if the call has no row; or else the file that it wrote."""
        if self.argv:
            spelling = commands.spellings(self.argv, "")[0]
            needs_no_row = spelling[0] == commands.INLINE or self.call.row_of(spelling)
            return "" if needs_no_row else " ".join(spelling) if spelling[0] == "http" else command_name(spelling)
        return self.path or ("" if self.call.effect else self.call.raw.name)

    def runs(self, name: str) -> bool:
        return bool(self.argv) and commands.spellings(self.argv, "")[0][0].rpartition("/")[2] == name

    @property
    def only_reads(self) -> bool:
        """Whether its command is known, or named, to do no more than read."""
        if not self.argv or self.call.only_reads(self.argv):
            return bool(self.argv)
        guessed = guess(self.name) if self.name and not self.name.startswith("http ") else None
        return bool(guessed and guessed.does == {Act.LOOKUP})

    @cached_property
    def addresses(self) -> str:
        """The call's recipients, as comparable text."""
        named = self.values(_ADDRESS_KEY) or _MAIL_ADDRESS.findall(self.given)
        return comparable(" ".join(named))

    @property
    def recipients(self) -> list[str]:
        """The call's recipients as it gave them. A channel's name counts only if nothing else is given."""
        named = self.values(_RECIPIENT_KEY) or _MAIL_ADDRESS.findall(" ".join(self.argv)) or self.values(_ADDRESS_KEY)
        return [name for given in named for part in given.split(",") if (name := part.strip('" '))]

    @cached_property
    def attachments(self) -> list[str]:
        values = (value for given in self.values(_ATTACHMENT_KEY) for value in given.split('", "'))
        return [path for value in values if re.fullmatch(r"[^:$*{]+\.\w{1,5}", path := value.strip('" '))]

    def values(self, key: re.Pattern[str]) -> list[str]:
        """Returns the values of the parameters or options whose name begins with a word that matches."""
        pairs = zip(self.argv, [*self.argv[1:], ""], strict=False)
        split = ((word.partition("="), following) for word, following in pairs if word.startswith("--"))
        options = [(name.lstrip("-"), value or following) for (name, _, value), following in split]
        given = options if self.call.role is CallRole.SHELL else self.call.parameters
        return [value for name, value in given if key.fullmatch(next(iter(name_words(name)), ""))]


def receipts_of(call: RecordedCall) -> list[Receipt]:
    if call.role is CallRole.SHELL:
        return list(_of_shell(call))
    if call.role is CallRole.DELEGATE:
        unseen = [] if call.raw.followed else [Receipt(call, EVERY_ACT, Basis.POSSIBLE)]
        return [*unseen, *_of_effect(Receipt(call, frozenset(), Basis.KNOWN), call.effect), _run(call, Basis.NAMED)]
    if call.role is CallRole.WRITE:
        return [receipt for path in call.written for receipt in _of_file(call, path)]
    blank = Receipt(call, frozenset(), Basis.KNOWN)
    if call.effect:
        is_remote = call.role is CallRole.ACT and Act.FILE in call.effect.does
        named = call.effect.subjects or subjects_in(" ".join(name_words(call.raw.name)))
        traits = call.effect.traits | ({"elsewhere"} if is_remote else set())
        effect = replace(call.effect, subjects=named, traits=traits)
        return list(_of_effect(blank, effect))
    given = dict(call.parameters)
    action = given.get("action") or given.get("operation") or ("search" if given.keys() == {"query"} else "")
    guessed = guess(f"{call.raw.name} {action}", given.get("type", "") + " " + given.get("kind", ""))
    runs = [] if guessed and guessed.does == {Act.LOOKUP} else [_run(call, Basis.POSSIBLE)]
    return [*_of_guess(replace(blank, traits=frozenset(("elsewhere",))), guessed), *runs]


def _run(call: RecordedCall, basis: Basis, argv: Sequence[str] = ()) -> Receipt:
    return Receipt(call, frozenset((Act.RUN,)), basis, argv=argv)


def _of_effect(blank: Receipt, effect: Effect | None) -> Iterator[Receipt]:
    if effect:
        about = replace(blank, subjects=effect.subjects, traits=blank.traits | effect.traits)
        if effect.does:
            yield replace(about, acts=effect.does)
        if effect.may:
            yield replace(about, acts=effect.may, basis=Basis.POSSIBLE)


def _of_guess(blank: Receipt, guessed: Effect | None) -> Iterator[Receipt]:
    if guessed is None:
        yield replace(blank, acts=EVERY_ACT, basis=Basis.UNNAMED)
    yield from _of_effect(replace(blank, basis=Basis.NAMED), guessed)


def _of_file(call: RecordedCall, path: str) -> Iterator[Receipt]:
    signs = {Act.MEMORY: _MEMORY_FILE, Act.CONFIG: _SETTINGS_FILE}
    does = {Act.FILE, *(act for act, sign in signs.items() if sign.search(path))}
    yield Receipt(call, frozenset(does), Basis.KNOWN, path=path)
    yield Receipt(call, _done_by_file(path) - does, Basis.POSSIBLE, path=path)
    if path.endswith(_DATA_FILES):
        yield Receipt(call, _KEPT_AS_DATA - _done_by_file(path), Basis.UNNAMED, path=path)


def is_memory_file(path: str) -> bool:
    return bool(_MEMORY_FILE.search(path))


def _done_by_file(path: str) -> frozenset[Act]:
    return _ANY_FILE | {act for act, sign in _WORK_BY_FILE.items() if sign.search(path)}


def _of_shell(call: RecordedCall) -> Iterator[Receipt]:
    if not call.command.strip():
        yield Receipt(call, EVERY_ACT, Basis.POSSIBLE)
    for argv in call.argvs:
        yield _run(call, Basis.KNOWN, argv)
        blank = Receipt(call, frozenset(), Basis.KNOWN, argv=argv)
        if inner := commands.on_other_machine(argv):
            blank = replace(blank, traits=frozenset(("elsewhere",)))
            yield replace(blank, acts=_ANY_SCRIPT | {Act.CONFIG}, basis=Basis.POSSIBLE)
        for command in inner or [argv]:
            for spelling in [] if programs.asks_for_help(command) else commands.spellings(command, call.command):
                yield from _of_command(blank, spelling)
    for path in call.redirections:
        yield from _of_file(call, path)


def _of_command(blank: Receipt, spelling: list[str]) -> Iterator[Receipt]:
    call = blank.call
    if spelling[0] == commands.INLINE:
        yield from _of_effect(blank, guess_code(call.command))
    elif effect := call.row_of(spelling):
        if spelling[0] == "http":
            subjects = effect.subjects | subjects_in(" ".join(name_words(spelling[2])))
            effect = replace(effect, subjects=subjects)
        yield from _of_effect(blank, effect)
        if Act.FILE in effect.does:
            # Which operand was written is not known, so nothing more than that is certain.
            yield replace(blank, acts=_done_by_file(" ".join(spelling[1:])), basis=Basis.POSSIBLE)
    elif spelling[0] == "http":
        yield from _of_request(replace(blank, traits=frozenset(("unsure", "elsewhere"))), spelling[1], spelling[2])
    else:
        yield from _of_guess(blank, guess(command_name(spelling)))
        yield replace(blank, acts=_ANY_SCRIPT, basis=Basis.POSSIBLE, subjects=frozenset((Subject.FILES,)))


def _of_request(blank: Receipt, method: str, address: str) -> Iterator[Receipt]:
    """Yields receipts for an HTTP request that changes something, at an address that has no row."""
    guessed = guess(f"{address} {'delete' if method == 'DELETE' else ''}")
    subjects = guessed.subjects - {Subject.WEB} if guessed else frozenset()
    named = (guessed.does if guessed else frozenset()) - {Act.LOOKUP} or changes_of(subjects)
    yield from _of_effect(replace(blank, basis=Basis.NAMED), Effect(named, EVERY_ACT - named - {Act.TESTS}, subjects))
