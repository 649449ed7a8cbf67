"""Reads IDMAP.md, and resolves the items of a fact's `src` to files, ADRs or addresses."""

import posixpath
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from leadline.kernel.context.formats.rows import Issue
from leadline.kernel.context.tree import ADRS, repo_path

SOURCE_ID = re.compile(r"[A-Z][A-Z0-9_-]*")
_BULLET = re.compile(r"-\s+`([^`]+)`(.*)")
_VALUE = re.compile(r"\s*[:=]\s*(?:`([^`]+)`.*|(\S.*))")
_ADR_ID = re.compile(r"ADR-[0-9]{4}")
_ADR_FILE = re.compile(r"ADR-[0-9]{4}-.*\.md")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_PLACE_IN_FILE = re.compile(r"#[^/]*$|::[^/]*$|(?::[0-9]+(?:-[0-9]+)?){1,2}$")
_LINES = re.compile(r"L?([0-9]{1,9})(?:C[0-9]+)?(?:-L?([0-9]{1,9})(?:C[0-9]+)?)?(?::[0-9-]+)?")
_FILE_NAME = re.compile(r"[\w.-]*\.[A-Za-z]\w{0,9}|(?:Docker|Make|Just|Gem|Rake|Proc)file|LICENSE|README")
_OUTSIDE = re.compile(r"/|~/|[A-Za-z]:/|\.\.(?:/|$)")

Kind = Literal["adr", "path", "name", "url", "text", "outside", "unknown-adr", "unknown-id"]


class Source(NamedTuple):
    ref: str
    """The item of `src`, as written."""
    kind: Kind
    """A `name` such as `package.json` may be a file at the root, or not a file at all."""
    target: str
    """The path, address or words that `ref` stands for."""
    place: str = ""
    """The symbol or lines that are cited in the file, or empty for all of it."""

    @property
    def cited(self) -> str:
        return f"{self.target}#{self.place}" if self.place else self.target

    @property
    def path(self) -> str | None:
        return self.target if self.kind in ("adr", "path", "name") else None


def lines_of(place: str) -> tuple[int, int] | None:
    """Returns the first and last line of a place such as `10-20`, `10:5` or `L10-L20`, or None for a symbol."""
    if not (found := _LINES.fullmatch(place)):
        return None
    first, last = sorted((int(found[1]), int(found[2] or found[1])))
    return max(first, 1), max(last, 1)


def lines_place(first: int, last: int) -> str:
    return f"L{first}" if first == last else f"L{first}-L{last}"


def read_idmap(text: str, file: str, issues: list[Issue]) -> dict[str, str]:
    entries = {}
    for number, line in enumerate(text.split("\n"), 1):
        if bullet := _BULLET.fullmatch(line.strip()):
            if value := _VALUE.fullmatch(bullet[2]):
                entries[bullet[1]] = (value[1] or value[2]).strip()
            else:
                issues.append(Issue(file, f"malformed IDMAP entry; write - `{bullet[1][:60]}`: path", number))
    return entries


def resolve(ref: str, idmap: Mapping[str, str], adr_paths: Mapping[str, str]) -> Source:
    """Works out what `ref` points at. `adr_paths` maps each valid ADR's ID and file name to its path."""
    if (adr := _as_adr(ref, ref, adr_paths)) and (adr.kind == "adr" or ref not in idmap):
        return adr
    if ref in idmap:
        return _as_adr(ref, idmap[ref], adr_paths) or _as_place(ref, idmap[ref])
    if SOURCE_ID.fullmatch(ref):
        return Source(ref, "unknown-id", ref)
    return _as_place(ref, ref)


def _as_adr(ref: str, value: str, adr_paths: Mapping[str, str]) -> Source | None:
    bare = repo_path(value.partition("#")[0])
    name, number = bare.rpartition("/")[2], _ADR_ID.match(bare)
    if _URL.match(value) or bare == f"{ADRS}/README.md":
        return None
    if not (number or _ADR_FILE.fullmatch(name) or bare.startswith(f"{ADRS}/")):
        return None
    path = adr_paths.get(name) or (adr_paths.get(number[0]) if number and not name.endswith(".md") else None)
    return Source(ref, "adr", path, value.partition("#")[2]) if path else Source(ref, "unknown-adr", bare)


def _as_place(ref: str, value: str) -> Source:
    if _URL.match(value):
        return Source(ref, "url", value)
    path = posixpath.normpath(repo_path(_PLACE_IN_FILE.sub("", value)))
    if _OUTSIDE.match(path):
        return Source(ref, "outside", value)
    through_idmap, has_folder = ref != value, "/" in value or "\\" in value
    # Imported maps describe entities in prose, which may hold a slash.
    is_prose = " " in path and not _FILE_NAME.fullmatch(path.split()[-1].rpartition("/")[2])
    is_prose |= len(path.partition("/")[0].split()) > 2
    if path == "." or not path.isprintable() or (is_prose and through_idmap):
        return Source(ref, "text", value)
    place = found[0].lstrip("#:").strip() if (found := _PLACE_IN_FILE.search(value)) else ""
    if has_folder:
        return Source(ref, "path", path, place)
    if _FILE_NAME.fullmatch(path):
        return Source(ref, "path" if through_idmap else "name", path, place)
    return Source(ref, "text", value)
