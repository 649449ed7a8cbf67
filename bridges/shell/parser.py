"""Parses a command with tree-sitter, and converts its tree to the types in `syntax`."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from leadline.bridges.shell.syntax import (
    Group,
    Node,
    Part,
    Redirected,
    Simple,
    Substitution,
    UnreadableError,
    Variable,
    Word,
    literal,
)

if TYPE_CHECKING:
    from tree_sitter import Language
    from tree_sitter import Node as Tree

MAX_LENGTH = 32_000
_MAX_DEPTH = 80
# The grammar's scanner keeps open here-documents in a small fixed buffer, and pipes make its parser fork.
_MAX_HERE_DOCUMENTS, _MAX_PIPES = 12, 200
_LONG_DELIMITER = re.compile(r"(?<!<)<<(?!<)-?\s*+(?:[^\s'\"]{65}|'[^'\n]{65}|\"[^\"\n]{65})")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_ESCAPED = re.compile(r"\\(.)", re.S)
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])')


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


@lru_cache(maxsize=64)
def parse(command: str) -> Node:
    """Returns the command's tree. Raises UnreadableError."""
    from tree_sitter import Parser

    too_many = command.count("<<") > _MAX_HERE_DOCUMENTS or command.count("|") > _MAX_PIPES
    if len(command) > MAX_LENGTH or too_many or _LONG_DELIMITER.search(command):
        raise UnreadableError("it is too long")
    root = Parser(_language()).parse(command.encode(errors="replace") + b"\n").root_node
    if root.has_error:
        raise UnreadableError("it does not read as a shell command")
    level = [root]
    for _ in range(_MAX_DEPTH):
        level = [child for tree in level for child in tree.named_children]
    if level:
        raise UnreadableError("it is nested too deeply")
    return _sequence(root.children)


def _source(tree: "Tree") -> str:
    return (tree.text or b"").decode(errors="replace")


def _sequence(trees: "list[Tree]", kind: str = ";") -> Group:
    members: list[Node] = []
    for tree in trees:
        if tree.type == "&" and members:
            members[-1] = Group("&", (members[-1],))
        elif tree.is_named and tree.type != "comment":
            members.append(_statement(tree))
    return Group(kind, tuple(members))


def _statement(tree: "Tree") -> Node:
    match tree.type:
        case "command" | "declaration_command" | "unset_command" | "variable_assignments":
            return _command(tree.children)
        case "variable_assignment":
            return _command([tree])
        case "list":
            return _sequence(tree.children, "&&" if any(child.type == "&&" for child in tree.children) else "||")
        case "pipeline":
            first, *rest = _sequence(tree.children).members
            if isinstance(first, Group) and first.kind == "!":
                return Group("!", (Group("|", (*first.members, *rest)),))
            return Group("|", (first, *rest))
        case "negated_command" | "subshell":
            return _sequence(tree.children, "(" if tree.type == "subshell" else "!")
        case "redirected_statement":
            body = tree.child_by_field_name("body")
            return _redirect_all(_statement(body) if body else Simple(()), tree.children)
        case "file_redirect":  # $(<file)
            return _redirect(Simple(literal("cat")), tree)
        case "test_command":
            return Simple((*literal(tree.children[0].type), *_operands(tree)[1:]))
        case "compound_statement" if tree.children[0].type == "((":
            return Simple(tuple(_operands(tree)))
        case "compound_statement" | "do_group" | "else_clause":
            return _sequence(tree.children)
    return _control(tree)


def _control(tree: "Tree") -> Node:
    body = tree.child_by_field_name("body")
    if tree.type == "if_statement":
        return _conditional(tree.children)
    if tree.type == "case_statement":
        items = [item for item in tree.named_children if item.type == "case_item"]
        subject = Simple((*literal("[["), *map(_word, tree.children_by_field_name("value"))))
        after_patterns = (item.children[[c.type for c in item.children].index(")") :] for item in items)
        return Group("case", (subject, *map(_sequence, after_patterns)))
    if body is None:
        return Simple((_word(tree),))
    if tree.type == "while_statement":
        return Group(tree.children[0].type, (_sequence(tree.children[:-1]), _statement(body)))
    if tree.type == "function_definition":
        return Group("function", (Simple((_word(tree.named_children[0]),)), _statement(body)))
    # One turn of a `for` loop shows what any turn can do.
    values = Word(tuple(part for value in tree.children_by_field_name("value") for part in (*_parts(value), " ")))
    variable = tree.child_by_field_name("variable")
    return Group(";", (Simple((), ((_source(variable), values),) if variable else ()), _statement(body)))


def _conditional(trees: "list[Tree]") -> Node:
    types = [tree.type for tree in trees]
    then = types.index("then")
    end = next((at for at, kind in enumerate(types) if kind in ("elif_clause", "else_clause")), len(trees))
    rest = trees[end:]
    is_elif = rest and rest[0].type == "elif_clause"
    otherwise = _conditional([*rest[0].children, *rest[1:]]) if is_elif else _sequence(rest)
    return Group("if", (_sequence(trees[:then]), _sequence(trees[then:end]), otherwise))


def _command(trees: "list[Tree]") -> Node:
    words, assignments = [], []
    for tree in trees:
        if tree.type == "variable_assignment":
            value = tree.child_by_field_name("value")
            assignments.append((_source(tree.children[0]), _word(value) if value else Word(())))
        elif tree.type not in _REDIRECTS:
            words.append(_word(tree))
    return _redirect_all(Simple(tuple(words), tuple(assignments)), trees)


def _redirect_all(node: Node, trees: "list[Tree]") -> Node:
    for tree in trees:
        if tree.type in _REDIRECTS:
            node = _redirect(node, tree)
    return node


def _redirect(node: Node, tree: "Tree") -> Node:
    if tree.type == "herestring_redirect":
        return _attach(node, "<<", _word(tree.children[-1]))
    if tree.type == "file_redirect":
        target, *words = [_word(child) for child in tree.children_by_field_name("destination")] or literal("-")
        operator = "".join(_source(c) for c in tree.children if not c.is_named or c.type == "file_descriptor")
        return _attach(node, operator, target, tuple(words))
    # The grammar hangs the rest of the line under the here-document.
    text = next((_word(child) for child in tree.children if child.type == "heredoc_body"), Word(()))
    node = _attach(node, "<<", text, tuple(map(_word, tree.children_by_field_name("argument"))))
    node = _redirect_all(node, tree.children)
    if (right := tree.child_by_field_name("right")) and (joint := tree.child_by_field_name("operator")):
        return Group(joint.type, (node, _statement(right)))
    piped = next((child for child in tree.children if child.type == "pipeline"), None)
    return Group("|", (node, *_sequence(piped.children).members)) if piped else node


def _attach(node: Node, operator: str, target: Word, words: tuple[Word, ...] = (), depth: int = 0) -> Node:
    """Gives a redirection to the last command, as the shell does. The grammar gives `a && b > f` one for both."""
    if depth > _MAX_DEPTH:
        raise UnreadableError("it has too many redirections")
    if isinstance(node, Group) and node.kind in ("&&", "||", "|", "!"):
        last = _attach(node.members[-1], operator, target, words, depth + 1)
        return Group(node.kind, (*node.members[:-1], last))
    if isinstance(node, Redirected):
        return replace(node, body=_attach(node.body, operator, target, words, depth + 1))
    return Redirected(replace(node, words=node.words + words) if isinstance(node, Simple) else node, operator, target)


def _operands(tree: "Tree") -> list[Word]:
    if tree.type.endswith("_expression") or tree.type in ("test_command", "compound_statement"):
        return [word for child in tree.children for word in _operands(child)]
    is_arithmetic_name = tree.type == "variable_name"
    return [Word((Variable(_source(tree), _source(tree)),)) if is_arithmetic_name else _word(tree)]


def _word(tree: "Tree") -> Word:
    return Word(tuple(_parts(tree)))


def _parts(tree: "Tree") -> list[Part]:
    source = _source(tree)
    match tree.type:
        case "raw_string":
            return [source[1:-1]]
        case "ansi_c_string":
            return [source[2:-1]]
        case "command_substitution" | "process_substitution":
            return [Substitution(_sequence(tree.children, "("), source)]
        case "simple_expansion":
            return [Variable(source.strip()[1:], source)]
        case "word":
            return [_ESCAPED.sub(r"\1", source)]
    parts: list[Part] = []
    raw, start, position = tree.text or b"", tree.start_byte, 0
    if tree.type == "string":
        raw, position = raw[:-1], raw.index(b'"') + 1
    for child in tree.named_children:
        if child.type not in ("string_content", "heredoc_content"):
            between = raw[position : child.start_byte - start].decode(errors="replace")
            parts.append(_ESCAPED_IN_QUOTES.sub(r"\1", between))
            is_name = child.type in ("variable_name", "special_variable_name")
            parts += [Variable(_source(child), _source(child))] if is_name else _parts(child)
            position = child.end_byte - start
    parts.append(_ESCAPED_IN_QUOTES.sub(r"\1", raw[position:].decode(errors="replace")))
    if tree.type == "expansion" and len(tree.named_children) == 1 and isinstance(parts[1], Variable):
        return [Variable(parts[1].name, source)]
    return [part for part in parts if part]
