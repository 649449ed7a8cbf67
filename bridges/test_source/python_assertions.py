"""Finds the Python statements that can make a test fail."""

import ast
import re
from collections.abc import Iterator, Sequence

from leadline.bridges.test_source.cases import Assertion

_ASSERTING_CALL = re.compile(r"assert[A-Z]\w*|assert_(?:called|not_called|awaited|any|has)\w*|raises|warns|fail")
_CATCH_ALL = ("", "Exception", "BaseException", "AssertionError")


def last_name(node: ast.AST | None) -> str:
    """Returns `c` for `a.b.c` and `a.b.c()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def truth(node: ast.AST) -> bool | None:
    """Returns a condition's value, if that does not depend on the code under test."""
    if isinstance(node, ast.Constant):
        return bool(node.value)
    if isinstance(node, ast.Tuple | ast.List) and not any(isinstance(item, ast.Starred) for item in node.elts):
        return bool(node.elts)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return None if (inner := truth(node.operand)) is None else not inner
    if isinstance(node, ast.BoolOp):
        values, decisive = [truth(value) for value in node.values], isinstance(node.op, ast.Or)
        return decisive if decisive in values else None if None in values else not decisive
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        left, operator, right = node.left, node.ops[0], node.comparators[0]
        if isinstance(operator, ast.GtE) and last_name(left) == "len" and ast.unparse(right) == "0":
            return True
        if ast.dump(left) == ast.dump(right):
            return isinstance(operator, ast.Eq | ast.Is | ast.LtE | ast.GtE)
        if _is_constant(left) and _is_constant(right):
            return True
    return None


def _is_constant(node: ast.AST) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))


def assertion_in(node: ast.AST) -> list[Assertion] | None:
    """Returns None if `node` is no assertion, and an empty list if it is one that cannot fail."""
    if isinstance(node, ast.Assert):
        both = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
        parts = node.test.values if both and isinstance(node.test, ast.BoolOp) else [node.test]
        texts = [ast.unparse(part) for part in parts if not truth(part)]
        return [Assertion(text, loose=text.endswith((" is not None", " != None"))) for text in texts]
    if isinstance(node, ast.Raise) and last_name(node.exc) == "AssertionError":
        return [Assertion("raise AssertionError")]
    if not (isinstance(node, ast.Call) and _ASSERTING_CALL.fullmatch(name := last_name(node))):
        return None
    values = node.args
    if name in ("assertTrue", "assertFalse") and values and truth(values[0]) is (name == "assertTrue"):
        return []
    compares = name.endswith(("Equal", "Is")) and "Not" not in name and len(values) > 1
    if compares and (ast.dump(values[0]) == ast.dump(values[1]) or all(map(_is_constant, values[:2]))):
        return []
    return [Assertion(ast.unparse(node), loose=name == "assertIsNotNone")]


def live_nodes(nodes: Sequence[ast.AST], enforced: bool = True) -> Iterator[tuple[ast.AST, bool]]:
    """Yields every node that can be reached, and whether a failure there would fail the test."""
    for node in nodes:
        yield node, enforced
        if isinstance(node, ast.If) and (holds := truth(node.test)) is not None:
            branch = node.body if holds else node.orelse
            yield from live_nodes(branch, enforced)
            if branch and isinstance(branch[-1], ast.Return):
                return
        elif isinstance(node, ast.If):
            for block in ([node.test], node.body, node.orelse):
                yield from live_nodes(block, enforced)
        elif isinstance(node, ast.Try):
            yield from live_nodes(node.body, enforced and not any(map(_swallows, node.handlers)))
            for rest in (node.handlers, node.orelse, node.finalbody):
                yield from live_nodes(rest, enforced)
        else:
            muted = isinstance(node, ast.With) and any(_suppresses(item.context_expr) for item in node.items)
            yield from live_nodes(list(ast.iter_child_nodes(node)), enforced and not muted)
        if isinstance(node, ast.Return):
            return


def _swallows(handler: ast.ExceptHandler) -> bool:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    fails = any(isinstance(node, ast.Raise) or assertion_in(node) for node in ast.walk(handler))
    return any(last_name(kind) in _CATCH_ALL for kind in caught) and not fails


def _suppresses(manager: ast.expr) -> bool:
    is_suppress = isinstance(manager, ast.Call) and last_name(manager) == "suppress"
    return is_suppress and any(last_name(kind) in _CATCH_ALL for kind in getattr(manager, "args", ()))
