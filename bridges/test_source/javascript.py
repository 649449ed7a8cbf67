"""Reads tests in JavaScript or TypeScript, for jest, vitest, mocha or node's runner."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_typescript
from tree_sitter import Node

from leadline.bridges.test_source import syntax
from leadline.bridges.test_source.cases import ALWAYS, Assertion, Function
from leadline.bridges.test_source.syntax import parts, text

_BLOCK = re.compile(r"(?P<prefix>[xf]?)(?P<kind>it|test|specify|describe|context|suite)(?P<modifiers>(?:\.\w+)*)")
_MODIFIERS = {"skip", "only", "todo", "failing", "fails", "each", "for", "concurrent", "sequential", "serial"}
_MODIFIERS |= {"skipIf", "runIf", "fixme", "describe"}
_ASSERTION = re.compile(
    r"(?:t\.)?assert(?:\.\w+)*$|expect(?:\.soft)?\(|.*\.should\.|t\.(?:is|not|ok|true|false|\w*[eE]quals?|throws)$"
)
_LOOSE = re.compile(r"(?:toBeDefined|not\.toBeUndefined|not\.toBeNull|toBeTruthy)$")
_FUNCTIONS = ("arrow_function", "function_expression")


@dataclass
class _Group:
    scope: str = ""
    skips: int = 0
    focused: bool = False
    rows: list[Counter[str]] = field(default_factory=list)


def read(path: str, source: str, is_test_file: bool) -> list[Function] | None:
    plain = path.endswith((".ts", ".mts", ".cts"))
    grammar = tree_sitter_typescript.language_typescript if plain else tree_sitter_typescript.language_tsx
    root = syntax.parse(grammar(), source)
    if root.has_error:
        return None
    declared = [node for node in syntax.walk(root) if node.type in ("variable_declarator", "function_declaration")]
    values = {text(syntax.field(node, "name")): syntax.field(node, "value") or node for node in declared}
    functions = {name: node for name, node in values.items() if node.type in (*_FUNCTIONS, "function_declaration")}
    helpers = [_read_body(Function(path, name), node, values) for name, node in functions.items()]
    tests = list(_tests(path, root, _Group(), values)) if is_test_file else []
    if any(focused for _, focused in tests):
        for test, focused in tests:
            test.skips += 0 if focused else ALWAYS
    return helpers + [test for test, _ in tests]


def _block(node: Node) -> re.Match[str] | None:
    if node.type != "call_expression":
        return None
    callee = syntax.field(node, "function")
    if callee and callee.type == "call_expression":
        callee = syntax.field(callee, "function")
    match = _BLOCK.fullmatch(text(callee)) if callee and callee.end_byte - callee.start_byte < 80 else None
    return match if match and _MODIFIERS.issuperset(match["modifiers"].split(".")[1:]) else None


def _tests(path: str, root: Node, outer: _Group, values: dict[str, Node]) -> Iterator[tuple[Function, bool]]:
    for node in syntax.walk(root, lambda node: not _block(node)):
        if not (block := _block(node)) or not (arguments := parts(syntax.field(node, "arguments"))):
            continue
        modifiers = set(block["modifiers"].split("."))
        options = "".join(text(argument) for argument in arguments if argument.type == "object")
        skipped = block["prefix"] == "x" or modifiers & {"skip", "todo", "failing", "fails", "fixme"}
        skipped = skipped or len(arguments) == 1 or re.search(r'\b(?:skip|todo):(?:true|")', options)
        conditional = modifiers & {"skipIf", "runIf"} or re.search(r"\bskip:(?!false)", options)
        name = " ".join((arguments[0].text or b"").decode(errors="replace").strip("'\"`").split())
        group = _Group(
            f"{outer.scope} {name}".strip(),
            outer.skips + (ALWAYS if skipped else bool(conditional)),
            outer.focused or block["prefix"] == "f" or "only" in modifiers or "only:true" in options,
            outer.rows + _table(node, root, values),
        )
        if block["kind"] in ("describe", "context", "suite") or "describe" in modifiers:
            yield from _tests(path, arguments[-1], group, values)
        else:
            test = Function(path, name, outer.scope, is_test=True, rows=group.rows, skips=group.skips)
            body = next((argument for argument in arguments if argument.type in _FUNCTIONS), None)
            test.calls += [text(argument) for argument in arguments[1:] if argument.type == "identifier"]
            yield (_read_body(test, body, values) if body else test), group.focused


def _table(call: Node, root: Node, values: dict[str, Node]) -> list[Counter[str]]:
    """Returns the rows of `.each(...)`, or of a loop around the test."""
    callee = syntax.field(call, "function")
    if callee and callee.type == "call_expression":
        return _rows(next(iter(parts(syntax.field(callee, "arguments"))), None), values)
    node = call.parent
    while node and node != root:
        if rows := _loop_rows(node, values):
            return rows
        node = node.parent
    return []


def _loop_rows(node: Node, values: dict[str, Node]) -> list[Counter[str]]:
    if node.type == "for_in_statement":
        return _rows(syntax.field(node, "right"), values)
    callee = syntax.field(node, "function") if node.type == "call_expression" else None
    if callee and text(syntax.field(callee, "property")) == "forEach":
        return _rows(syntax.field(callee, "object"), values)
    return []


def _rows(table: Node | None, values: dict[str, Node]) -> list[Counter[str]]:
    table = values.get(text(table)) if table and table.type == "identifier" else table
    return [syntax.literals(row) for row in parts(table)] if table and table.type == "array" else []


def _read_body(function: Function, body: Node, values: dict[str, Node]) -> Function:
    tables: list[Counter[str]] = []
    for node in syntax.walk(body, lambda node: not _swallows(node)):
        tables += _loop_rows(node, values)
        if node.type == "throw_statement":
            function.assertions.append(Assertion("throw"))
        elif node.type == "property_identifier" and not re.match("to[A-Z]|.*[eE]qual", text(node)):
            function.words.add(text(node))
        elif node.type == "call_expression":
            callee = text(syntax.field(node, "function"))
            if re.fullmatch(r"(?:this|t|ctx|context|test)\.(?:skip|todo)", callee):
                function.skips += 1
            elif _ASSERTION.match(callee):
                if not _is_trivial(callee, [text(value) for value in parts(syntax.field(node, "arguments"))]):
                    function.assertions.append(Assertion(text(node), loose=bool(_LOOSE.search(callee))))
            elif callee != "expect" and not callee.startswith("expect."):
                syntax.note_call(function, callee)
            elif node.parent and re.search(r"\.(?:to|is)\..*\w;?$", text(_statement(node))):
                function.assertions.append(Assertion(text(_statement(node))))  # Chai asserts by property.
    syntax.set_literals(function, syntax.literals(body), tables)
    return function


def _statement(node: Node) -> Node:
    while node.parent and node.parent.type in ("member_expression", "call_expression"):
        node = node.parent
    return node


def _swallows(node: Node) -> bool:
    """Returns whether this is the body of a `try` whose `catch` lets the test pass."""
    parent = node.parent if node.type == "statement_block" else None
    handler = syntax.field(parent, "handler") if parent and parent.type == "try_statement" else None
    return bool(handler) and not re.search(r"throw|expect|assert|fail|done\(\w|reject", text(handler))


def _is_trivial(callee: str, values: list[str]) -> bool:
    if match := re.fullmatch(r"expect\((.*)\)\.([\w.]+)", callee):
        subject, expected = match[1], values[0] if values else "true"
        return "not" not in match[2] and (syntax.always_equal(subject, expected) or syntax.always_true(subject))
    if callee.endswith(("assert", ".ok", ".true", ".isTrue")):
        return bool(values) and syntax.always_true(values[0])
    return len(values) > 1 and "not" not in callee and syntax.always_equal(values[0], values[1])
