"""Writes the overview that `/planner` shows. It puts the worst first and always fits one screen."""

from collections import Counter
from datetime import timedelta

from leadline.auditor.gate import coverage
from leadline.auditor.incidents import wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.ranks import Rank
from leadline.auditor.records.finding import Severity
from leadline.auditor.records.incident import IncidentState
from leadline.auditor.reports import ranks
from leadline.auditor.reports.ranks import RankBoard
from leadline.bridges.base.durations import duration
from leadline.bridges.base.text import counted, one_line
from leadline.plugin.app.app import App
from leadline.plugin.chat import tasks

MARKS = ("🔴", "🟡", "⚪", "🟢", "🏁")
_GROUPS = ("failing", "to look at", "unproven", "verified", "concluded")
_ROWS, _PAGE, _INCIDENTS = 5, 25, 3


def overview(app: App) -> str:
    with app.ledger.read() as tx:
        counts = (board := RankBoard(tx, app.config)).counts()
        problems = [*app.ledger_losses(), *app.delivery_problems()]
        paragraphs = ["\n".join(f"⚠️ {one_line(problem, 300)}" for problem in problems)]
        has_failing = bool(counts[ranks.CRITICAL] or counts[ranks.WARNING])
        paragraphs.append(_incidents(tx, has_failing=has_failing))
        work = ["\n".join(filter(None, [_totals(counts), _age(app, tx, board)]))]
        work += [_row(app, tx, name, state) for name, state in board.worst_first(_ROWS)]
        if counts.total() > _ROWS:
            work.append(f"…and {counts.total() - _ROWS:,} more: /planner list")
        replies = coverage.section(tx, app.auditor)
        paragraphs += [*work, replies] if has_failing else [replies, *work]
        # An agent writes a task's title from whichever conversation it is in.
        paragraphs.append(tasks.section(tx) if tx.sight is None else "")
    paragraphs.append("/planner show ID · /planner help" if counts else "/planner claims · /planner help")
    return "\n\n".join(filter(None, paragraphs))


def _totals(counts: Counter[int]) -> str:
    totals = " · ".join(f"{MARKS[group]} {counts[group]:,} {_GROUPS[group]}" for group in sorted(counts))
    return totals and f"Tracked work: {totals}"


def _age(app: App, tx: Transaction, board: RankBoard) -> str:
    if not board.audited_at:
        return "No audit has run yet: /planner audit"
    age = tx.now - board.audited_at
    is_late = age > timedelta(minutes=2 * app.config.audit_interval_minutes + 10)
    return f"Last audit {duration(age)} ago" + (" ⚠️ overdue: is the service running?" if is_late else "")


def _incidents(tx: Transaction, *, has_failing: bool) -> str:
    """Counts all open incidents, and lists those that no hypothesis's row would show."""
    count, is_critical = _open(tx.with_sight(None))
    if not count:
        return "" if has_failing else "✅ No open incidents."
    listed = sorted((i for i in tx.incidents.live(hypothesis=None) if i.is_open), key=lambda i: i.finding.order)
    lines = [wording.in_brief(incident) for incident in listed[:_INCIDENTS]]
    if len(listed) > _INCIDENTS:
        lines.append(f"…and {len(listed) - _INCIDENTS:,} more")
    if tx.sight is not None and (hidden := count - _open(tx)[0]):
        lines.append(f"From other conversations: {hidden:,}. An operator can read them in a direct chat.")
    return "\n".join([f"{wording.open_count(count, is_critical=is_critical)}: /planner incidents", *lines])


def _open(tx: Transaction) -> tuple[int, bool]:
    """Returns how many incidents are open and whether any is critical. There may be too many to load."""
    rows = [row for row in tx.incidents.count_by("state", "severity") if row[0] != IncidentState.DISMISSED and row[1]]
    return sum(count for _, _, count in rows), any(severity == Severity.CRITICAL for _, severity, _ in rows)


def mark(severity: Severity) -> str:
    return {Severity.CRITICAL: "🔴", Severity.WARNING: "🟡", Severity.HINT: "💡"}[severity]


def _row(app: App, tx: Transaction, name: str, state: Rank) -> str:
    head = f"{MARKS[ranks.group(state)]} {one_line(name, 60)}"
    hypothesis = tx.hypotheses.readable(name)
    if not hypothesis:
        return f"{head}\nIts record is damaged or gone: leadline ledger verify"
    stage = hypothesis.phase if hypothesis.status == "active" else hypothesis.shown_status
    if hypothesis.conclusion and hypothesis.conclusion.by.startswith("operator"):
        stage += " on an operator's word"
    lines = [" · ".join(filter(None, (head, one_line(stage, 40), hypothesis.host))), one_line(hypothesis.goal, 70)]
    findings = ranks.findings_of(hypothesis, tx.incidents.live(hypothesis=name), app.config, tx.now)
    if serious := [finding for finding in findings if finding.severity is not Severity.HINT]:
        more = f" (+{len(serious) - 1})" if len(serious) > 1 else ""
        worst = serious[0]
        fact = f"{worst.evidence}: {worst.observed}" if worst.evidence and worst.observed else worst.detail
        labelled = worst.severity is Severity.CRITICAL or worst.evidence or worst.code == "CHURN"
        lines.append((f"{wording.title(worst.code).capitalize()}: " if labelled else "") + one_line(fact, 110) + more)
    elif hypothesis.next_action and hypothesis.is_open:
        lines.append(f"Next: {one_line(hypothesis.next_action, 70)}")
    return "\n".join(filter(None, lines))


def listing(app: App, page: int) -> str:
    with app.ledger.read() as tx:
        ranks = RankBoard(tx, app.config).worst_first()
    pages = max(1, -(-len(ranks) // _PAGE))
    page = min(max(page, 1), pages)
    lines = [line(name, state) for name, state in ranks[(page - 1) * _PAGE : page * _PAGE]]
    head = counted(len(ranks), "hypothesis", "hypotheses") + (f", page {page} of {pages}" if pages > 1 else "")
    return "\n".join([head, *lines, *([f"Next: /planner list {page + 1}"] if page < pages else [])])


def line(name: str, state: Rank) -> str:
    finding = f": {wording.title(state.code)}" if state.code else ""
    return f"{MARKS[ranks.group(state)]} {one_line(name, 50)}{finding}"
