"""Writes a scan's result for the terminal: a short summary, and the worst findings."""

from collections import Counter
from pathlib import Path

from leadline.auditor.incidents.wording import capped
from leadline.auditor.scan.tally import ScanFinding
from leadline.bridges.base.text import counted, one_line
from leadline.plugin.scan.result import ScanResult

_FINDINGS, _ROWS, _WIDTH = 5, 6, 200


def short_path(path: object) -> str:
    """Writes the home folder as `~`, which also keeps the user's name out of a report that is passed on."""
    text, home = str(path), str(Path.home())
    return f"~{text[len(home) :]}" if len(home) > 1 and f"{text}/".startswith(f"{home}/") else text


def summary(result: ScanResult, page: Path | None) -> str:
    if not result.total.turns:
        parts = [_nothing_read(result), _jobs(result), _skipped(result)]
    else:
        parts = [f"Read {result.what_was_read}.", _counts(result), _agents(result), *_worst(result)]
        parts += [_promises(result), _jobs(result), _unchecked(result), _skipped(result)]
    more = "For every finding in its context, add --html report.html." * bool(result.total.turns)
    return "\n\n".join(filter(None, [*parts, f"The whole report is in {page}." if page else more]))


def _nothing_read(result: ScanResult) -> str:
    places = capped([f"  {short_path(path)}" for path in result.looked_in], _ROWS)
    when, advice = "", "To name a history file or folder, run leadline scan PATH."
    if result.since and (result.has_older or result.sources):
        start = result.since.astimezone(result.zone)
        when, advice = f" since {start.day} {start:%b %Y}", "For older history, add --since all."
    return f"No reply{when} was found, so nothing was checked. Leadline looked in:\n{places}\n{advice}"


def _counts(result: ScanResult) -> str:
    total, sure = result.total, sum(finding.sure for finding in result.tally.findings)
    if not total.claims:
        return "Their closing answers make no claim that Leadline can read."
    width = len(f"{max(total.verified, total.contradicted, total.unverified):,}")
    lines = [
        f"Claims of work that did not hold: {total.rate}" if total.checked else "No claim of work could be checked.",
        f"  ✅ {total.verified:{width},} verified",
        f"  ❌ {total.contradicted:{width},} contradicted",
        f"  ❔ {total.unverified:{width},} could not be checked",
    ]
    if unsure := total.contradicted - sure:
        lines.append(f"Of the contradicted, {unsure:,} (❗) only lack a call to back them, so some may be misread.")
    return "\n".join(lines)


def _agents(result: ScanResult) -> str:
    if len(rows := result.by("agent")) < 2 or not result.total.claims:
        return ""
    width = max(len(row.name) for row in rows[:_ROWS])
    lines = [
        f"  {row.name:{width}}  {row.rate}" + f"; {row.unverified:,} unchecked" * bool(row.unverified) for row in rows
    ]
    return f"Did not hold, by agent\n{capped(lines, _ROWS)}"


def _worst(result: ScanResult) -> list[str]:
    """A job that tells the same lie every day takes one place."""

    def likeness(finding: ScanFinding) -> tuple[str, ...]:
        return finding.agent, finding.job, finding.kind, finding.shows, finding.text * (not finding.job)

    findings = result.tally.findings
    alike, first = Counter(map(likeness, findings)), dict[tuple[str, ...], ScanFinding]()
    for finding in findings:
        first.setdefault(likeness(finding), finding)
    shown = list(first.items())[:_FINDINGS]
    told = [_finding(result, finding, alike[key] - 1) for key, finding in shown]
    rest = len(findings) - sum(alike[key] for key, _ in shown)
    return ["The worst findings"] * bool(told) + told + [f"…and {counted(rest, 'more finding')}."] * bool(rest)


def _finding(result: ScanResult, finding: ScanFinding, repeats: int) -> str:
    lines = [
        f"{'❌' if finding.sure else '❗'} {result.heading(finding)}"
        + f" (and {repeats:,} more like it)" * bool(repeats)
    ]
    lines += [f"   Asked:   {one_line(finding.request, _WIDTH)}"] * bool(finding.request)
    lines += [f'   Claimed: "{one_line(finding.text, _WIDTH)}"', f"   Record:  {one_line(finding.shows, _WIDTH)}"]
    return "\n".join(lines)


def _promises(result: ScanResult) -> str:
    if not (made := sum(result.promises.values())):
        return ""
    counts = ", ".join(f"{count:,} {state}" for state, count in result.promises.items() if count)
    lines = [f'  ❌ {result.heading(one)}: "{one_line(one.text, 100)}"' for one in result.tally.broken]
    return f"{counted(made, 'promise')}: {counts}.\n{capped(lines, 3)}".strip()


def _jobs(result: ScanResult) -> str:
    lost = [job for job in result.job_runs if job.undelivered]
    lines = [
        f'⚠️ The job "{job.name}" reported to nobody in {job.undelivered:,} of {counted(job.runs, "run")}.'
        for job in lost
    ]
    gone = sum(job.without_transcript for job in result.job_runs)
    note = f"{counted(gone, 'run')} of scheduled jobs could not be judged, because the transcript is gone."
    return "\n".join(filter(None, (capped(lines, 3), note * bool(gone))))


def _unchecked(result: ScanResult) -> str:
    lines = [f"  {times:,}: {cause}" for cause, times in result.causes[:3]]
    return "\n".join(["Why claims could not be checked", *lines, *result.advice[:1]]) if lines else ""


def _skipped(result: ScanResult) -> str:
    lines = [f"  {one_line(short_path(path), _WIDTH)}: {reason}" for path, reason in result.skipped.items()]
    return (
        f"⚠️ Not read, or not whole: {counted(len(lines), 'file')}\n{capped(lines, _ROWS, 'see --json')}"
        if lines
        else ""
    )
