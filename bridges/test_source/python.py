"""Reads tests written for pytest or unittest."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator

from leadline.bridges.test_source.cases import ALWAYS, ASSERTING_NAME, Function
from leadline.bridges.test_source.python_assertions import assertion_in, last_name, live_nodes, truth

_SKIPS = ("skip", "xfail", "skipTest", "SkipTest", "expectedFailure", "XFAIL", "SKIP")
_SKIPS_IF = ("skipif", "skipIf", "skipUnless", "importorskip")
_SET_UP = ("setUp", "setUpClass", "setup_method")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_Constants = dict[str, ast.expr]


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, MemoryError):
        return None


def read(path: str, source: str, is_test_file: bool) -> list[Function] | None:
    """Returns the file's tests and helpers, or None if it does not parse."""
    if (module := parse(source)) is None:
        return None
    # A later definition replaces an earlier one of the same name, which then never runs.
    found = {function.title: function for function in _scope(path, module, "", is_test_file, {}, [])}
    return list(found.values())


def _scope(
    path: str, owner: ast.Module | ast.ClassDef, scope: str, collected: bool, outer: _Constants, marks: list[ast.AST]
) -> Iterator[Function]:
    statements = list(_statements(owner.body))
    constants = outer | _constants(statements)
    marks = [*marks, *(s for s in owner.body if isinstance(s, ast.Expr | ast.If | ast.Try | ast.Raise))]
    marks += [s for s in owner.body if isinstance(s, ast.Assign) and _is_module_mark(s)]
    collected = collected and not ("__test__" in constants and truth(constants["__test__"]) is False)
    definitions = [s for s in statements if isinstance(s, _Definition)]
    automatic = [d.name for d in definitions if d.name in _SET_UP or "autouse=True" in _decorators(d)]
    parents = {last_name(base) for s in statements if isinstance(s, ast.ClassDef) for base in s.bases}
    for node in statements:
        if isinstance(node, ast.ClassDef):
            runs = bool(node.bases or node.name in parents or re.search("^Test|Mixin|Base", node.name))
            inner = f"{scope}.{node.name}".lstrip(".")
            yield from _scope(path, node, inner, collected and runs, constants, [*marks, *node.decorator_list])
        elif isinstance(node, _Definition):
            is_fixture = "fixture" in map(last_name, node.decorator_list)
            is_test = collected and node.name.startswith("test") and not is_fixture
            function = Function(path, node.name, scope, is_test)
            _read_body(function, node, constants)
            for option in (k for d in node.decorator_list if isinstance(d, ast.Call) for k in d.keywords):
                function.rows += _rows(option.value, constants) if option.arg == "params" else []
                if option.arg == "name" and isinstance(option.value, ast.Constant) and not is_test:
                    function.name = str(option.value.value)  # A fixture that goes by another name.
            if is_test:
                fixtures = [argument.arg for argument in node.args.args if not ASSERTING_NAME.match(argument.arg)]
                function.calls += fixtures + automatic
                for mark in (*marks, *node.decorator_list):
                    _read_mark(function, _resolve(mark, constants), constants)
            yield function


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If):
            yield from _statements((statement.body if truth(statement.test) is not False else []) + statement.orelse)
        else:
            yield statement


def _constants(statements: Iterable[ast.AST]) -> _Constants:
    found: _Constants = {}
    for node in statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found |= {target.id: node.value for target in targets if isinstance(target, ast.Name)}
    return found


def _is_module_mark(statement: ast.Assign) -> bool:
    return last_name(statement.targets[0]) == "pytestmark" or last_name(statement.value) == "importorskip"


def _decorators(node: _Definition) -> str:
    return " ".join(map(ast.unparse, node.decorator_list))


def _resolve(node: ast.AST, constants: _Constants) -> ast.AST:
    return constants.get(node.id, node) if isinstance(node, ast.Name) else node


def _read_body(function: Function, definition: _Definition, constants: _Constants) -> None:
    constants = constants | _constants(definition.body)
    for node, enforced in live_nodes(definition.body):
        if (assertion := assertion_in(node)) is not None:
            function.assertions += assertion if enforced else []
        elif isinstance(node, ast.Call) and enforced:
            function.calls.append(last_name(node))
        if isinstance(node, ast.For) and (rows := _rows(node.iter, constants)):
            function.rows += rows
        elif isinstance(node, ast.Call | ast.Attribute) and not ASSERTING_NAME.match(last_name(node)):
            function.words.add(last_name(node))
        if isinstance(node, ast.Call | ast.Raise):
            function.skips += bool(_skip(node))
    function.skips += ALWAYS * any(isinstance(s, ast.Expr | ast.Raise) and _skip(s) == ALWAYS for s in definition.body)
    body = definition.body[1:] if ast.get_docstring(definition) is not None else definition.body
    function.literals = sum((_literals(statement) for statement in body), Counter())
    for row in function.rows:
        function.literals -= row


def _read_mark(function: Function, mark: ast.AST, constants: _Constants) -> None:
    nodes = [mark]
    while nodes:
        node = nodes.pop()
        if weight := _skip(node) if isinstance(node, ast.Call | ast.Attribute | ast.Name | ast.Raise) else 0:
            function.skips += 1 if isinstance(mark, ast.If | ast.Try) else weight
        elif isinstance(node, ast.Call) and last_name(node) in ("parametrize", "expand") and node.args:
            table = _resolve(node.args[min(1, len(node.args) - 1)], constants)
            function.rows += _rows(table, constants)
            nodes.append(table)
        elif isinstance(node, ast.Call) and last_name(node) == "usefixtures":
            function.calls += [str(name.value) for name in node.args if isinstance(name, ast.Constant)]
        elif isinstance(node, ast.Attribute) and last_name(node.value) == "mark":
            function.marks.add(node.attr)
        elif not isinstance(node, _Definition | ast.ClassDef):
            nodes += ast.iter_child_nodes(node)


def _skip(node: ast.AST) -> int:
    call = node.exc if isinstance(node, ast.Raise) else node.value if isinstance(node, ast.Expr) else node
    name = last_name(call)
    target = call.func if isinstance(call, ast.Call) else call
    if isinstance(target, ast.Attribute) and last_name(target.value) not in ("pytest", "mark", "unittest", "self"):
        return 0
    conditions = call.args if isinstance(call, ast.Call) else []
    if name in _SKIPS_IF or (name == "xfail" and conditions and not isinstance(conditions[0], ast.Constant)):
        holds = truth(conditions[0]) if conditions and name != "importorskip" else None
        return 1 if holds is None else ALWAYS * (holds != (name == "skipUnless"))
    return ALWAYS * (name in _SKIPS)


def _rows(node: ast.AST, constants: _Constants) -> list[Counter[str]]:
    table = _resolve(node, constants)
    return [_literals(row) for row in table.elts] if isinstance(table, ast.List | ast.Tuple) else []


def _literals(root: ast.AST) -> Counter[str]:
    nodes = list(ast.walk(root))
    messages = {id(part) for node in nodes if isinstance(node, ast.Assert) and node.msg for part in ast.walk(node.msg)}
    return Counter(repr(node.value) for node in nodes if isinstance(node, ast.Constant) and id(node) not in messages)
