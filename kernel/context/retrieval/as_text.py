"""Renders the result of `resume` as text for a prompt."""

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, plain
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import texts
from leadline.kernel.context.retrieval.marks import MISSING, MOST_FILES, main_paths
from leadline.kernel.context.retrieval.slices import Item, StateItem
from leadline.kernel.context.retrieval.view import NO_FACTS, VALIDATE_COMMAND, ResumeView, clip


def render_text(view: ResumeView, shown: list[Item], *, with_steps: bool = False) -> str:
    decision, lines, files = view.routing.decision, [], dict[str, int]()
    if decision.workspace:
        lines.append(f"Workspace: {decision.workspace.slug}")
    elif decision.required_action:
        among = f"ambiguous between {', '.join(decision.candidates)}" if decision.candidates else "not chosen"
        lines.append(f"Workspace: {among}. {decision.required_action}")
    facts = [item for item in shown if isinstance(item, Fact)]
    for pack in view.packs(shown) if decision.status != "ambiguous" else ():
        lines.append(f"## {pack.slug}" if facts else f"## {pack.slug}: see {pack.dir}/README.md")
        lines += [_fact_line(view, fact, files) for fact in facts if fact.route == pack.slug]
    if files:
        gone = dict.fromkeys(view.marks.missing, " (missing)")
        lines.append("Files: " + " ".join(f"[{n}] {clip(path)}{gone.get(path, '')}" for path, n in files.items()))
    lines += [_adr_lines(view, item) for item in shown if isinstance(item, Adr)]
    if not view.has_facts:
        lines.append(NO_FACTS)
    elif not view.routing.routes and decision.status != "ambiguous" and all(isinstance(i, StateItem) for i in shown):
        lines.append("No repository context matches this task.")
    lines += [_record_line(view, item) for item in shown if isinstance(item, StateItem)]
    if left := view.total - len(shown):
        lines.append(f"{left:,} more: --expand {','.join(view.dropped(shown))} or --expand all")
    if with_steps and facts:
        lines.append(_steps(view, facts, files))
    if view.unknown:
        lines.append(clip(f"Not found: {', '.join(view.unknown)}", 200))
    if view.index.issues:
        others = f" (and {counted(view.index.issue_count - 1, 'other')})" if view.index.issue_count > 1 else ""
        lines.append(f"Warning: {clip(str(view.index.issues[0]), 160)}{others}")
    return "\n".join(lines)


def _steps(view: ResumeView, facts: list[Fact], files: dict[str, int]) -> str:
    """Returns the first action, edit scope and validation command. A listed file goes by its number."""
    scope = " ".join(f"[{files[path]}]" if path in files else clip(path) for path in view.edit_scope(facts))
    steps = [f"First: {view.first_action(facts)}", scope and f"Edit: {scope}.", f"Check: {VALIDATE_COMMAND}"]
    return " ".join(filter(None, steps))


def _fact_line(view: ResumeView, fact: Fact, files: dict[str, int]) -> str:
    part = view.part(fact)
    most = len(fact.paths) if fact.key in view.whole else 2 if view.brief else MOST_FILES
    paths = main_paths(part or fact, most)
    numbers = ",".join(str(files.setdefault(path, len(files) + 1)) for path in paths)
    labels = [fact.row["kind"]] if fact.row["kind"] in ("constraint", "risk", "open-question") else []
    # A missing file that is listed carries the mark itself, once for all its facts.
    is_evident = not view.marks.missing.isdisjoint(paths)
    labels += [mark for mark in view.marks.of(fact) if not (mark == MISSING and is_evident)]
    labels += ["part"] if part else []
    about = f" ({', '.join(labels)})" if labels else ""
    return f"- {clip(fact.id)}{about}: {clip((part or fact).text)}" + (f" [{numbers}]" if numbers else "")


def _adr_lines(view: ResumeView, adr: Adr) -> str:
    head = f"{adr.id}{'' if adr.status == 'active' else f' ({adr.standing})'}: {clip(adr.title, 200)}"
    if adr.path in view.whole:
        return f"{head} ({adr.path})\n{plain(mask(adr.body))}"
    return head if view.brief else f"{head}. {clip(adr.summary, 300)} ({adr.path})"


def _record_line(view: ResumeView, record: StateItem) -> str:
    row, width = record.row, view.width(record)
    status, summary = clip(str(row.get("status", "")), 20), clip(row["summary"], width)
    files = clip(", ".join(texts(row.get("files"))), width // 2)
    if record.kind == "handoff":
        labels = [status, clip(str(row.get("updated_at", ""))[:10])]
        labels += ["challenged"] if record.id in view.state.challenged else []
        name = "Last handoff" if row is view.state.handoffs[-1] else "Handoff"
        # Its ID is for `failure record --challenges`.
        line = f"{name} {clip(record.id, 80)} ({', '.join(filter(None, labels))}): {summary}"
    else:
        name = "Open failure" if row in view.state.open_failures else "Failure"
        line = f"{name} {clip(record.id, 80)}: {summary}"
        for key in ("expected", "actual") if width > 120 else ():
            line += f" | {key}: {clip(str(row.get(key, '')), width // 2)}"
    return f"{line} | files: {files}" if files else line
