"""Rules for what a program offers and refuses: its entry points, routes, commands and errors."""

import re
from collections.abc import Iterator

from leadline.bridges.source_code.influences import exits_before
from leadline.bridges.source_code.outline import Part
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.proposals import (
    Proposal,
    called,
    doc_of,
    function_of,
    is_public,
    opening,
    readable,
    sentences,
    shortened,
)

_METHODS = "get|post|put|patch|delete"
_ROUTE = re.compile(
    rf"""(?:@\w+\.|#\[|^(?:await )?\w*(?:app|[rR]outer|server|api|fastify|mux|\br|\be|\bg)\.|^http\.|\.(?=route\())"""
    rf"""((?i:{_METHODS})|route|websocket|HandleFunc|Handle)\(\s*["'`]((?:[A-Z]+ )?/[^"'`]*)["'`]"""
)
_HANDLER = re.compile(rf"\s*,\s*(?:({_METHODS})\()?([A-Za-z_][\w.:]*)\)")
_DECORATED_COMMAND = re.compile(r"""@\w+\.(?:\w+\.)?command\((?:\s*(?:name=)?["']([\w:-]+)["'])?""")
_COMMAND = re.compile(r"""(?:\.add_parser\(|\.command\(|\.subcommand\(\s*\w+::new\()\s*["']([a-z][\w:-]*[^"']*)["']""")
_COBRA = re.compile(r'Use:\s*"([^"]+)"')
_HELP = re.compile(r"""(?:help=|\.description\(|\.about\(|Short:)\s*(["'])(.{5,160}?)\1""")
_RAISE = re.compile(
    r"(?:raise|throw(?: new)?) (?P<error>[A-Za-z_][\w.]*)(?=\(|$| from)"
    r"|return (?:[^()]*, )?(?:errors\.New|fmt\.Errorf)\(|return (?:[^()]*, )?(?P<named>Err\w+)$"
    r"|(?:return )?Err\((?P<variant>[A-Z]\w*::[A-Z]\w*)?|bail!\(|(?P<panic>panic)!?\("
)
_MESSAGE = re.compile(r"""\(\s*f?(["'`])((?:(?!\1).){8,600})\1\s*(?:[,)%]|\.format\()""")
_ONLY_PLUMBING = re.compile(
    r"isinstance\(|typeof |instanceof |\berr(?:or)?\b|\bok\b|isArray|hasattr\(|^`\w+ == nil`$|\blet "
)
_TRANSPARENT = re.compile(r"(?:async )?(?:for|with|while|try|loop)\b")
_LONGEST_CONDITION = 110


def entry_points(file: ProjectFile) -> Iterator[Proposal]:
    language = file.outline.language
    is_program = re.search(r"^package main\b", file.text, re.M) if language == "go" else language == "rust"
    for part in file.outline.named("main") if is_program else ():
        if part.kind == "function" and part.symbol == "main" and file.name != "build.rs":
            sentence = f"`main` in {file.path}", "is", "the entry point of a program"
            quote = "func main" if language == "go" else "fn main"
            yield Proposal("RUN", "main", sentence, quote, part.first, weight=1.4)


def routes(file: ProjectFile) -> Iterator[Proposal]:
    for part in file.outline.parts:
        head = part.text.partition("{ ")[0] if part.children else part.text
        for found in _ROUTE.finditer(head):
            verb, path, rest = found[1].upper(), found[2], head[found.end() :]
            handler, listed = _HANDLER.match(rest), re.match(r"[^)]*methods=[\[(]([^\])]+)", rest)
            if part.kind != "function" and not rest.lstrip().startswith(","):
                continue
            methods = "/".join(re.findall(r"\w+", listed[1])) if listed else handler and (handler[1] or "").upper()
            method = verb if verb.lower() in _METHODS.split("|") else methods
            path = _prefix(file, found[0]) + path
            route = f"{method} {path}" if method else path
            name = called(part) if part.kind == "function" else f"`{handler[2]}`" if handler else ""
            purpose = _purpose(file, part)
            sentence = f"The route `{route}`", "is handled", f"{f'by {name} ' if name else ''}in {file.path}{purpose}"
            yield Proposal("ROUTE", route, sentence, found[0], part.first, weight=1.3)


def _prefix(file: ProjectFile, declaration: str) -> str:
    """Returns the prefix that the route's router was given in this file, as in `APIRouter(prefix="/v1")`."""
    routers = file.outline.named(declaration.lstrip("@").partition(".")[0])
    found = re.search(r"""prefix(?:=|: )["'](/[^"']*)""", routers[0].text) if len(routers) == 1 else None
    return found[1].rstrip("/") if found else ""


def _purpose(file: ProjectFile, part: Part) -> str:
    said = readable(opening(doc_of(file.outline, part))) if part.kind == "function" else ""
    return f": {said}" if said else ""


def commands(file: ProjectFile) -> Iterator[Proposal]:
    for part in file.outline.parts:
        if part.kind == "function" and (found := _DECORATED_COMMAND.search(part.text)):
            command = f"the command `{found[1]}`" if found[1] else "a command of the command line"
            sentence = f"{called(part)} in {file.path}", "runs", command + _purpose(file, part)
            quote = found[0] if found[1] else f"def {part.name}"
            yield Proposal("CMD", found[1] or part.name, sentence, quote, part.first, weight=1.2)
        elif part.kind not in ("function", "class") and (
            found := _COMMAND.search(part.text) or _COBRA.match(part.text)
        ):
            if not any(found[1] in line for line in file.outline.lines[part.first - 1 : part.head_last]):
                continue
            after = part.parent.text if found.re is _COBRA and part.parent else part.text[found.end() :]
            said = _HELP.search(_COMMAND.split(after)[0])
            sentence = f"The command `{found[1]}`", "is defined in", file.path + (f": {said[2]}" if said else "")
            yield Proposal("CMD", found[1].split()[0], sentence, found[0], part.first, weight=1.1 if said else 0.8)


def errors(file: ProjectFile) -> Iterator[Proposal]:
    for part in file.outline.parts:
        statement = part.text
        if not (found := _RAISE.match(statement)) or not (function := function_of(part)):
            continue
        conditions = _conditions(part, function)
        when = " and ".join(f"`{each}`" for each in conditions)
        if not when or len(when) > _LONGEST_CONDITION or _ONLY_PLUMBING.search(when) or "`" in "".join(conditions):
            continue
        if exits_before(part) or _tests_only_a_local(conditions[-1], function):
            continue
        error = found["error"] or found["named"] or found["variant"]
        message = (
            next(iter(sentences(quoted[2].replace("\\n", " "))), "") if (quoted := _MESSAGE.search(statement)) else ""
        )
        message = message if " " in message else ""
        # Without a message, a condition such as `not result` tells a reader nothing.
        if len(message) > 160 or not (message or re.search(r"[<>]|\w\.\w", when)):
            continue
        if error and error.startswith(("Stop", "NotImplemented")):
            continue
        if (error and not re.search(r"(?:^|\.)[A-Z]\w*$|::", error)) or not (error or message):
            continue
        verb = {"raise": "raises", "throw": "throws", "panic": "panics with"}.get(statement[:5], "fails with")
        said = (f"`{error}`" if error else "an error") + f" if {when}" + (f': "{message}"' if message else "")
        weight = 0.6 + 0.2 * bool(message) + 0.2 * is_public(function, file.outline.language)
        sentence, about = (f"{called(function)} in {file.path}", verb, said), f"{function.symbol} {error} {when}"
        quote, form = shortened(statement.rstrip(";"), 90), _form(when)
        topic = f"{file.path} {function.symbol} {error} {form}" if form else ""
        yield Proposal("ERROR", about, sentence, quote, part.first, "", "constraint", weight, topic)


def _tests_only_a_local(condition: str, function: Part) -> bool:
    """A condition such as `not tb` means nothing to a reader who does not see where `tb` comes from."""
    name = re.fullmatch(r"(?:not |!)?([a-z]+)(?: is None| ===? (?:null|nil|undefined))?", condition)
    return bool(name) and not any(name and each.name == name[1] and each.kind == "field" for each in function.children)


def _form(when: str) -> list[str]:
    """Returns what checks have in common that differ only in their strings, or nothing for one without strings."""
    bare = re.sub(r""""[^"]*"|'[^']*'""", "", when)
    return sorted(set(re.findall(r"\w+|[<>=!]+", bare)) - {"and", "or"}) if bare != when else []


def _conditions(part: Part, function: Part) -> list[str]:
    """Returns the conditions under which the part runs, or none if they are more than plain `if`s."""
    found: list[str] = []
    for each in (part, *part.ancestors()):
        if each is function:
            break
        is_body = each.parent is function and not each.code.startswith("else:")
        if (each.is_alternative and not is_body) or not (
            each is part or each.condition or _TRANSPARENT.match(each.text)
        ):
            return []
        found = [each.condition, *found] if each.condition else found
    return found
