"""Rules for what can be set or has a limit: constants, default values and environment variables."""

import re
from collections.abc import Iterator

from leadline.bridges.source_code.influences import later_spreads, reassignments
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
)

_NUMBER = r"-?(?:0[xo][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?(?:e\d+)?)"
_UNIT = rf"(?:{_NUMBER}|time\.[A-Z]\w+)"
_DURATION = rf"(?:datetime\.)?timedelta\([\w=, .]+\)|Duration::from_\w+\({_NUMBER}\)"
_SUM = rf"{_UNIT}(?:\s*(?:\*\*?|<<|[-+/])\s*{_UNIT})*"
_AMOUNT = rf"{_SUM}|\({_SUM}\)|{_DURATION}"
_STRING = r""""[^"`\\]{1,60}"|'[^'`\\]{1,60}'"""
_LITERAL = rf"{_AMOUNT}|{_STRING}|[Tt]rue|[Ff]alse"
_BINDING = re.compile(rf"[^=]*?(?:=|:)\s*({_LITERAL})\s*[,;]?")
_WRAPPED = re.compile(rf"[^=(]*=\s*([\w.]+\((?:default=)?(?:{_LITERAL})\))")
_OPTIONS = re.compile(r"opt(?:ion)?s|config|settings|overrides|kwargs", re.I)
_FEWEST_SETTINGS = 5
"""A class with this many documented attributes that it never changes is taken for a class of settings."""
_SETTING = re.compile(
    r"default|max|(?<![a-z])min(?![a-z])|limit|timeout|ttl|retr(?:y|ies)|interval|delay|expir|lifetime|threshold"
    r"|(?<![a-z])port(?![a-z])|size|attempts|backoff|capacity|concurren|workers",
    re.I,
)
_DEFAULTS = re.compile(r"default|config|settings|options", re.I)
_SECRET_NAME = re.compile(r"secret|passw|token|credential|(?<![a-z])salt|(?:api|private|access|signing)_?key|dsn", re.I)
_ENVIRONMENT = re.compile(
    r"""(?:\benviron(?:\.get\(|\[)|\bgetenv\(|\bos\.(?:Getenv|LookupEnv)\(|\benv::var(?:_os)?\(|\bprocess\.env\[|\bDeno\.env\.get\()"""
    r"""\s*["']([A-Za-z_]\w+)["']|\b(?:process|import\.meta)\.env\.([A-Z]\w+)"""
)
_FALLBACK = re.compile(
    rf"(?:,\s*(?:default=)?({_LITERAL})\s*\)|[\])]?\s*(?:\|\||\?\?|or)\s*({_LITERAL})(?=\s*(?:[,;)]|$)))"
)
_IMPORTS_ENVIRON = re.compile(r"^from os import .*\benviron\b", re.M)
_ASSIGNED = re.compile(r"\]?\s*=(?!=)")
_NOT_THE_PROJECTS = re.compile(
    r"PATH|PWD|SHELL|TERM|CI|TRAVIS|HOME(?:PATH|DRIVE)?|USER(?:NAME|PROFILE)?|APPDATA|(?:JEST_|PYTEST_|GITHUB_|NODE_V8_)\w*"
)


def values(file: ProjectFile) -> Iterator[Proposal]:
    settings = {each for part in file.outline.parts if part.kind == "class" for each in _settings_of(file, part)}
    for part in file.outline.parts:
        if part.kind not in ("value", "field"):
            continue
        if not (bound := _BINDING.fullmatch(part.text) or (part in settings and _WRAPPED.fullmatch(part.text))):
            continue
        is_amount = bool(re.fullmatch(_AMOUNT, bound[1]))
        # A name that is bound twice has no one value, and no pattern tells a secret from another string.
        if len(file.outline.named(part.symbol)) != 1 or (_SECRET_NAME.search(part.name) and not is_amount):
            continue
        if any(map(_is_branch, part.ancestors())):
            continue
        if part.kind == "value":
            found = _constant(file, part, bound[1], is_amount, is_listed=part in settings)
        else:
            found = _option(file, part, bound[1], is_amount) or _default(file, part, bound[1], is_amount)
        if found and not any(map(_always_runs, reassignments(file.outline, part))):
            yield found


def _is_branch(part: Part) -> bool:
    """A function's body comes after its parameters, as an `else` comes after its `if`, but it is no branch."""
    return bool(part.condition) or (part.is_alternative and not (part.parent and part.parent.kind == "function"))


def _always_runs(part: Part) -> bool:
    function = function_of(part)
    is_plain = not any(map(_is_branch, (part, *part.ancestors())))
    return is_plain and (not function or function.name in ("__init__", "constructor"))


def _settings_of(file: ProjectFile, owner: Part) -> list[Part]:
    """Returns the attributes of a class of settings. One that the class assigns to is its state, and no setting."""
    public = [part for part in owner.children if part.kind == "value" and not part.name.startswith("_")]
    bound = [part for part in public if _BINDING.fullmatch(part.text) or _WRAPPED.fullmatch(part.text)]
    fixed = [part for part in bound if not part.name.isupper() and not reassignments(file.outline, part)]
    is_named = re.search(r"(?:Settings|Config|Configuration|Options|Defaults)$", owner.name)
    return fixed if is_named or sum(bool(doc_of(file.outline, part)) for part in fixed) >= _FEWEST_SETTINGS else []


def _option(file: ProjectFile, part: Part, value: str, is_amount: bool) -> Proposal | None:
    """Finds a default that the caller's options are laid over, as in `{ retries: 3, ...options }`."""
    if not part.parent or part.parent.kind == "function" or not (function := function_of(part)):
        return None
    merged = re.search(r"Object\.assign\(\s*\{.*\}\s*,([^{}]*)\)", part.parent.text)
    laid_over = [each.code for each in later_spreads(part)] + ([merged[1]] if merged else [])
    if not any(map(_OPTIONS.search, laid_over)) or not is_public(function, file.outline.language):
        return None
    sentence = f"The option `{part.name}` of {called(function)} in {file.path}", "defaults to", f"`{value}`"
    weight = 1.3 if is_amount else 1
    return Proposal("VALUE", part.symbol, sentence, part.text.rstrip(",;"), part.first, part.symbol, weight=weight)


def _constant(file: ProjectFile, part: Part, value: str, is_amount: bool, *, is_listed: bool) -> Proposal | None:
    is_setting, owner = is_listed or bool(_SETTING.search(part.name)), part.owner
    is_constant = part.name.isupper() or bool(part.parent and re.search(r"\bconst\b", part.parent.code))
    is_label = bool(owner and re.search(r"Enum\b", owner.code)) or part.name.startswith("Status")
    # A bare `DEFAULT = 0` is one of several labels.
    may_be_small = is_listed or (is_constant and is_setting and not owner and part.name.lower() != "default")
    if part.is_local or is_label or (not may_be_small and value in ("0", "1", "-1")):
        return None
    meaning = readable(opening(doc_of(file.outline, part)))
    if is_amount:
        is_worth = is_setting or (is_constant and not owner and bool(meaning) and len(value) > 1)
    else:
        is_worth = bool(re.search("default.|.default", part.name, re.I)) or bool(
            owner and re.search("Settings|Config$", owner.name)
        )
    if not (is_worth or is_listed):
        return None
    said = f"`{value}`" + (f" ({meaning.rstrip('.')})" if meaning else "")
    sentence = f"`{part.symbol}` in {file.path}", "defaults to" if owner and not is_constant else "is", said
    if owner and part.name == "default":
        sentence = f"{called(owner)} in {file.path}", "defaults to", said
    kind = "constraint" if re.search("max|min|limit", part.name, re.I) else "implemented"
    weight = 0.8 + 0.4 * is_setting + 0.2 * bool(meaning)
    return Proposal("VALUE", part.symbol, sentence, part.text.rstrip(",;"), part.first, part.symbol, kind, weight)


def _default(file: ProjectFile, part: Part, value: str, is_amount: bool) -> Proposal | None:
    owner, is_setting, topic = part.owner, bool(_SETTING.search(part.name)), ""
    if not owner:
        return None
    if owner.kind == "function" and re.search(r"=\s*" + re.escape(value) + "$", part.text):
        if not (is_amount and is_setting and is_public(owner, file.outline.language)) or value in ("0", "0.0", "-1"):
            return None
        sentence, weight = (f"The `{part.name}` parameter of {called(owner)}", "defaults to", f"`{value}`"), 0.9
        # A wrapper repeats the defaults of what it calls. A plain `timeout` may be another one in each function.
        topic = f"{part.name} {value}" if "_" in part.name else ""
    elif owner.kind in ("value", "function") and "default" in owner.name.lower() and "schema" not in owner.name.lower():
        sentence = f"`{part.name}` in `{owner.symbol}` ({file.path})", "defaults to", f"`{value}`"
        weight = 1.2 if is_amount and is_setting else 0.9
    elif not owner.is_local and owner.kind == "value" and is_amount and is_setting and _DEFAULTS.search(owner.name):
        sentence, weight = (f"`{part.name}` in `{owner.symbol}` ({file.path})", "is", f"`{value}`"), 1
    else:
        return None
    return Proposal(
        "VALUE", part.symbol, sentence, part.text.rstrip(",;"), part.first, part.symbol, weight=weight, topic=topic
    )


def environment_variables(file: ProjectFile) -> Iterator[Proposal]:
    for number, line in enumerate(file.outline.lines, 1):
        for found in _ENVIRONMENT.finditer(line):
            name, rest = found[1] or found[2], line[found.end() :]
            # The outline has no comments, so a name that it lacks here stands in one.
            part = next((each for each in file.outline.on_lines(number, number) if name in each.code), None)
            if not part or _ASSIGNED.match(rest) or re.search(r"\bdel(?:ete)? +(?:os\.)?$", line[: found.start()]):
                continue
            # WSGI calls its requests `environ` too.
            is_request = found[0].startswith("environ") and not line[: found.start()].endswith("os.")
            if _NOT_THE_PROJECTS.fullmatch(name) or (is_request and not _IMPORTS_ENVIRON.search(file.text)):
                continue
            # After `process.env.NAME`, a comma starts the next argument of some other call.
            fallback = None if _SECRET_NAME.search(name) or (found[2] and rest[:1] == ",") else _FALLBACK.match(rest)
            reader = part if part.kind == "function" else function_of(part)
            where = f"by {called(reader)} in {file.path}" if reader else f"in {file.path}"
            where += f", and falls back to `{fallback[1] or fallback[2]}`" if fallback else ""
            quote = found[0] + (fallback[0] if fallback else "")
            sentence = f"The environment variable `{name}`", "is read", where
            yield Proposal("ENV", name, sentence, quote, number, weight=1.3 if fallback else 1.05, topic=name)
