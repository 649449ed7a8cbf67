"""Matches loosely spelled input keys to a model's fields, and explains validation errors."""

import json
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import MAX_JSON_DEPTH, nesting, parse_json
from leadline.bridges.base.text import safe_line

MAX_INPUT_CHARACTERS = 256 * 1024
_FENCE = re.compile(r"```(?:json5?)?(.*)```", re.S | re.I)
_SURROGATES = re.compile("[\ud800-\udfff]")


def fold_key(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


def json_names(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def respell(given: Mapping[str, Any], names: Iterable[str], aliases: Mapping[str, str] = {}) -> tuple[Json, Json]:
    """Returns the values under their proper names, and those that match no name. A proper name beats an alias."""
    proper = {fold_key(name): name for name in names}
    known: Json = {}
    unknown: Json = {}
    for key, value in sorted(given.items(), key=lambda item: fold_key(item[0]) not in proper):
        name = proper.get(fold_key(key)) or aliases.get(fold_key(key))
        if name and known.get(name) is None:
            known[name] = value
        elif value is not None and value != known.get(name or ""):
            unknown[key] = value
    return known, unknown


def suggestion(key: str, names: Iterable[str]) -> str:
    proper = {fold_key(name): name for name in names}
    close = get_close_matches(fold_key(key)[:100], proper, 1)
    return f'did you mean "{proper[close[0]]}"?' if close else f"the keys are {', '.join(proper.values())}."


def parse_if_json(value: Any, where: str) -> Any:
    """Parses an object or a list that was sent as JSON text, even if encoded repeatedly. Other text is unchanged."""
    for _ in range(3):
        if not isinstance(value, str):
            break
        text = value.strip().lstrip("\ufeff")
        text = fenced[1].strip() if (fenced := _FENCE.fullmatch(text)) else text
        if not re.match(r'"?(\{|\[\s*(\\?["\'{\[]|\]))', text):
            break
        value = parse_json(text, where)
    return value


def enforce_limits(value: Any, where: str) -> Any:
    """Refuses a value that is too deep or too large, and otherwise returns it made safe to store."""
    if nesting(value) > MAX_JSON_DEPTH:
        raise LeadlineError(f"{where} is nested more than {MAX_JSON_DEPTH} levels deep.")
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > MAX_INPUT_CHARACTERS:
        raise LeadlineError(f"{where} is larger than the limit of {MAX_INPUT_CHARACTERS // 1024} KiB.")
    return fix_surrogates(value)


def fix_surrogates(value: Any) -> Any:
    """Replaces lone surrogates, which cannot be encoded. A string that was cut inside an emoji ends in one."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return json.loads(_SURROGATES.sub("\ufffd", text)) if _SURROGATES.search(text) else value


def explain(error: ValidationError, where: str = "") -> str:
    """Turns pydantic's errors into sentences that name the key."""
    sentences = []
    for problem in error.errors()[:5]:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        key = f"{where}{path}".lstrip(".") or "The value"
        if problem["type"] == "missing":
            sentences.append(f"{key} is missing.")
            continue
        message = "should be an object" if problem["type"] in ("model_type", "dict_type") else problem["msg"]
        message = re.sub(r"^(Value error, |Input |String |List |Value )", "", message).partition(", unable to")[0]
        is_secret = re.search("token|secret|url", key, re.I)
        given = json.dumps(problem["input"], ensure_ascii=False, default=str)[:10_000]
        got = "" if is_secret else f" (got {safe_line(given, 60)})"
        sentences.append(f"{key} {message}{got}.")
    return " ".join(sentences)
