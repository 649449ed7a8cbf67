"""Builds a changelog from the facts that say what is implemented."""

from itertools import groupby

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.kernel.context.formats.packs import Corpus, read_corpus
from leadline.kernel.context.formats.rows import parse_time
from leadline.kernel.context.tree import ContextTree, relative_to

DEFAULT_FILE = "CHANGELOG.md"
_HEADING = "# Changelog\n\n"


def changelog(
    tree: ContextTree, since: str | None = None, file: str = DEFAULT_FILE, *, write: bool = False, rewrite: bool = False
) -> Json:
    if since and ("T" in since or not parse_time(since)):
        raise LeadlineError(f'--since should be a date, YYYY-MM-DD, not "{since[:40]}".')
    if rewrite and (write or since):
        raise LeadlineError("--rewrite replaces the whole file, so it excludes --write and --since.")
    corpus = read_corpus(tree)
    entries = _entries(corpus, since or "")
    markdown = _HEADING + (_sections(entries) or "No changes found.\n")
    result: Json = {"generated_at": stamp(tree.now()), "repo": str(tree.root)} | ({"since": since} if since else {})
    result |= {"entries": entries, "markdown": markdown}
    result |= {"warnings": [issue.to_json() for issue in corpus.issues]} if corpus.issues else {}
    if not (write or rewrite):
        return result
    file = relative_to(tree, file)
    if file.startswith("/"):
        raise LeadlineError(f"--file should be inside the repository, and {file} is not.")
    if rewrite or not tree.exists(file):
        mode = "rewritten" if tree.exists(file) else "created"
        tree.write(file, markdown)
        return result | {"written": True, "path": file, "mode": mode}
    if not since:
        raise LeadlineError(f"{file} exists. Replace it with --rewrite, or add to it with --write --since YYYY-MM-DD.")
    return result | {"written": _append(tree, file, entries), "path": file, "mode": "appended"}


def _entries(corpus: Corpus, since: str) -> list[Json]:
    entries: list[Json] = []
    for pack in corpus.packs:
        facts = [fact for fact in pack.facts if (fact.row["kind"], fact.row["status"]) == ("implemented", "active")]
        facts.sort(key=lambda fact: (fact.row["updated_at"][:10], parse_time(fact.row["updated_at"])))
        for date, of_day in groupby(facts, key=lambda fact: fact.row["updated_at"][:10]):
            if date >= since:
                items = list(dict.fromkeys(" ".join(fact.text.split()) for fact in of_day))
                entries.append({"date": date, "route": pack.slug, "feature": pack.title, "items": items})
    return sorted(entries, key=lambda entry: entry["date"], reverse=True)


def _sections(entries: list[Json]) -> str:
    days = [
        f"## {date}\n\n"
        + "\n".join(f"### {e['feature']}\n" + "".join(f"- {item}\n" for item in e["items"]) for e in of_day)
        for date, of_day in groupby(entries, key=lambda entry: entry["date"])
    ]
    return "\n\n".join(days)


def _append(tree: ContextTree, file: str, entries: list[Json]) -> bool:
    """Appends only the items that the file lacks, so that a second run is harmless. Returns whether it wrote."""
    existing = tree.read_exactly(file) or ""
    present = {line.strip() for line in existing.splitlines()}
    fresh = [entry | {"items": [item for item in entry["items"] if f"- {item}" not in present]} for entry in entries]
    if addition := _sections([entry for entry in fresh if entry["items"]]):
        end = "\r\n" if "\r\n" in existing else "\n"
        tree.write(file, existing.rstrip("\r\n") + f"\n\n{addition}".replace("\n", end))
    return bool(addition)
