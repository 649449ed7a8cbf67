"""Simulates a command in which chosen programs fail, to see whether it would still look like success."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from leadline.bridges.shell import programs
from leadline.bridges.shell.parser import parse
from leadline.bridges.shell.predictions import SEEN, Prediction, StandIns, Text, World, join_texts
from leadline.bridges.shell.simple_commands import SHELLS, inner_script, program_of, without_wrappers
from leadline.bridges.shell.syntax import Group, Node, Part, Redirected, Simple, UnreadableError, Variable, Word

_MAX_STEPS = 5000
_MAX_DEPTH = 60
_MAX_SCRIPTS = 20
_OUTPUT = (">", ">>", ">|", "1>", "1>>", "&>", "&>>")


@dataclass(frozen=True)
class Rehearsal:
    ok: bool
    output: Text
    looks: list[Sequence[str]]
    """The programs whose success depended on the world."""


def rehearse(command: str, fails: Callable[[Sequence[str]], bool], stand_ins: StandIns | None = None) -> Rehearsal:
    """Simulates the command without running it. Raises UnreadableError."""
    world = World(fails, stand_ins or {})
    result = _Shell(world).run(parse(command), None)
    return Rehearsal(result.ok, result.output, world.looks)


class _Shell:
    def __init__(self, world: World) -> None:
        self._world = world
        self._variables: dict[str, Text] = {}
        self._functions: dict[str, Node] = {}
        self._options: frozenset[str] = frozenset()
        self._ok = True
        self._status_seen = False
        self._leaving: str | None = None
        """`exit` or `return`, while it unwinds."""
        self._tested = self._steps = self._depth = self._scripts = 0

    def run(self, node: Node, stdin: Text | None) -> Prediction:
        if self._leaving:
            return Prediction(self._ok)
        self._steps += 1
        self._depth += 1
        if self._steps > _MAX_STEPS or self._depth > _MAX_DEPTH or self._scripts > _MAX_SCRIPTS:
            raise UnreadableError("it is too involved")
        looks = len(self._world.looks)
        if isinstance(node, Simple):
            result = self._simple(node, stdin)
        elif isinstance(node, Redirected):
            result = self._redirected(node, stdin)
        else:
            result = self._group(node, stdin)
        self._depth -= 1
        self._ok, self._status_seen = result.ok, len(self._world.looks) > looks
        can_stop = not isinstance(node, Group) or node.kind in ("|", "(")
        if not result.ok and can_stop and "errexit" in self._options and not self._tested:
            self._leaving = "exit"
        return result

    def _test(self, node: Node, stdin: Text | None) -> Prediction:
        """Runs a node where `set -e` does not apply."""
        self._tested += 1
        result = self.run(node, stdin)
        self._tested -= 1
        return result

    def _subshell(self, node: Node, stdin: Text | None, options: frozenset[str] | None = None) -> Prediction:
        saved = self._options
        self._options = saved if options is None else options
        result = self.run(node, stdin)
        self._options, self._leaving = saved, None
        return result

    def _group(self, node: Group, stdin: Text | None) -> Prediction:
        members = node.members
        match node.kind:
            case "(":
                return self._subshell(Group(";", members), stdin)
            case "&":
                return Prediction(True, self._subshell(members[0], stdin).output)
            case "|":
                return self._pipeline(members, stdin)
            case "!":
                self._world.negated ^= True
                result = self._test(members[0], stdin)
                self._world.negated ^= True
                return Prediction(not result.ok, result.output)
            case "&&" | "||":
                first = self._test(members[0], stdin)
                return _then(first, self.run(members[-1], stdin)) if first.ok == (node.kind == "&&") else first
            case "function" if isinstance(members[0], Simple):
                self._functions[members[0].words[0].text] = members[1]
                return Prediction()
            case ";":
                start = Prediction(self._ok or not self._leaving)
                return _then(start, *(self.run(member, stdin) for member in members))
        return self._branch(node, stdin)

    def _branch(self, node: Group, stdin: Text | None) -> Prediction:
        head, *bodies = node.members
        first = self._test(head, stdin)
        if node.kind in ("if", "case") and bodies:
            return _then(first, self.run(bodies[0 if first.ok else -1], stdin))
        if bodies and first.ok == (node.kind == "while"):
            return _then(first, self.run(bodies[0], stdin), Prediction(node.kind == "while" and self._ok))
        return Prediction(True, first.output)

    def _pipeline(self, stages: Sequence[Node], stdin: Text | None) -> Prediction:
        all_ok, result = True, Prediction()
        for stage in stages:
            result = self._subshell(stage, stdin)
            all_ok, stdin = all_ok and result.ok, result.output
        self._variables["PIPESTATUS"] = Text("0" if all_ok else "1", seen=True)
        return Prediction(all_ok if "pipefail" in self._options else result.ok, result.output)

    def _redirected(self, node: Redirected, stdin: Text | None) -> Prediction:
        target = self._expand(node.target)
        name = target.own or node.target.text
        if node.operator in ("<", "<<"):
            return self.run(node.body, target if node.operator == "<<" else self._world.read(name))
        result = self.run(node.body, stdin)
        if node.operator not in _OUTPUT or name in ("/dev/stdout", "/dev/stderr"):
            return result
        kept = [self._world.read(name)] if node.operator.endswith(">>") else []
        self._world.write(name, join_texts([*kept, result.output]))
        return Prediction(result.ok)

    def _expand(self, word: Word) -> Text:
        return join_texts(map(self._value, word.parts))

    def _value(self, part: Part) -> Text:
        if isinstance(part, str):
            return Text(part)
        if not isinstance(part, Variable):
            output = self._subshell(part.body, None).output
            return replace(output, own=output.own.rstrip("\n"))
        if part.name == "?":
            return Text("0" if self._ok else "1", seen=self._status_seen)
        return self._variables.get(part.name, Text())

    def _simple(self, node: Simple, stdin: Text | None) -> Prediction:
        steps = self._steps
        for name, value in node.assignments:
            self._variables[name] = self._expand(value)
        if not node.words:
            return Prediction(self._ok or steps == self._steps)
        values = [self._expand(word) for word in node.words]
        spelled = [word.text if value.seen else value.own for word, value in zip(node.words, values, strict=True)]
        argv = without_wrappers(spelled)
        given = join_texts(values[len(values) - len(argv) + 1 :], " ")
        if argv[0] in self._functions:
            self._variables |= {"@": given, "*": given, **{str(at): value for at, value in enumerate(values)}}
            result = self.run(self._functions[argv[0]], stdin)
            self._leaving = None if self._leaving == "return" else self._leaving
            return result
        if not argv[0] or values[0].computed:
            return Prediction(True, Text(computed=True))
        known = self._builtin(argv, given, stdin) or self._script(argv, given, stdin)
        return known or self._world.run(argv, given, stdin)

    def _builtin(self, argv: list[str], given: Text, stdin: Text | None) -> Prediction | None:
        match argv[0]:
            case "exit" | "return":
                self._leaving = argv[0]
                if given.seen:
                    return Prediction(self._world.look(argv))
                return Prediction(given.own == "0" if argv[1:] else self._ok)
            case "set":
                named = _options(argv)
                self._options = self._options - named if given.own.startswith("+") else self._options | named
            case "read":
                self._variables |= dict.fromkeys(programs.operands(argv), stdin or SEEN)
            case "trap" if "exit 0" in given.own or ("EXIT" in argv and "echo" in given.own):
                raise UnreadableError("a trap decides how it ends")
            case _:
                return None
        return Prediction()

    def _script(self, argv: list[str], given: Text, stdin: Text | None) -> Prediction | None:
        """Follows shell text that the command holds, has written, or has a stand-in for. The rest is the world's."""
        is_shell = program_of(argv) in (*SHELLS, "source", ".")
        if (script := self._world.stand_ins.get(tuple(argv)) or inner_script(argv)) is not None:
            source = Text(script, computed=given.computed)
        elif is_shell:
            files = [word for word in programs.operands(argv) if word != "pipefail"]
            source = self._world.read(files[0]) if files else stdin or Text()
        else:
            source = self._world.read(argv[0]) if "/" in argv[0] else SEEN
        if source.seen:
            return Prediction() if argv[-1].endswith("/activate") else None
        if source.computed:
            return Prediction(True, source)
        self._scripts += 1
        return self._subshell(parse(source.own), stdin, _options(argv) if is_shell else None)


def _options(argv: Sequence[str]) -> frozenset[str]:
    short = any(word[:1] in ("-", "+") and word[1:].isalpha() and "e" in word for word in argv[1:])
    return frozenset({"errexit", "pipefail"} & {*argv, "errexit" if short else ""})


def _then(*results: Prediction) -> Prediction:
    return Prediction(results[-1].ok, join_texts(result.output for result in results))
