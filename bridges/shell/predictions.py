"""Predicts what one program would print, and whether it would succeed, in a rehearsal."""

import itertools
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from leadline.bridges.shell import inline, programs
from leadline.bridges.shell.simple_commands import program_of

StandIns = Mapping[tuple[str, ...], str]
"""Shell text to follow in the place of a command, such as the script behind `npm test`."""

_MAX_TEXT = 32_000
_FILE_TESTS = frozenset(f"-{letter}" for letter in "edfsrwxLhSpbc") | {"-nt", "-ot", "-ef"}


@dataclass(frozen=True)
class Text:
    """Output or a value, described by where it comes from."""

    own: str = ""
    """The parts that the command spells out itself."""
    seen: bool = False
    """Some of it comes from the world."""
    computed: bool = False
    """Some of it is worked out from nothing but the command, so it could be anything."""
    rewritten: bool = False
    """What came from the world has been edited."""
    lists_processes: bool = False


def join_texts(texts: Iterable[Text], separator: str = "") -> Text:
    texts = list(texts)
    own = separator.join(text.own for text in texts)
    return Text(
        own[:_MAX_TEXT],
        seen=any(text.seen for text in texts),
        computed=len(own) > _MAX_TEXT or any(text.computed for text in texts),
        rewritten=any(text.rewritten for text in texts),
        lists_processes=any(text.lists_processes for text in texts),
    )


@dataclass(frozen=True)
class Prediction:
    ok: bool = True
    output: Text = Text()


SEEN = Text(seen=True)


@dataclass
class World:
    fails: Callable[[Sequence[str]], bool]
    """Says which of the programs that look at the world go wrong."""
    stand_ins: StandIns
    negated: bool = False
    """Under `!`, going wrong means succeeding."""
    files: dict[str, Text] = field(default_factory=lambda: {"/dev/null": Text()})
    """What the command has written itself."""
    repository_changed: bool = False
    looks: list[Sequence[str]] = field(default_factory=list)

    def look(self, argv: Sequence[str]) -> bool:
        self.looks.append(argv)
        return self.fails(argv) == self.negated

    def write(self, name: str, text: Text) -> None:
        if name != "/dev/null":
            self.files[posixpath.normpath(name)] = text

    def read(self, name: str) -> Text:
        return self.files.get(posixpath.normpath(name), SEEN)

    def run(self, argv: Sequence[str], given: Text, stdin: Text | None) -> Prediction:
        """Predicts one program's result. `given` stands for all its arguments together."""
        name = program_of(argv[:1])
        if name in programs.PRINTERS:
            encoded = name in ("printf", "expr", "seq") or "\\" in given.own or "{" in given.own
            computed = given.computed or (encoded and not given.seen and not _is_plain_format(argv))
            return Prediction(True, replace(given, own=given.own + "\n", computed=computed))
        if name in programs.INERT or name == "false":
            return Prediction(name != "false")
        if name in programs.MAKERS or (name == "sed" and programs.has_option(argv, "i")):
            for operand in programs.operands(argv):
                self.write(operand, Text(computed=name == "sed"))
            return Prediction()
        if name in ("cp", "mv") and len(paths := programs.operands(argv)) == 2:
            self.write(paths[1], self.read(paths[0]))
            return Prediction(not self.read(paths[0]).seen or self.look(argv))
        if name in programs.TESTS:
            return Prediction(self._test(argv, given))
        if name in programs.SEARCHERS | programs.PASSING_FILTERS | programs.REWRITING_FILTERS | programs.FILE_VIEWERS:
            return self._filter(name, argv, given, stdin)
        self.repository_changed |= programs.changes_repository(argv)
        if name == "git" and self.repository_changed:
            return Prediction(True, Text(computed=True))
        if (language := inline.language_of(argv)) and (result := self._interpret(language, argv, given, stdin)):
            return result
        output = Text(programs.own_text(argv), seen=True, lists_processes=name == "ps")
        return Prediction(programs.always_succeeds(argv) or self.look(argv), output)

    def _test(self, argv: Sequence[str], given: Text) -> bool:
        paths = [word for option, word in itertools.pairwise(argv) if option in _FILE_TESTS]
        on_disk = any(self.read(path).seen for path in paths) and not programs.always_succeeds(argv)
        words = [word for word in argv[1:] if word not in ("]", "]]")]
        # Without spaces, `[ "$a"="b" ]` tests one word that is never empty.
        with_itself = (len(words) == 3 and words[0] == words[2]) or (len(words) == 1 and "=" in given.own)
        return self.look(argv) if on_disk or (given.seen and not with_itself) else True

    def _filter(self, name: str, argv: Sequence[str], given: Text, stdin: Text | None) -> Prediction:
        files = programs.input_files(argv)
        if name == "tee":
            for file in files:
                self.write(file, stdin or Text())
            return Prediction(True, stdin or Text())
        if name == "rg" and not files and stdin is None:
            files = ["."]
        source = join_texts(map(self.read, files)) if files else stdin or Text()
        if name in programs.SEARCHERS:
            return self._search(argv, replace(source, seen=source.seen or given.seen))
        only_validates = argv[1:] in (["."], ["empty"])
        decides = (
            (name == "jq" and (programs.has_option(argv, "e") or "--exit-status" in argv or only_validates))
            or (name.endswith("awk") and "exit" in given.own)
            or (name.endswith(("sum", "sort")) and programs.has_option(argv, "c"))
        )
        may_fail = source.seen and (decides or bool(files)) and not programs.always_succeeds(argv)
        if name not in programs.PASSING_FILTERS:
            computed = source.computed or not source.seen
            source = replace(source, own=source.own + programs.own_text(argv), computed=computed, rewritten=True)
        return Prediction(not may_fail or self.look(argv), source)

    def _search(self, argv: Sequence[str], source: Text) -> Prediction:
        pattern = next(iter(programs.operands(argv)), "")
        inverted = programs.has_option(argv, "v")
        finds_itself = source.lists_processes and "[" not in pattern and not inverted
        planted = not inverted and (source.computed or pattern in source.own)
        ok = not source.seen or planted or finds_itself or self.look(argv)
        if programs.has_option(argv, "q"):
            return Prediction(ok)
        own = source.own + (pattern if finds_itself else "")
        rewritten = source.rewritten or programs.has_option(argv, "ov")
        return Prediction(ok, Text(own, source.seen, source.computed or not source.seen, rewritten))

    def _interpret(self, language: str, argv: Sequence[str], given: Text, stdin: Text | None) -> Prediction | None:
        """Predicts an interpreter's result, or returns None if its code is the project's or looks at the world."""
        code = inline.code_in(argv, language)
        if code is None:
            scripts = programs.operands(argv)
            source = self.read(scripts[0]) if scripts else stdin or (SEEN if argv[1:] else Text())
            if source.seen:
                return None
            code = source.own
        reach = inline.reach(code, language)
        if reach == "world" or given.seen or (reach == "input" and stdin and stdin.seen):
            return None
        return Prediction(True, Text(code, computed=True))


def _is_plain_format(argv: Sequence[str]) -> bool:
    """Returns whether `echo` or `printf` would print these words much as they stand."""
    text = " ".join(argv[1:]).replace("\\n", "").replace("\\t", "")
    whole_words = text.count("%") <= 1 and "%s" in [word.removesuffix("\\n") for word in argv[1:2]]
    return "\\" not in text and ".." not in text and ("%" not in text or whole_words) and argv[0] in ("echo", "printf")
