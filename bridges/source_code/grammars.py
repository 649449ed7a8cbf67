"""Outlines JavaScript, TypeScript, JSON, Go and Rust with tree-sitter."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module

from tree_sitter import Language, Node, Parser

from leadline.bridges.source_code.outline import Outline, Part, PartKind

_GRAMMARS = {
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "javascript": ("tree_sitter_typescript", "language_tsx"),
    "json": ("tree_sitter_typescript", "language_typescript"),
    "go": ("tree_sitter_go", "language"),
    "rust": ("tree_sitter_rust", "language"),
}
_LISTS = frozenset((
    "statement_block", "class_body", "object", "formal_parameters", "enum_body", "interface_body", "switch_body",
    "lexical_declaration", "variable_declaration", "object_pattern", "object_type", "block", "statement_list",
    "const_declaration", "var_declaration", "var_spec_list", "type_declaration", "literal_value", "declaration_list",
    "field_declaration_list", "field_initializer_list", "enum_variant_list", "match_block",
))  # fmt: skip
"""The nodes whose children are parts of their own."""
_KINDS: dict[PartKind, tuple[str, ...]] = {
    "function": (
        "function_declaration", "generator_function_declaration", "method_definition", "method_declaration",
        "function_item", "function_signature_item", "macro_definition", "function_signature", "method_signature",
    ),
    "class": (
        "class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration", "type_spec",
        "type_alias_declaration", "type_alias", "struct_item", "enum_item", "trait_item", "impl_item", "mod_item",
        "type_item", "internal_module",
    ),
    "value": (
        "variable_declarator", "public_field_definition", "const_spec", "var_spec", "const_item", "static_item",
        "assignment_expression", "let_declaration", "short_var_declaration",
    ),
    "field": (
        "pair", "keyed_element", "field_declaration", "field_initializer", "required_parameter", "optional_parameter",
        "property_signature", "enum_variant", "enum_assignment", "object_assignment_pattern",
    ),
}  # fmt: skip
_KIND_OF = {node: kind for kind, nodes in _KINDS.items() for node in nodes}
_STRINGS = ("string", "string_literal", "interpreted_string_literal", "raw_string_literal", "char_literal", "regex")
_PUNCTUATION = ("", ",", ";", "(", ")")
_UNLABELLED = ("parenthesized_expression", "parenthesized_type", "arguments")
_LABELS = 0x2800
"""Labels are Braille signs, which cannot be taken for the words or numbers of the code."""
_LONGEST_TEXT = 600
_BODIES = {"if_statement": "consequence"} | dict.fromkeys(
    ("for_statement", "for_in_statement", "while_statement", "do_statement"), "body"
)
_ASSIGNMENTS = (
    "assignment_expression", "augmented_assignment_expression", "assignment_statement", "compound_assignment_expr",
)  # fmt: skip
_MAY_HAVE_TYPE = (
    "variable_declarator", "public_field_definition", "required_parameter", "optional_parameter",
    "function_declaration", "method_definition", "arrow_function",
)  # fmt: skip


def outline(source: str, language: str) -> Outline:
    # JSON is an expression of JavaScript, comments and trailing commas included.
    root = _parse(f"({source}\n)" if language == "json" else source, language)
    found = Outline(source, language, knows_symbols=not root.has_error)
    _add_parts(found, root.children, None)
    return found


def without_types(source: str, language: str) -> str:
    """Blanks out TypeScript's annotations, and keeps the line numbers."""
    return _without(_parse(source, language), source.encode(errors="replace"), 0, _is_optional_type)


def _parse(source: str, language: str) -> Node:
    module, function = _GRAMMARS[language]
    return Parser(Language(getattr(import_module(module), function)())).parse(source.encode(errors="replace")).root_node


def _without(root: Node, raw: bytes, start: int, is_dropped: Callable[[Node], bool]) -> str:
    """Blanks nodes out of `raw`, which is the source from the byte `start` on."""
    text, pending = bytearray(raw), [root]
    while pending:
        if is_dropped(node := pending.pop()):
            place = slice(node.start_byte - start, node.end_byte - start)
            text[place] = re.sub(rb"[^\n]", b" ", text[place])
        else:
            pending += [child for child in node.named_children if child.start_byte - start < len(raw)]
    return text.decode(errors="replace")


def _is_optional_type(node: Node) -> bool:
    return node.type == "type_annotation" and bool(node.parent and node.parent.type in _MAY_HAVE_TYPE)


def _readable(node: Node, longest: int | None = None) -> str:
    """Returns the source on one line, without comments."""
    raw = (node.text or b"")[: longest and 4 * longest]
    has_comment = b"//" in raw or b"/*" in raw
    text = _without(node, raw, node.start_byte, lambda each: "comment" in each.type) if has_comment else _raw(node)
    return " ".join(text[: longest and 4 * longest].split())[:longest]


def _raw(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _matters(node: Node) -> bool:
    if "comment" in node.type:
        return _raw(node).startswith("//go:")
    return node.is_named or node.type.strip() not in _PUNCTUATION


def _add_parts(found: Outline, nodes: list[Node], parent: Part | None) -> None:
    attached: list[Node] = []
    for node in (node for node in nodes if node.is_named and _matters(node) and node.type != "empty_statement"):
        attached.append(node)
        if node.type in ("attribute_item", "decorator"):
            continue
        if node.type in ("statement_list", "var_spec_list"):
            _add_parts(found, node.children, parent)
        else:
            _add_part(found, attached, parent)
        attached = []


def _add_part(found: Outline, nodes: list[Node], parent: Part | None) -> None:
    lists: list[list[Node]] = []
    types: list[str] = []
    code = " ".join(token for node in nodes for token in _tokens(node, lists, types))
    if nodes[-1].type == "const_spec" and parent and "iota" in parent.text:
        code += " " + "+" * len(parent.children)
    (first, _), (last, _) = nodes[0].start_point, nodes[-1].end_point
    text = " ".join(_readable(node, _LONGEST_TEXT) or _raw(node) for node in nodes)
    part = found.add(Part(code, first + 1, last + 1, parent, *_name(nodes[-1]), text, annotation=" ".join(types)))
    inside = nodes[-1].named_children[0] if nodes[-1].type == "expression_statement" else nodes[-1]
    if inside.type in _ASSIGNMENTS:
        targets = re.sub(r"""\[["'](\w+)["']\]""", r".\1", _raw(inside.child_by_field_name("left")))
        part.assigns = tuple(re.findall(r"[\w$.]+", re.sub(r"prototype\.|#|(?<=\w)\[.*", "", targets)))
    if inside.type in ("if_statement", "if_expression") and (condition := inside.child_by_field_name("condition")):
        text = _readable(condition)
        part.condition = text[1:-1].strip() if condition.type == "parenthesized_expression" else text
    for number, inner in enumerate(lists):
        earlier = len(part.children)
        _add_parts(found, inner, part)
        # A statement that moves from one branch to the next must not look the same.
        for child in part.children[earlier:]:
            child.code = "»" * number + child.code
    if part.children:
        part.head_last = max(part.first, part.children[0].first - 1)


def _tokens(node: Node, lists: list[list[Node]], types: list[str]) -> Iterator[str]:
    """Yields the node's tokens, labelled by its syntax so that brackets can go. Lists are left to `lists`."""
    children = [child for child in node.children if _matters(child)]
    for declared in [child for child in children if _is_optional_type(child)]:
        children.remove(declared)
        types.append(" ".join(re.findall(r"\w+|[^\s,;'\"]", _readable(declared))).replace(": | ", ": "))
    if node.type in _STRINGS or not node.children:
        yield _leaf(node)
    elif node.type in _LISTS and not _is_optional_block(node, children):
        lists.append(children)
        yield from (_raw(child) for child in children if not child.is_named and child.type.isalpha())
        yield "{}"
    else:
        children = children[1:-1] if node.type == "block" else children
        children = children[1:] if node.type == "union_type" and children[0].type == "|" else children
        is_labelled = node.type == "call_expression" or (len(children) > 1 and node.type not in _UNLABELLED)
        is_labelled = is_labelled and not _continues_chain(node)
        yield from [f"({chr(_LABELS + node.kind_id % 256)}"] * is_labelled
        for child in children:
            if _lacks_brackets(node, child):
                lists.append([child])
                yield "{}"
            else:
                yield from _tokens(child, lists, types)
        yield from [")"] * is_labelled


def _lacks_brackets(node: Node, child: Node) -> bool:
    """Tells whether the child is a list of one: `x => y` is `(x) => y`, and `if (a) b` is `if (a) { b }`."""
    if node.type == "arrow_function":
        return child == node.child_by_field_name("parameter")
    if node.type == "else_clause":
        return child.type.endswith("_statement") and child.type != "if_statement"
    return node.type in _BODIES and child.type not in _LISTS and child == node.child_by_field_name(_BODIES[node.type])


def _continues_chain(node: Node) -> bool:
    """Tells whether this is the inner part of `a && (b && c)`, whose brackets Prettier moves."""
    if node.type != "binary_expression" or (operator := _raw(node.child_by_field_name("operator"))) not in ("&&", "||"):
        return False
    outer = node.parent
    while outer and outer.type == "parenthesized_expression":
        outer = outer.parent
    return bool(outer and _raw(outer.child_by_field_name("operator")) == operator)


def _is_optional_block(node: Node, children: list[Node]) -> bool:
    """Tells whether these are the braces that rustfmt puts around one expression when it wraps a line."""
    is_arm = bool(node.parent and node.parent.type in ("match_arm", "closure_expression"))
    return node.type == "block" and is_arm and len(children) == 3


def _leaf(node: Node) -> str:
    text = _raw(node)
    if node.type == "string":
        content = re.sub(r"""\\(['"])""", r"\1", text[1:-1])
        is_key = node.parent and node in map(node.parent.child_by_field_name, ("key", "name"))
        return content if is_key else '"' + content.replace('"', '\\"') + '"'
    if node.type == "number":
        with suppress(ValueError):
            return text if text.isdigit() else repr(float(text)).removesuffix(".0")
        return text.lower().replace("_", "")
    if node.type in ("int_literal", "integer_literal", "float_literal"):
        return text.lower().replace("_", "")
    return " ".join(text.split()) if node.type == "jsx_text" else text


def _name(node: Node) -> tuple[str, PartKind]:
    while node.type in ("export_statement", "expression_statement", "ambient_declaration") and node.named_children:
        node = node.child_by_field_name("declaration") or node.named_children[0]
    if (right := node.child_by_field_name("right")) and right.type == "class" and right.child_by_field_name("name"):
        return _raw(right.child_by_field_name("name")), "class"
    if not (kind := _KIND_OF.get(node.type)):
        return "", "statement"
    fields = ("name", "key", "left", "pattern", "field", "type")
    name = _raw(next(filter(None, map(node.child_by_field_name, fields)), None)).strip("'\"").partition("<")[0]
    name = re.sub(r"^(?:module\.)?exports\.|prototype\.", "", name)
    if receiver := re.search(r"(\w+)(?:\[.*\])?\s*\)$", _raw(node.child_by_field_name("receiver"))):
        name = f"{receiver[1]}.{name}"
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value and value.type in ("arrow_function", "function_expression", "generator_function", "func_literal"):
        kind = "function"
    is_plain = re.fullmatch(r"[\w$#@./:-]+", name) and name != "module.exports" and not name.startswith("this.")
    return (name.lstrip("#"), kind) if is_plain else ("", "statement")
