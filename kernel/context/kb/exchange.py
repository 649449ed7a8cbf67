"""Sends queued lessons to cq, and searches it. No other module of this package uses the network."""

from pathlib import Path
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, parse_json
from leadline.bridges.base.terms import terms
from leadline.bridges.base.text import plain
from leadline.bridges.cq import Client, CqError
from leadline.kernel.context.formats.rows import is_text, texts
from leadline.kernel.context.kb import settings
from leadline.kernel.context.kb.lessons import OUTBOX, as_domains, as_proposal, refuse_private
from leadline.kernel.context.tree import ContextTree

_QUEUED, _UNCONFIRMED = ".json", ".json.unconfirmed"
"""A lesson is renamed before it is sent, so neither a crash nor a second process sends it twice."""
_RESEND_ADVICE = "It may have arrived, and cq would store it twice; look there, then delete the file or use --resend."


def _client(tree: ContextTree, sharing: settings.Sharing, *, needs_key: bool) -> Client:
    key = settings.api_key(tree, sharing)
    if not sharing.cq or (needs_key and not key):
        raise LeadlineError("No cq is connected; run `leadline context kb cq login`.")
    return Client(sharing.cq["url"], key)


def contribute(tree: ContextTree, *, dry_run: bool = False, resend: bool = False) -> Json:
    sharing = settings.require(tree, "preview-only" if dry_run else "share-enabled", "contributing")
    settings.api_key(tree, sharing)  # Registers the key, so that the leak screen finds it in any shape.
    client = None if dry_run else _client(tree, sharing, needs_key=True)
    results, proposals = list[Json](), []
    for name in tree.names_in(OUTBOX):
        if not name.endswith((_QUEUED, _UNCONFIRMED)):
            continue
        result: Json = {"lesson": name.partition(_QUEUED)[0]}
        try:
            if name.endswith(_UNCONFIRMED) and not resend:
                raise LeadlineError(f"{OUTBOX}/{name} was sent without an answer. {_RESEND_ADVICE}")
            if (text := tree.read(f"{OUTBOX}/{name}")) is None:
                continue
            proposals.append(as_proposal(_object(parse_json(text, name)), settings.validator_id(tree)))
            if client and (sent := _send(client, tree.path(OUTBOX) / name, proposals[-1])):
                results.append(result | sent)
        except LeadlineError as error:
            results.append(result | {"ok": False, "status": getattr(error, "status", 0), "error": str(error)})
    if dry_run:
        return {"cq": sharing.cq and sharing.cq["url"], "proposals": proposals, "results": results}
    return {"contributed": sum(result["ok"] for result in results), "results": results}


def _send(client: Client, file: Path, proposal: Json) -> Json | None:
    stem = file.name.partition(_QUEUED)[0]
    try:
        claimed = file.rename(file.with_name(stem + _UNCONFIRMED))
    except FileNotFoundError:
        return None
    try:
        status, unit_id = client.propose(proposal)
    except LeadlineError as error:
        if isinstance(error, CqError) and error.may_have_arrived:
            raise CqError(f"{error} {_RESEND_ADVICE}", error.status) from None
        claimed.rename(file)
        raise
    claimed.unlink(missing_ok=True)
    return {"ok": True, "status": status} | ({"id": unit_id} if unit_id else {})


def search(tree: ContextTree, query: str, domains: list[str]) -> Json:
    """Searches cq. Only the domains are sent; the query is matched locally."""
    sharing = settings.require(tree, "share-enabled", "searching cq")
    client, asked = _client(tree, sharing, needs_key=False), set(terms(query))
    if not (domains := domains or sharing.domains):
        raise LeadlineError("cq is searched by domain; add --domains, as in --domains python,testing.")
    refuse_private({"--domains": domains})
    found = {result["id"]: result for unit in client.query(as_domains(domains)) if (result := _result(unit, asked))}
    return {"query": query, "results": sorted(found.values(), key=lambda result: (-result["score"], result["id"]))}


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _result(unit: Json, asked: set[str]) -> Json | None:
    insight, evidence = _object(unit.get("insight")), _object(unit.get("evidence"))
    if not is_text(unit.get("id")) or not is_text(insight.get("summary")) or unit.get("superseded_by"):
        return None
    title, tags = plain(insight["summary"]), texts(unit.get("domains"))
    summary = plain(" ".join(texts([insight.get("detail"), insight.get("action")])))
    text = " ".join((title, summary, *tags))
    shared = len(asked.intersection(terms(text)))
    if not shared or 2 * shared < len(asked):
        return None
    given = evidence.get("confidence")
    confidence = given if isinstance(given, int | float) and 0 <= given <= 1 else 0.5
    return {
        "id": unit["id"],
        "kind": "lesson",
        "status": "challenged" if unit.get("flags") else "trusted" if confidence >= 0.6 else "reviewed",
        "title": title,
        "summary": summary,
        "tags": tags,
        "confidence": "high" if confidence >= 0.66 else "medium" if confidence >= 0.33 else "low",
        "updated_at": evidence.get("last_confirmed") or evidence.get("first_observed"),
        "text": text,
        "score": round(shared + confidence, 4),
    }
