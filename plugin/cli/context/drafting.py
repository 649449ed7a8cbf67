"""The `draft` command, which sets a repository up, drafts its facts, and lets the user decide on them."""

import sys
from itertools import groupby
from typing import TYPE_CHECKING

from leadline.bridges.base.files import Json
from leadline.bridges.base.text import counted, one_line
from leadline.kernel.context.drafting.decisions import DraftDecisions, decide
from leadline.kernel.context.drafting.drafts import FactDraft, waiting_advice
from leadline.kernel.context.drafting.survey import DEFAULT_LIMIT, DraftRun, survey
from leadline.kernel.context.setup.init import InitPlan, plan_init
from leadline.kernel.context.tree import CONTEXT, relative_to
from leadline.kernel.context.validation import REQUIRED
from leadline.plugin.cli import output
from leadline.plugin.cli.context.authoring import ask_before_setup
from leadline.plugin.cli.context.invocation import Invocation, UsageError, has_person

if TYPE_CHECKING:
    from leadline.bridges.models.base import Model


def draft(call: Invocation) -> int:
    if call.positional:
        raise UsageError(f'draft takes no "{one_line(call.positional[0], 40)}"; separate IDs or paths by commas.')
    accept, reject = call.items("accept"), call.items("reject")
    plan, found = InitPlan(), None
    if call.has("yes") or not (call.has("accept") or call.has("reject")):
        if call.has("agents") or not all(map(call.tree.exists, REQUIRED)):
            plan = plan_init(call.tree, call.items("agents"), scripts=False)
            ask_before_setup(call, plan)
        within, limit = [relative_to(call.tree, path) for path in call.items("paths")], call.number("limit")
        model = _model() if call.has("model") else None
        with output.progress("Drafting") as advance:
            found = survey(call.tree, within, limit or DEFAULT_LIMIT, model, advance)
        plan.apply(call.tree)
        if call.has("yes"):
            accept = accept or ["all"]
        elif found.waiting and has_person():
            accept, reject = _ask(found.waiting)
    decided = decide(call.tree, accept, reject)
    call.emit(_document(plan, found, decided), lambda: _text(plan, found, decided))
    return output.FAILED if decided.outdated else 0


def _model() -> "Model":
    from leadline.plugin.app.kernel import agent_named, model_of
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    return model_of(app, agent_named(app, None))


def _listed(drafts: list[FactDraft]) -> list[str]:
    lines = []
    for route, own in groupby(drafts, lambda each: each.route):
        lines += [f"## {route}", *(one_line(f"- {each.id}: {_said(each)} [{each.cited}]", 800) for each in own)]
    return lines


def _said(draft: FactDraft) -> str:
    return draft.text + (f" (replaces {draft.supersedes})" if draft.supersedes else "")


def _answer(question: str) -> str:
    print(question, end=" ", flush=True)
    # The end of the input leaves the rest waiting.
    return (sys.stdin.readline() or "q").strip().lower()[:1]


def _ask(drafts: list[FactDraft]) -> tuple[list[str], list[str]]:
    output.emit(None, "\n".join(_listed(drafts)))
    how = _answer(f"\nAccept {counted(len(drafts), 'draft')}? [a]ll, [o]ne by one, or [l]ater:")
    accept, reject = ["all"] if how in ("a", "y") else [], []
    for number, each in enumerate(drafts if how == "o" else (), 1):
        lines = f"{number}/{len(drafts)} {_said(each)}", f"{each.cited}: {each.quote}"
        output.emit(None, "\n" + "\n    ".join(one_line(line, 800) for line in lines))
        answer = _answer("Accept? [y]es, [n]o and never again, [s]kip, [a]ll the rest, [q]uit:")
        accept += [later.id for later in drafts[number - 1 :]] if answer == "a" else [each.id] * (answer == "y")
        reject += [each.id] * (answer == "n")
        if answer in ("a", "q"):
            break
    return accept, reject


def _document(plan: InitPlan, found: DraftRun | None, decided: DraftDecisions) -> Json:
    document: Json = {name: [each.to_json() for each in drafts] for name, drafts in vars(decided).items()}
    if found:
        skipped = [{"path": path, "reason": reason} for path, reason in found.skipped]
        document |= {"files": found.files, "more": found.more, "unfounded": found.unfounded, "skipped": skipped}
    return document | {"setup": plan.to_json(dry_run=False)}


def _text(plan: InitPlan, found: DraftRun | None, decided: DraftDecisions) -> str:
    lines = _listed(decided.waiting) if found and not has_person() else []
    lines += [f"warning: {warning}" for warning in plan.warnings]
    if outside := [name for name in (*plan.written, *plan.updated) if not name.startswith(CONTEXT)]:
        lines.append(f"Set up {CONTEXT} and {', '.join(outside)}.")
    if found:
        lines += [one_line(f"Skipped {path}: {reason}", 400) for path, reason in found.skipped]
        lines.append(f"Read {counted(found.files, 'file')}." + " A higher --limit gives more drafts." * found.more)
        dropped = f"Dropped {counted(found.unfounded, 'fact')} of the model's that the source did not bear out."
        lines += [dropped] if found.unfounded else []
    lines += [f"Not accepted: {each.id}, since {each.cited} has changed; draft again." for each in decided.outdated]
    lines += [f"Rejected {counted(len(decided.rejected), 'draft')}."] if decided.rejected else []
    if decided.accepted:
        packs = counted(len({each.route for each in decided.accepted}), "pack")
        lines.append(f"Accepted {counted(len(decided.accepted), 'fact')} into {packs}.")
        lines += [f"{each.id} supersedes {each.supersedes}." for each in decided.accepted if each.supersedes]
        lines.append(f'Next: commit {CONTEXT}, and try `leadline context resume --task "..."`.')
    if decided.waiting:
        lines.append(waiting_advice(len(decided.waiting)))
    elif not any(vars(decided).values()):
        lines.append("There is nothing new to draft." if found else "No draft is waiting.")
    return "\n".join(lines)
