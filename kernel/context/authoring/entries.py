"""Adds packs, facts and decision records that pass validation."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC
from difflib import get_close_matches

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.bridges.base.secrets import mask_all
from leadline.bridges.base.text import counted, one_line
from leadline.bridges.source_code.languages import read_outline
from leadline.kernel.context.formats import adrs, facts
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.packs import pack_slugs, read_pack
from leadline.kernel.context.formats.rows import SLUG, ChoiceError, one_of, parse_row, read_rows
from leadline.kernel.context.formats.sources import SOURCE_ID, lines_of, resolve
from leadline.kernel.context.freshness.confirmations import is_text_source, save_confirmations
from leadline.kernel.context.freshness.evidence import MAX_PER_FACT
from leadline.kernel.context.freshness.sealing import sealed
from leadline.kernel.context.tree import ADRS, FEATURES, ContextTree, as_text, relative_to

_TITLE_WIDTH = 300
_SLUG_LENGTH = 80


@contextlib.contextmanager
def write_lock(tree: ContextTree) -> Iterator[None]:
    """Locks the root folder itself, so that no lock file is left behind."""
    descriptor = os.open(tree.root, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def new_feature(tree: ContextTree, slug: str, title: str, summary: str, *, dry_run: bool = False) -> Json:
    if not SLUG.fullmatch(slug) or len(slug) > _SLUG_LENGTH:
        raise LeadlineError(
            f"--slug should be up to {_SLUG_LENGTH} lower-case letters and digits, joined by single hyphens."
        )
    if tree.exists(folder := f"{FEATURES}/{slug}"):
        raise LeadlineError(f"The pack {slug} already exists in {folder}.")
    contents = {
        f"{folder}/README.md": f"# {one_line(title, _TITLE_WIDTH)}\n\n{summary.strip()}\n",
        f"{folder}/IDMAP.md": "# ID Map\n\nGive each source a bullet: its ID in backticks, a colon, and its path.\n",
        f"{folder}/KG.adj": "# One edge a line: subject predicate object\n",
        f"{folder}/FACTS.jsonl": "",
    }
    _refuse_secrets([title, summary])
    for name, text in () if dry_run else contents.items():
        tree.write(name, text)
    return {"route": slug, "dryRun": dry_run, "created": not dry_run, "written": [*contents]}


def _refuse_secrets(value: object) -> None:
    if mask_all(value) != value:
        raise LeadlineError("That seems to hold a secret, and docs/context is committed; name the secret instead.")


def new_fact_id(tree: ContextTree, prefix: str) -> str:
    if not SOURCE_ID.fullmatch(prefix):
        raise LeadlineError("--prefix should be a capital letter, then capitals, digits, _ or -, as in AUTH.")
    return f"{prefix}-{tree.now().astimezone(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(2).hex()}"


def new_row(tree: ContextTree, given: Json) -> Json:
    """Builds a valid row. `given` needs id, subject, predicate, object and src."""
    row = {key: given[key] for key in ("id", "subject", "predicate", "object")} | {
        "src": [relative_to(tree, ref) if ref.startswith("/") else ref for ref in given["src"]],
        "status": one_of("--status", given.get("status") or "active", facts.STATUSES),
        "kind": one_of("--kind", given.get("kind") or "implemented", facts.KINDS),
        "updated_at": stamp(tree.now()),
        "confidence": one_of("--confidence", given.get("confidence") or "high", facts.CONFIDENCES),
    }
    row |= {key: given[key] for key in ("tags", "supersedes", "places") if given.get(key)}
    if given.get("evidence"):
        from leadline.auditor.hypotheses.intake.evidence import read_evidence_list

        evidence = read_evidence_list(given["evidence"], "--evidence", MAX_PER_FACT)
        row["evidence"] = [item.to_json(compact=True) for item in evidence]
    if problems := facts.schema_errors(parse_row(compact_json(row))):
        raise LeadlineError(f"The fact is invalid: {'; '.join(problems)}.")
    _refuse_secrets(row)
    return row


def draft_fact(tree: ContextTree, route: str, given: Json, *, write: bool = False) -> Json:
    """Builds a fact, and saves it with `write`."""
    if route not in (slugs := pack_slugs(tree)):
        raise ChoiceError(f'There is no pack "{route}"; make it with `leadline context feature new`.', slugs)
    row, file = new_row(tree, given), facts.facts_file(route)
    with write_lock(tree):
        adr_paths = adrs.paths_by_name(adrs.read_adrs(tree, []))
        idmap = read_pack(tree, route, adr_paths).idmap
        if any(other.get("id") == row["id"] for _, other in read_rows(tree.read(file) or "", file, [])):
            raise LeadlineError(f"The fact ID {row['id']} is already used in {route}.")
        fact = Fact(route, 0, row, tuple(resolve(ref, idmap, adr_paths) for ref in row["src"]))
        if unknown := [source.ref for source in fact.sources if source.kind == "unknown-id"]:
            raise LeadlineError(
                f"Unknown source ID {unknown[0]}: add it to {FEATURES}/{route}/IDMAP.md, or give a path."
            )
        refuse_unknown_places(tree, fact)
        if write:
            [fact] = sealed(tree, [fact])
            tree.append_rows(file, [row := fact.row])
            save_confirmations(tree, [fact])
    return {"route": route, "path": file, "written": write, "fact": row}


def refuse_unknown_places(tree: ContextTree, fact: Fact) -> None:
    for source in fact.sources:
        if not source.path or not source.place or tree.is_folder(source.path):
            continue
        if (raw := tree.read_bytes(source.path)) is None or not is_text_source(raw):
            continue
        outline, span = read_outline(source.path, as_text(raw)), lines_of(source.place)
        if span and span[0] > (length := len(as_text(raw).splitlines())):
            raise LeadlineError(f"{fact.id} cites {source.cited}, but the file has {counted(length, 'line')}.")
        if not span and outline.knows_symbols and not outline.named(source.place):
            near = get_close_matches(source.place, [part.symbol for part in outline.parts if part.name], 1)
            advice = f" Did you mean {near[0]}?" if near else ""
            raise LeadlineError(f"{fact.id} cites {source.cited}, but the file has no such symbol or heading.{advice}")


def new_adr(
    tree: ContextTree, title: str, status: str = "active", supersedes: Sequence[str] = (), tags: Sequence[str] = ()
) -> adrs.Adr:
    title, status = one_line(title, _TITLE_WIDTH), one_of("--status", status, adrs.STATUSES)
    _refuse_secrets(title)
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower())[:_SLUG_LENGTH].strip("-") or "decision"
    with write_lock(tree):
        number = 1 + max((int(path.rpartition("/")[2][4:8]) for path in adrs.adr_files(tree)), default=0)
        if number > 9999:
            raise LeadlineError("ADR numbers have four digits, and ADR-9999 is taken.")
        name = f"ADR-{number:04}"
        fields = {
            "id": name,
            # Readers strip one quote mark from each end.
            "title": f'"{title}"' if {title[:1], title[-1:]} & {'"', "'"} else title,
            "status": status,
            "date": stamp(tree.now())[:10],
            "supersedes": f"[{one_line(', '.join(supersedes), 2000)}]",
            "tags": f"[{one_line(', '.join(tags), 2000)}]",
        }
        frontmatter = "".join(f"{key}: {value}\n" for key, value in fields.items())
        text = (
            f"---\n{frontmatter}---\n\n# {name}: {title}\n\n## Context\n\nWhat forced a choice?\n\n"
            "## Decision\n\nWhat was chosen, and over what?\n\n## Consequences\n\nWhat follows from it?\n"
        )
        if not (adr := adrs.parse_adr(text, f"{ADRS}/{name}-{slug}.md", [])):
            raise LeadlineError("--title should hold some text.")
        tree.write(adr.path, text)
    return adr
