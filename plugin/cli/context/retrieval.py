"""The commands that find and list context: resume, load, route, search, workspace and `adr list`."""

from dataclasses import asdict

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.kernel.context.drafting.drafts import reminder
from leadline.kernel.context.formats import workspaces
from leadline.kernel.context.formats.adrs import read_adrs
from leadline.kernel.context.formats.rows import Issue
from leadline.kernel.context.retrieval import pack_routes, stats
from leadline.kernel.context.retrieval.budget import DEFAULT_BUDGET
from leadline.kernel.context.retrieval.index import with_index
from leadline.kernel.context.retrieval.load import load
from leadline.kernel.context.retrieval.meaning import Patience
from leadline.kernel.context.retrieval.resume import resume
from leadline.kernel.context.retrieval.slices import Slice
from leadline.kernel.context.retrieval.workspace_choice import decide
from leadline.kernel.context.tree import CONTEXT, relative_to
from leadline.plugin.cli import output
from leadline.plugin.cli.context.invocation import Invocation, warn, write


def _question(call: Invocation, flag: str = "task") -> pack_routes.Question:
    if not call.tree.has_context():
        warn(f"there is no {CONTEXT} here; run this in the repository's root, or start with `leadline context init`")
    patience = Patience.UNLIMITED if call.has("read-all") else Patience.COMMAND
    return pack_routes.Question(call.text(flag), call.text("workspace") or None, call.items("paths"), patience)


def _show(call: Invocation, command: str, found: Slice) -> None:
    try:
        if found.usage:
            stats.record(call.tree, command, found.routes, found.usage)
    except LeadlineError as error:
        warn(f"the saving was not recorded: {error}")
    write(found.output)


def resume_task(call: Invocation) -> None:
    asked = _question(call), call.number("budget") or DEFAULT_BUDGET, call.items("expand")
    as_json = output.wants_json()
    found = with_index(call.tree, lambda index: resume(call.tree, index, *asked, as_json=as_json, with_steps=True))
    if not found.routes and (advice := reminder(call.tree)):
        warn(f"drafts are not searched. {advice}")
    _show(call, "resume", found)


def load_pack(call: Invocation) -> None:
    asked = call.text("route"), call.text("task"), call.number("budget") or DEFAULT_BUDGET, call.items("expand")
    _show(call, "load", with_index(call.tree, lambda index: load(call.tree, index, *asked)))


def route(call: Invocation) -> None:
    question = _question(call)
    call.emit(with_index(call.tree, lambda index: pack_routes.route(call.tree, index, question)))


def search(call: Invocation) -> None:
    asked = _question(call, "query"), call.number("limit") or pack_routes.DEFAULT_RESULTS
    call.emit(with_index(call.tree, lambda index: pack_routes.search(call.tree, index, *asked)))


def _registry(call: Invocation) -> workspaces.Registry:
    registry = workspaces.read_registry(call.tree)
    for issue in registry.issues:
        warn(str(issue))
    return registry


def list_workspaces(call: Invocation) -> None:
    registry = _registry(call)
    document: Json = {"enabled": registry.enabled, "path": workspaces.FILE, "selection": {"mode": registry.mode}}
    document["workspaces"] = [asdict(each) for each in registry.workspaces]
    lines = [f"{each.slug}: {each.title} ({', '.join(each.paths)})" for each in registry.workspaces]
    call.emit(document, "\n".join(lines) or f"There are no workspaces in {workspaces.FILE}.")


def infer_workspace(call: Invocation) -> None:
    registry, paths = _registry(call), [relative_to(call.tree, path) for path in call.items("paths")]
    decision = decide(registry, call.text("task"), call.text("workspace") or None, paths)
    names = [decision.workspace.slug] if decision.workspace else decision.candidates
    lines = [f"{decision.status}: {', '.join(names)}".rstrip(": "), *decision.evidence, decision.required_action]
    document = {"decision": decision.to_json(), "workspaces": [asdict(each) for each in registry.workspaces]}
    call.emit(document, "\n".join(filter(None, lines)))


def list_adrs(call: Invocation) -> None:
    issues: list[Issue] = []
    adrs = read_adrs(call.tree, issues)
    for issue in issues:
        warn(str(issue))
    lines = [f"{adr.id} {adr.date} {adr.standing}: {adr.title}" for adr in adrs]
    call.emit({"adrs": [adr.to_json() for adr in adrs]}, "\n".join(lines) or "There are no ADRs.")
