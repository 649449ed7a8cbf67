"""The commands that report on the context: validate, stats, bench and review."""

from leadline.bridges.base.text import counted, one_line
from leadline.kernel.context import bench, validation
from leadline.kernel.context.drafting.drafts import reminder
from leadline.kernel.context.export import contents, document
from leadline.kernel.context.formats import tasks
from leadline.kernel.context.retrieval import stats
from leadline.kernel.context.retrieval.index import with_index
from leadline.plugin.cli import output, web
from leadline.plugin.cli.context.fact_checks import checks
from leadline.plugin.cli.context.invocation import Invocation

_LISTED = 20


def validate(call: Invocation) -> int:
    with checks(run_commands=call.has("run-commands"), fetch=call.has("fetch")) as allowed:
        found = validation.validate(call.tree, allowed, call.number("stale-after") or validation.STALE_AFTER_DAYS)
    groups = {"error": found.errors, "warning": found.warnings, "note": found.notes}
    lines = [
        f"{label}: {one_line(str(issue), 600)}" + "".join(f"\n    {line}" for line in issue.diff.split("\n") if line)
        for label, issues in groups.items()
        for issue in issues
    ]
    for result in found.evidence:
        if result.verdict == "unverified" and result.kind != "invalid":
            line = f"unverified: {result.fact.id}, {result.kind} {result.value[:80]}: {result.detail}"
            lines.append(one_line(line, 600))
    lines += filter(None, [reminder(call.tree)])
    totals = [counted(len(found.errors), "error"), counted(len(found.warnings), "warning")]
    if found.evidence:
        passed = sum(result.verdict == "verified" for result in found.evidence)
        totals.append(f"{passed} of {counted(len(found.evidence), 'piece')} of evidence verified")
    call.emit(found.to_json(), "\n".join([*lines, ", ".join(totals) + "."]))
    return output.FAILED if found.errors or (found.warnings and call.has("strict")) else 0


def show_stats(call: Invocation) -> None:
    sums = stats.summarise(call.tree, call.text("since", "all"))
    call.emit(
        sums,
        f"{counted(sums['resume_count'], 'resume')} and {counted(sums['load_count'], 'load')} used "
        f"{sums['used_tokens']:,} tokens, and saved {sums['saved_tokens']:,} ({sums['saved_pct']:.0%}) against whole "
        "packs. These are estimates, at four characters to a token.",
    )


def run_bench(call: Invocation) -> None:
    budget, lenient = call.number("budget"), call.has("allow-invalid")
    result = with_index(call.tree, lambda index: bench.run(call.tree, index, budget, allow_invalid=lenient))
    lines = [
        "{id}: packs {pack_recall:.0%}, facts {fact_recall:.0%}, {loaded_tokens} tokens".format_map(task)
        for task in result["tasks"]
    ]
    means = (
        f"Mean: packs {result['mean_pack_recall']:.0%}, facts {result['mean_fact_recall']:.0%}, "
        f"{result['mean_tokens_saved_pct']:.0%} of tokens saved; "
        f"{counted(len(result['recall_regressions']), 'regression')}."
    )
    call.emit(result, "\n".join([*lines, means]) if lines else f"There are no tasks in {tasks.FILE}.")


def seed_bench(call: Invocation) -> None:
    result = bench.seed(call.tree, write=call.has("write"))
    lines = [f"{task['id']} ({', '.join(task['expect_packs'])}): {task['task']}" for task in result["candidates"]]
    ending = f"Added to {tasks.FILE}." if call.has("write") else "Add them with --write."
    call.emit(result, "\n".join([*lines, ending]) if lines else "No handoff gives a new task.")


def review(call: Invocation) -> None:
    found = contents.export_context(call.tree)
    if output.wants_json():
        call.emit(document.to_json(found))
        return
    doubted = [each for each in found.facts if each.needs_attention]
    lines = [", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in found.summary().items()), ""]
    lines += [f"{pack.slug}: {one_line(pack.title, 80)}, {counted(len(pack.facts), 'fact')}" for pack in found.packs]
    lines += ["", f"To look at again ({len(doubted):,}):"] if doubted else []
    lines += [one_line(f"{each.fact.key}: {each.fact.text}", 160) for each in doubted[:_LISTED]]
    port = 0 if call.text("port") == "0" else call.number("port")
    call.emit(None, "\n".join(lines).strip() + "\n")
    web.review_portal(call.tree.root, port, call.has("open"))
