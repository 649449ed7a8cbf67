"""Helpers that the readers of JavaScript, Go and Rust share."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from tree_sitter import Language, Node, Parser

from leadline.bridges.test_source.cases import ASSERTING_NAME, Function

_LITERALS = frozenset((
    "string", "number", "true", "false", "null", "nil", "int_literal", "float_literal", "integer_literal",
    "boolean_literal", "char_literal", "string_literal", "raw_string_literal", "interpreted_string_literal",
))  # fmt: skip
_BLOCKS = ("statement_block", "block", "statement_list")
_CONSTANT = re.compile(r"""true|false|null|nil|[-+*\d.]+|"[^"]*"|'[^']*'""")
_ALWAYS_TRUE = re.compile(r"(?:.*\|\|)?(?:true|1|!false)(?:\|\|.*)?|(.+)===?\1")
_LONGEST_CONDITION = 400


def parse(grammar: object, source: str) -> Node:
    return Parser(Language(grammar)).parse(source.encode(errors="replace")).root_node


def text(node: Node | None) -> str:
    """Returns the source without white space and with one kind of quote, so that a formatter changes nothing."""
    raw = node.text.decode(errors="replace") if node and node.text else ""
    return "".join(raw.split()).replace("'", '"')


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if "comment" not in child.type] if node else []


def walk(root: Node, enter: Callable[[Node], bool] = lambda node: True) -> Iterator[Node]:
    """Yields nodes in source order, leaving out what follows a `return` and what stands under `if false`."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        children = parts(node) if node.type not in _LITERALS and enter(node) else []
        if node.type in _BLOCKS:
            returns = (index for index, child in enumerate(children) if _is_return(child))
            children = children[: next(returns, len(children)) + 1]
        elif node.type in ("if_statement", "if_expression") and text(field(node, "condition")).strip("()") == "false":
            children = [child for child in children if child != field(node, "consequence")]
        pending += reversed(children)


def _is_return(node: Node) -> bool:
    first = node.named_child(0) if node.type == "expression_statement" else node
    return first is not None and first.type in ("return_statement", "return_expression")


def literals(root: Node, enter: Callable[[Node], bool] = lambda node: True) -> Counter[str]:
    return Counter(text(node) for node in walk(root, enter) if node.type in _LITERALS)


def note_call(function: Function, callee: str) -> None:
    name = re.split(r"[.:]", callee)[-1]
    function.calls.append(name)
    if not ASSERTING_NAME.match(name):
        function.words.add(name)


def set_literals(function: Function, found: Counter[str], tables: list[Counter[str]]) -> None:
    """Stores the function's literals apart from `tables`, the rows that are written inside its body."""
    function.literals = found - sum(tables, Counter())
    function.rows += tables


def always_true(condition: str) -> bool:
    return len(condition) < _LONGEST_CONDITION and bool(_ALWAYS_TRUE.fullmatch(condition))


def always_equal(left: str, right: str) -> bool:
    return left == right or bool(_CONSTANT.fullmatch(left) and _CONSTANT.fullmatch(right))
