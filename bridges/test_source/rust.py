"""Reads tests written in Rust, which may stand in any source file."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_rust
from tree_sitter import Node

from leadline.bridges.test_source import syntax
from leadline.bridges.test_source.cases import ALWAYS, Assertion, Function
from leadline.bridges.test_source.syntax import field, parts, text

_TEST = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b")


def read(path: str, source: str, is_test_file: bool) -> list[Function] | None:
    root = syntax.parse(tree_sitter_rust.language(), source)
    return None if root.has_error else list(_module(path, root, "", 0, is_test_file))


def _module(path: str, root: Node, scope: str, skips: int, for_tests: bool) -> Iterator[Function]:
    attributes: list[Node] = []
    for node in parts(root):
        if node.type == "attribute_item":
            attributes.append(node)
            continue
        name, body, labels = text(field(node, "name")), field(node, "body"), [text(a) for a in attributes]
        weight = skips + sum(map(_skip, labels))
        if node.type == "mod_item" and body:
            yield from _module(path, body, f"{scope}::{name}".lstrip(":"), weight, for_tests or "test" in str(labels))
        elif node.type == "function_item" and body:
            is_test = any(map(_TEST.match, labels))
            if is_test or for_tests:
                function = Function(path, name, scope, is_test, skips=weight * is_test)
                function.rows = [syntax.literals(a) for a in attributes if re.match(r"#\[(?:test_)?case", text(a))]
                _read_body(function, body)
                if any(label.startswith("#[should_panic") for label in labels):
                    # Any failed assertion now passes the test.
                    function.assertions = [Assertion("should_panic", loose=True)]
                yield function
        attributes = []


def _skip(label: str) -> int:
    if label.startswith("#[ignore") or label in ("#[cfg(any())]", "#[cfg(false)]"):
        return ALWAYS
    return (label.startswith("#[cfg(") and label != "#[cfg(test)]") or bool(re.match(r"#\[cfg_attr.*,ignore", label))


def _read_body(function: Function, body: Node) -> None:
    tables: list[Counter[str]] = []
    for node in syntax.walk(body):
        if node.type == "call_expression":
            syntax.note_call(function, text(field(node, "function")))
        elif node.type == "array_expression" and all(row.type == "tuple_expression" for row in parts(node)):
            tables += [syntax.literals(row) for row in parts(node)]
        elif node.type == "token_tree":
            # The arguments of a macro are not parsed: a call there is a name and then brackets.
            for name, after in pairwise(node.children):
                if name.type == "identifier" and after.type == "token_tree":
                    function.words.add(text(name))
        elif node.type == "macro_invocation" and re.search("assert|panic", macro := text(field(node, "macro"))):
            values = _arguments(node.children[-1])
            same = macro.endswith("_eq") and len(values) > 1 and syntax.always_equal(values[0], values[1])
            if not (same or (macro.endswith("assert") and syntax.always_true(values[0]))):
                function.assertions.append(Assertion(text(node)))
    syntax.set_literals(function, syntax.literals(body), tables)


def _arguments(brackets: Node) -> list[str]:
    values = [""]
    for token in brackets.children[1:-1]:
        if token.type == ",":
            values.append("")
        else:
            values[-1] += text(token)
    return values
