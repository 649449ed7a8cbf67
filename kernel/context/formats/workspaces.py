"""Reads workspaces.json, which names the parts of a large repository and the packs that belong to each."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, parse_json
from leadline.kernel.context.formats.rows import SLUG, Issue, is_text, is_texts, texts
from leadline.kernel.context.tree import CONTEXT, ContextTree, repo_path

FILE = f"{CONTEXT}/workspaces.json"
MODES = ("off", "hint", "require-when-ambiguous", "require")
DEFAULT_MODE = "require-when-ambiguous"
_LISTS = ("paths", "routes", "aliases", "depends_on")


@dataclass(frozen=True)
class Workspace:
    slug: str
    title: str
    paths: list[str]
    routes: list[str]
    aliases: list[str]
    depends_on: list[str]


@dataclass
class Registry:
    """The readable part of workspaces.json, and the problems with the rest."""

    present: bool = False
    mode: str = DEFAULT_MODE
    workspaces: list[Workspace] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)

    @property
    def enabled(self) -> bool:
        return bool(self.workspaces) and self.mode != "off"


def read_registry(tree: ContextTree) -> Registry:
    try:
        if (text := tree.read(FILE)) is None:
            return Registry()
        document = parse_json(text, "workspaces.json")
    except LeadlineError as error:
        return Registry(present=True, issues=[Issue(FILE, str(error))])
    registry = Registry(present=True)
    registry.issues = [Issue(FILE, message) for message in _fill(registry, document)]
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        registry.issues.append(Issue(FILE, f"invalid JSON: {error.msg}", error.lineno))
    return registry


def _fill(registry: Registry, document: Any) -> Iterator[str]:
    if not isinstance(document, dict):
        yield "the file should hold a JSON object"
        return
    if document.get("version") != 1 or document["version"] is True:
        yield "version should be 1"
    selection = document.get("selection", {})
    mode = selection.get("mode", DEFAULT_MODE) if isinstance(selection, dict) else None
    if mode in MODES:
        registry.mode = mode
    else:
        yield f"selection.mode should be one of {', '.join(MODES)}"
    if not isinstance(document.get("workspaces"), list):
        yield "workspaces should be an array"
        return
    for number, entry in enumerate(document["workspaces"], 1):
        slug = entry.get("slug") if isinstance(entry, dict) else None
        if not isinstance(slug, str) or not SLUG.fullmatch(slug):
            yield f"workspace {number} needs a slug of lower-case letters and digits joined by single hyphens"
        elif any(slug == known.slug for known in registry.workspaces):
            yield f"duplicate workspace slug {slug}"
        else:
            yield from _schema_errors(slug, entry)
            title = entry["title"] if is_text(entry.get("title")) else slug
            paths, *others = (texts(entry.get(key)) for key in _LISTS)
            registry.workspaces.append(Workspace(slug, title, list(map(repo_path, paths)), *others))


def _schema_errors(slug: str, entry: Json) -> Iterator[str]:
    if not is_text(entry.get("title")):
        yield f"workspace {slug} needs a title"
    for key in _LISTS:
        if not is_texts(entry.get(key, None if key in ("paths", "routes") else [])):
            yield f"workspace {slug}: {key} should be an array of strings"
    aliases = [alias.strip().casefold() for alias in texts(entry.get("aliases"))]
    for alias in sorted({alias for alias in aliases if aliases.count(alias) > 1}):
        yield f"workspace {slug} has the duplicate alias {alias}"


def broken_references(registry: Registry, routes: Collection[str]) -> Iterator[Issue]:
    slugs = {workspace.slug for workspace in registry.workspaces}
    for workspace in registry.workspaces:
        for route in workspace.routes:
            if route not in routes:
                yield Issue(FILE, f"workspace {workspace.slug} names the unknown route {route}")
        for other in workspace.depends_on:
            if other == workspace.slug:
                yield Issue(FILE, f"workspace {other} depends on itself")
            elif other not in slugs:
                yield Issue(FILE, f"workspace {workspace.slug} has the unknown dependency {other}")


def covers(pattern: str, path: str) -> bool:
    """Matches a path. A final `/**` covers the folder and all below it; any other `*` stays inside one segment."""
    wanted, parts = pattern.split("/"), path.split("/")
    if wanted[-1] == "**":
        wanted.pop()
        parts = parts[: len(wanted)]
    return len(wanted) == len(parts) and all(map(_segment_matches, wanted, parts))


def _segment_matches(pattern: str, name: str) -> bool:
    return fnmatchcase(name, re.sub(r"([?\[])", r"[\1]", pattern))


def fixed_prefix(pattern: str) -> str:
    return pattern.partition("*")[0].rpartition("/")[0] if "*" in pattern else pattern
