"""Outlines Python by its syntax tree, so that indentation counts exactly where it changes the meaning."""

import ast
import re
import warnings
from typing import Any

from leadline.bridges.source_code.outline import Outline, Part, PartKind

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = {"body": "", "cases": "", "handlers": "", "orelse": "else:", "finalbody": "finally:"}


def outline(source: str) -> Outline:
    """Raises SyntaxError or ValueError if this version of Python cannot parse the source."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = ast.parse(source)
    found = Outline(source, "python")
    found.doc = ast.get_docstring(module) or ""
    _block(found, module.body, None)
    return found


def _block(found: Outline, nodes: list[Any], parent: Part | None) -> None:
    previous = None
    for node in nodes:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            if documented := previous or parent:
                documented.doc = documented.doc or node.value.value.strip()
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in list(node.names):
                node.names = [alias]
                _add(found, node, ast.unparse(node), parent, (alias.asname or alias.name).partition(".")[0], "import")
        elif hasattr(node, "body") or isinstance(node, ast.Match):
            previous = _compound(found, node, parent)
        elif not isinstance(node, ast.Pass):
            previous = _simple(found, node, parent)


def _add(found: Outline, node: Any, code: str, parent: Part | None, name: str, kind: PartKind) -> Part:
    return found.add(Part(code, node.lineno, node.end_lineno, parent, name, kind, _written(found, node, node) or code))


def _written(found: Outline, start: Any, end: Any) -> str:
    """Returns the source from one node to another if that is on one line, where no comment can be."""
    line = found.lines[start.lineno - 1].encode(errors="replace") if start.lineno == end.end_lineno else b""
    return line[start.col_offset : end.end_col_offset].decode(errors="replace")


def _compound(found: Outline, node: Any, parent: Part | None) -> Part:
    blocks = {key: getattr(node, key) for key in _BLOCKS if getattr(node, key, None)}
    for key in blocks:
        setattr(node, key, [])
    parameters = _take_parameters(node) if isinstance(node, _FUNCTIONS) else []
    lines = [inner.end_lineno or 0 for inner in ast.walk(node) if isinstance(inner, ast.expr | ast.pattern)]
    text, returns = ast.unparse(node).strip(), _take_type(node, "returns")
    own = [node.pattern.lineno] if isinstance(node, ast.match_case) else [node.lineno]
    first = min(own + [decorator.lineno for decorator in getattr(node, "decorator_list", ())])
    kind: PartKind = "function" if isinstance(node, _FUNCTIONS) else "statement"
    kind = "class" if isinstance(node, ast.ClassDef) else kind
    code, name = ast.unparse(node).strip() if returns else text, "" if kind == "statement" else node.name
    last = getattr(node, "end_lineno", first)
    part = found.add(Part(code, first, last, parent, name, kind, text, head_last=max(own + lines), annotation=returns))
    part.condition = (
        (_written(found, node.test, node.test) or ast.unparse(node.test)) if isinstance(node, ast.If) else ""
    )
    for mark, parameter, default in parameters:
        annotation = _take_type(parameter, "annotation")
        code = mark + ast.unparse(parameter) + (f" = {ast.unparse(default)}" if default else "")
        end = (default or parameter).end_lineno or parameter.lineno
        text = _written(found, parameter, default or parameter) or code
        found.add(Part(code, parameter.lineno, end, part, parameter.arg, "field", text, annotation=annotation))
    for key, block in blocks.items():
        inside = part
        if label := _BLOCKS[key]:
            line = block[0].lineno - (not found.lines[block[0].lineno - 1].lstrip().startswith("elif"))
            inside = found.add(Part(label, line, line, part, text=label))
        _block(found, block, inside)
    return part


def _take_type(node: ast.AST, key: str) -> str:
    if not (annotation := getattr(node, key, None)):
        return ""
    setattr(node, key, None)
    return ast.unparse(annotation)


def _take_parameters(node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[tuple[str, ast.arg, ast.expr | None]]:
    """Empties the signature. Each parameter is returned with a mark for how it is passed, and with its default."""
    given, node.args = node.args, ast.arguments([], [], None, [], [], None, [])
    positional = [*(("/ ", each) for each in given.posonlyargs), *(("", each) for each in given.args)]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
    found = [(mark, each, default) for (mark, each), default in zip(positional, defaults, strict=True)]
    found += [("*", given.vararg, None)] if given.vararg else []
    found += [("* ", each, default) for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    return found + ([("**", given.kwarg, None)] if given.kwarg else [])


def _simple(found: Outline, node: ast.stmt, parent: Part | None) -> Part:
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        part = _add(found, node, ast.unparse(node), parent, "", "statement")
        if set_by_name := re.match(r"setattr\(([\w.]+), '(\w+)',", part.code):
            part.assigns = (".".join(set_by_name.groups()),)
        return part
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    while isinstance(target, ast.Subscript):
        target = target.value
    name = target.id if isinstance(target, ast.Name) else ""
    targets, annotation = node.targets if isinstance(node, ast.Assign) else [node.target], ""
    # In a class with a decorator or a base, such as a dataclass, an annotation may be what makes a field.
    may_be_field = parent and parent.kind == "class" and parent.code != f"class {parent.name}:"
    if isinstance(node, ast.AnnAssign) and node.value and not may_be_field:
        annotation, node = ast.unparse(node.annotation), ast.copy_location(ast.Assign([*targets], node.value), node)
    part = _with_entries(found, node, node.value, "", parent, name, "value" if name else "statement")
    part.annotation, part.assigns = annotation, tuple(name for each in targets for name in _assigned(each))
    return part


def _assigned(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for inner in target.elts for name in _assigned(inner)]
    return [re.sub(r"\['(\w+)'\]", r".\1", ast.unparse(target))]


def without_types(source: str) -> str:
    """Blanks out the annotations, and keeps the line numbers. Raises what `outline` does."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = ast.parse(source)
    lines = [bytearray(line.encode(errors="replace")) for line in source.split("\n")]
    for node in ast.walk(module):
        if not (declared := getattr(node, "annotation", None) or getattr(node, "returns", None)):
            continue
        for number in range(declared.lineno, declared.end_lineno + 1):
            line = lines[number - 1]
            start = len(re.sub(rb"(?::|->)[\s(]*$", b"", line[: declared.col_offset])) * (number == declared.lineno)
            end = declared.end_col_offset if number == declared.end_lineno else len(line)
            line[start:end] = b" " * (end - start)
    return b"\n".join(lines).decode(errors="replace")


def _with_entries(
    found: Outline, node: Any, value: ast.expr | None, prefix: str, parent: Part | None, name: str, kind: PartKind
) -> Part:
    """Adds a part, and the entries of a dictionary that is its value as parts of their own."""
    value = value.args[0] if isinstance(value, ast.Call) and value.args else value
    entries = []
    if isinstance(value, ast.Dict):
        entries, value.keys, value.values = list(zip(value.keys, value.values, strict=True)), [], []
    part = _add(found, node, prefix + ast.unparse(node), parent, name, kind)
    part.head_last = part.first if entries else part.last
    for key, inner in entries:
        label = key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""
        entry = _with_entries(found, inner, inner, f"{ast.unparse(key)}: " if key else "**", part, label, "field")
        if key:
            entry.first, entry.text = key.lineno, _written(found, key, inner) or entry.code
    return part
