"""Imports a PulpCut knowledge base. It only adds, so it can be run again over packs that have been edited since."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.kernel.context.formats import markdown
from leadline.kernel.context.formats.facts import facts_file, schema_errors
from leadline.kernel.context.formats.rows import Issue, is_text, rows_in, texts
from leadline.kernel.context.formats.sources import read_idmap, resolve
from leadline.kernel.context.tree import FEATURES, ContextTree

SOURCE_TYPE = "pulpcut-kb"
_INDEX = "docs/KB_INDEX.md"
# Matched at the start of a word, so that "latest" is no test and "asterisk" no risk.
_KINDS = (
    ("test", "test|verifies|coverage"),
    ("risk", "risk"),
    ("open-question", "missing|unknown|question"),
    ("decision", "decision"),
    ("constraint", "rule|requires|must|only[ _-]when"),
)


@dataclass
class _Report:
    written: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    warnings: list[Issue] = field(default_factory=list)


def import_pulpcut(tree: ContextTree, origin: Path, *, dry_run: bool = False) -> Json:
    source, report, features = ContextTree(origin), _Report(), []
    if not (index := (source.read(_INDEX) or "").strip()):
        raise LeadlineError(f"{origin / _INDEX} is missing or empty; --from should be the root of a PulpCut project.")
    notes = _index_notes(index)
    for name in source.names_in("docs"):
        if not source.is_folder(f"docs/{name}") or not (source.read(f"docs/{name}/FACTS.jsonl") or "").strip():
            continue
        slug = re.sub(r"[\W_]+", "-", name.lower()).strip("-") or "imported"
        files = _pack_files(source, name, notes.get(name, {}), report.warnings)
        rows = _facts(source, name, stamp(tree.now()), report.warnings)
        _save(tree, slug, files, rows, report, dry_run)
        features.append({"slug": slug, "facts": len(rows)})
    return {
        "source": str(source.root),
        "source_type": SOURCE_TYPE,
        "dryRun": dry_run,
        "imported": len(features),
        "features": features,
        **vars(report),
        "warnings": list(map(str, report.warnings)),
    }


def _index_notes(index: str) -> dict[str, dict[str, str]]:
    notes: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for line in map(str.rstrip, index.split("\n")):
        if entry := re.fullmatch(r"[-*]\s+`([^`]+)`", line):
            current = notes.setdefault(entry[1], {})
        elif note := re.fullmatch(r"\s+[-*]\s+(use for|add):\s*(.+)", line, re.I):
            current[note[1].lower()] = f"{current.get(note[1].lower(), '')}\n{note[2]}".strip()
    return notes


def _pack_files(source: ContextTree, name: str, notes: dict[str, str], warnings: list[Issue]) -> dict[str, str]:
    lines: dict[str, list[str]] = {}
    for file in ("IDMAP.md", "KG.adj"):
        if (text := source.read(f"docs/{name}/{file}")) is None:
            warnings.append(Issue(f"docs/{name}/{file}", "the file is missing"))
        lines[file] = [line.rstrip() for line in (text or "").rstrip().split("\n")]
    # Lines that would fail validation are kept as prose or comments.
    malformed: list[Issue] = []
    read_idmap("\n".join(lines["IDMAP.md"]), f"docs/{name}/IDMAP.md", malformed)
    for issue in malformed:
        lines["IDMAP.md"][(issue.line or 1) - 1] = lines["IDMAP.md"][(issue.line or 1) - 1].replace("-", "*", 1)
    for number, line in enumerate(lines["KG.adj"], 1):
        if 0 < len(line.split()) < 3 and not line.lstrip().startswith("#"):
            lines["KG.adj"][number - 1] = f"# {line}"
            malformed.append(Issue(f"docs/{name}/KG.adj", "an edge needs three words; kept as a comment", number))
    warnings += malformed
    files = {file: "\n".join(content) + "\n" for file, content in lines.items()}
    scope = markdown.section(files["IDMAP.md"], "Scope")
    sections = {"Route": notes.get("use for"), "Secondary Context": notes.get("add"), "Source Scope": scope}
    title = " ".join(word.capitalize() for word in re.split(r"[-_\s]+", name))
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return {"README.md": f"# {title}\n{body}"} | files


def _facts(source: ContextTree, name: str, now: str, warnings: list[Issue]) -> list[Json]:
    file, rows = f"docs/{name}/FACTS.jsonl", dict[str, Json]()
    for line, row in rows_in(source, file, warnings):
        fact = _fact(row, now)
        if problems := schema_errors(fact):
            warnings.append(Issue(file, f"skipped: {problems[0]}", line))
            continue
        if fact["id"] in rows:
            fact["id"] = next(new for n in range(2, len(rows) + 2) if (new := f"{row['id']}-{n}") not in rows)
            warnings.append(Issue(file, f"duplicate ID {row['id']}; imported as {fact['id']}", line))
        rows[fact["id"]] = fact
    return list(rows.values())


def _fact(row: Json, now: str) -> Json:
    value = row.get("o")
    said = value if isinstance(value, str) or "o" not in row else compact_json(value)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{row.get('p')} {said}").lower()
    fact = {
        "id": row.get("id"),
        "subject": row.get("s"),
        "predicate": row.get("p"),
        "object": said,
        "src": texts(row.get("src")),
        "status": "active",
        "kind": next((kind for kind, signs in _KINDS if re.search(rf"(?<![a-z])(?:{signs})", words)), "implemented"),
        "updated_at": now,
        "confidence": "high",
        "tags": ["pulpcut-import", *(["fact-note"] if row.get("fact") else [])],
    }
    fact |= {"supersedes": row["corrects"]} if row.get("corrects") else {}
    return fact | ({"note": row["fact"]} if is_text(row.get("fact")) else {})


def _save(
    tree: ContextTree, slug: str, files: dict[str, str], rows: list[Json], report: _Report, dry_run: bool
) -> None:
    file, idmap_file = facts_file(slug), f"{FEATURES}/{slug}/IDMAP.md"
    present = {str(row.get("id")) for _, row in rows_in(tree, file, [])}
    fresh = [row for row in rows if row["id"] not in present]
    for name, text in files.items():
        path = f"{FEATURES}/{slug}/{name}"
        existing = tree.read_exactly(path)
        wanted = text if existing is None else existing
        if path == idmap_file:
            wanted += _missing_entries(wanted, text, fresh, report.warnings, path)
        (report.written if existing is None else report.skipped if wanted == existing else report.updated).append(path)
        if wanted != existing and not dry_run:
            tree.write(path, wanted)
    (report.written if not tree.exists(file) else report.updated if fresh else report.skipped).append(file)
    if not dry_run and (fresh or not tree.exists(file)):
        tree.append_rows(file, fresh)


def _missing_entries(existing: str, imported: str, rows: list[Json], warnings: list[Issue], file: str) -> str:
    """Returns IDMAP lines for the source IDs that new facts cite and the existing map lacks."""
    have, offered = read_idmap(existing, file, []), read_idmap(imported, file, [])
    lacking = dict.fromkeys(ref for row in rows for ref in row["src"] if resolve(ref, have, {}).kind == "unknown-id")
    warnings += [
        Issue(file, f"the source ID {ref} is not defined; give it a path") for ref in lacking if ref not in offered
    ]
    entries = "".join(f"- `{ref}`: {offered.get(ref, 'not defined in the imported map')}\n" for ref in lacking)
    return entries and f"\n{entries}"
