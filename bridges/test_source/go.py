"""Reads tests written in Go."""

import re
from collections import Counter

import tree_sitter_go
from tree_sitter import Node

from leadline.bridges.test_source import syntax
from leadline.bridges.test_source.cases import ALWAYS, Assertion, Function
from leadline.bridges.test_source.syntax import field, parts, text

_FAILURE = re.compile(r"(?!fmt\.|err\.|log\.|http\.)\w+\.(?:(?:Error|Fatal)f?|Fail|FailNow)")
_TESTIFY = re.compile(r"(?:assert|require)\.\w+|\w+\.(?:Require|Assert)\(\)\.\w+")


def read(path: str, source: str, is_test_file: bool) -> list[Function] | None:
    root = syntax.parse(tree_sitter_go.language(), source)
    if root.has_error:
        return None
    constrained = bool(re.search(r"^//(?:go:build| \+build) ", source, re.MULTILINE))
    shared = {text(field(node, "name")): node for node in syntax.walk(root) if node.type == "var_spec"}
    functions = []
    for node in parts(root):
        if node.type in ("function_declaration", "method_declaration") and (body := field(node, "body")):
            name = text(field(node, "name"))
            is_test = is_test_file and bool(re.match(r"(?:Test|Fuzz)(?![a-z])", name)) and name != "TestMain"
            function = Function(path, name, is_test=is_test, skips=int(constrained and is_test))
            _read_body(function, body, shared)
            functions.append(function)
    return functions


def _read_body(function: Function, body: Node, shared: dict[str, Node]) -> None:
    tables = _rows(body)
    for node in syntax.walk(body):
        if node.type == "range_clause" and (table := shared.get(text(field(node, "right")))):
            function.rows += _rows(table)
        if node.type != "call_expression":
            continue
        callee, values = text(field(node, "function")), [text(value) for value in parts(field(node, "arguments"))]
        if re.search(r"\.Skip(?:f|Now)?$", callee):
            function.skips += 1 if _condition(node) else ALWAYS
        elif _TESTIFY.fullmatch(callee):
            same = "Equal" in callee and len(values) > 2 and syntax.always_equal(values[1], values[2])
            if not (same or (callee.endswith(".True") and syntax.always_true("".join(values[1:2])))):
                function.assertions.append(Assertion(text(node), loose=callee.endswith(".NotNil")))
        elif _FAILURE.fullmatch(callee) and (values or "Fail" in callee):
            condition = _condition(node)
            if not re.fullmatch(r"false&&.*|.*&&false|(\w+)!=\1", condition):
                function.assertions.append(Assertion(condition or callee))
        else:
            syntax.note_call(function, callee)
    syntax.set_literals(function, syntax.literals(body, lambda node: not _is_message(node)), tables)


def _is_message(node: Node) -> bool:
    return node.type == "call_expression" and bool(_FAILURE.fullmatch(text(field(node, "function"))))


def _condition(call: Node) -> str:
    node = call.parent
    while node and node.type != "if_statement":
        node = node.parent
    return text(field(node, "initializer")) + text(field(node, "condition")) if node else ""


def _rows(root: Node) -> list[Counter[str]]:
    """Returns the entries of slices and maps of structs."""
    rows = []
    for node in syntax.walk(root):
        if node.type == "composite_literal" and re.match(r"(?:\[\]|map\[\w+\])(?:struct|\w*[cC]ase)", text(node)[:80]):
            rows += [syntax.literals(row) for row in parts(field(node, "body"))]
    return rows
