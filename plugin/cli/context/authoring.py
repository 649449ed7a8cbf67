"""The commands that write files: init, finalize, failure, feature, fact, `adr new`, changelog and import."""

import sys
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json, parse_json
from leadline.bridges.base.text import counted
from leadline.kernel.context.authoring import changelog as changes
from leadline.kernel.context.authoring import confirm, entries, pulpcut
from leadline.kernel.context.formats import state
from leadline.kernel.context.formats.packs import read_corpus
from leadline.kernel.context.formats.rows import one_of
from leadline.kernel.context.kb.settings import read_sharing
from leadline.kernel.context.setup.init import InitPlan, plan_init
from leadline.plugin.cli.context.fact_checks import checks
from leadline.plugin.cli.context.invocation import Invocation, UsageError, has_person, warn

_BLANKS = {"subject": "<subject>", "predicate": "<predicate>", "object": "<object>", "src": ["<path/to/source>"]}


def _files_changed(result: Json, *, planned: bool) -> str:
    verbs = {"written": "would write" if planned else "wrote", "updated": "would update" if planned else "updated"}
    lines = [f"{verb} {name}" for key, verb in verbs.items() for name in result.get(key, ())] or ["Nothing to change."]
    return "\n".join(lines + [f"warning: {warning}" for warning in result.get("warnings", ())])


def ask_before_setup(call: Invocation, plan: InitPlan) -> None:
    result = plan.to_json(dry_run=True)
    if result["changed"] and has_person() and not call.has("yes"):
        print(f"{_files_changed(result, planned=True)}\nGo ahead? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise LeadlineError("Nothing was changed.")


def init(call: Invocation) -> None:
    plan, dry_run = plan_init(call.tree, call.items("agents")), call.has("dry-run")
    result = plan.to_json(dry_run=dry_run)
    if dry_run:
        return call.emit(result, _files_changed(result, planned=True))
    ask_before_setup(call, plan)
    plan.apply(call.tree)
    step = (
        "validate` checks the facts" if read_corpus(call.tree).facts else "draft` drafts facts from the code and docs"
    )
    call.emit(result, f"{_files_changed(result, planned=False)}\nNext: `leadline context {step}.")


def _report_saved(call: Invocation, file: str, row: Json, advice: str = "") -> None:
    document = {"saved": True, "path": file} | {key: row[key] for key in ("id", "status", "summary")}
    call.emit(document, f"Saved {row['id']} ({row['status']}) in {file}.{advice}")


def finalize(call: Invocation) -> None:
    lists = {name: call.items(name) for name in ("files", "tests", "fixes")}
    row = state.record_handoff(call.tree, call.text("summary"), call.text("status", "success"), **lists)
    if unknown := set(lists["fixes"]) - {failure["id"] for failure in state.read_state(call.tree).failures}:
        warn(f"--fixes names no recorded failure: {', '.join(sorted(unknown))}")
    may_share = row["status"] in ("success", "partial") and read_sharing(call.tree).mode != "local-only"
    _report_saved(
        call, state.HANDOFFS, row, "\nIf others could learn from it, run `leadline context kb harvest`." * may_share
    )


def record_failure(call: Invocation) -> None:
    row = state.record_failure(
        call.tree,
        *(call.text(name) for name in ("summary", "expected", "actual")),
        status=call.text("status", "open"),
        reporter=call.text("reporter", "user"),
        files=call.items("files"),
        challenges=call.items("challenges"),
        fixes=call.items("fixes"),
    )
    _report_saved(call, state.FAILURES, row)


def new_feature(call: Invocation) -> None:
    dry_run = call.has("dry-run")
    result = entries.new_feature(
        call.tree, call.text("slug"), call.text("title"), call.text("summary"), dry_run=dry_run
    )
    call.emit(result, _files_changed(result, planned=dry_run))


def draft_fact(call: Invocation) -> None:
    if bool(call.text("id")) == bool(call.text("prefix")):
        raise UsageError("fact draft needs either --id or --prefix.")
    given: Json = {name: call.text(name) for name in ("subject", "predicate", "object", "status", "kind", "confidence")}
    given |= {name: call.items(name) for name in ("src", "tags", "supersedes")}
    if lacking := [name for name in _BLANKS if not given[name]]:
        if call.has("write"):
            raise UsageError(f"fact draft --write needs {', '.join(f'--{name}' for name in lacking)}.")
        given |= {name: _BLANKS[name] for name in lacking}
    given["id"] = call.text("id") or entries.new_fact_id(call.tree, call.text("prefix"))
    given["evidence"] = parse_json(call.text("evidence"), "--evidence") if call.has("evidence") else None
    result = entries.draft_fact(call.tree, call.text("route"), given, write=call.has("write"))
    call.emit(
        result, f"Added {given['id']} to {result['path']}." if result["written"] else compact_json(result["fact"])
    )


def confirm_facts(call: Invocation) -> None:
    with checks(run_commands=call.has("run-commands"), fetch=call.has("fetch")) as allowed:
        result = confirm.confirm_facts(call.tree, call.items("id"), call.text("route") or None, allowed)
    unchecked = [
        f"{e['id']}: {e['kind']} evidence {e['detail']}" for e in result["evidence"] if e["verdict"] != "verified"
    ]
    call.emit(result, "\n".join([f"Confirmed {', '.join(fact['id'] for fact in result['confirmed'])}.", *unchecked]))


def new_adr(call: Invocation) -> None:
    lists = call.items("supersedes"), call.items("tags")
    adr = entries.new_adr(call.tree, call.text("title"), call.text("status", "active"), *lists)
    call.emit(adr.to_json(), f"wrote {adr.path}")


def changelog(call: Invocation) -> None:
    where = call.text("since") or None, call.text("file", changes.DEFAULT_FILE)
    result = changes.changelog(call.tree, *where, write=call.has("write"), rewrite=call.has("rewrite"))
    if problems := result.get("warnings"):
        warn(f"{counted(len(problems), 'problem')} in docs/context; `leadline context validate` lists them")
    if "path" not in result:
        call.emit(result, result["markdown"].removesuffix("\n"))
    else:
        call.emit(result, f"{result['path']}: {result['mode'] if result['written'] else 'nothing new to add'}")


def import_packs(call: Invocation) -> None:
    one_of("--source", call.text("source"), [pulpcut.SOURCE_TYPE])
    result = pulpcut.import_pulpcut(call.tree, Path(call.text("from")).expanduser(), dry_run=call.has("dry-run"))
    call.emit(result, _files_changed(result, planned=result["dryRun"]))
