"""The `kb` commands, which share lessons through cq."""

import getpass
import os
import sys

from leadline.bridges.base.files import indented_json
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats.rows import one_of
from leadline.kernel.context.kb import exchange, harvest, lessons, settings
from leadline.plugin.cli import output
from leadline.plugin.cli.context.invocation import Invocation, UsageError

_LONGEST_KEY = 4096


def status(call: Invocation) -> None:
    sharing = settings.read_sharing(call.tree)
    call.emit(sharing.to_json(), f"Sharing is {sharing.mode}.")


def set_mode(call: Invocation) -> None:
    settings.set_mode(call.tree, call.positional[0] if call.positional else "")
    status(call)


def _materials(call: Invocation) -> list[harvest.LessonSource]:
    if call.has("source") and one_of("--source", call.text("source"), ("context", "body")) == "body":
        from leadline.plugin.cli.context.shared_lessons import from_bodies

        return from_bodies()
    if call.has("source"):
        return harvest.from_context(call.tree)
    if not call.text("summary"):
        if call.has("kind"):
            raise UsageError("--kind needs --summary.")
        return harvest.from_latest(call.tree)
    kind = one_of("--kind", call.text("kind", "success"), ("success", "failure"))
    summary, expected, actual = map(call.text, ("summary", "expected", "actual"))
    return [harvest.from_report(kind, summary, expected, actual, call.items("files"))]


def draft_lessons(call: Invocation) -> None:
    settings.require(call.tree, "preview-only", "harvesting")
    result = harvest.harvest(_materials(call))
    drafts = [
        f"{'Recommended' if each['gate']['recommended'] else 'Probably not worth sharing'}: {each['draft']['title']}\n"
        f"  {each['proposeCommand']}"
        for each in result["candidates"]
    ]
    checklist = [f"- {item}" for each in result["candidates"][:1] for item in each["checklist"]]
    call.emit(result, "\n".join([*drafts, "Before you propose one:", *checklist]) if drafts else "Nothing to harvest.")


def propose(call: Invocation) -> None:
    draft = lessons.LessonDraft(
        kind=call.text("kind", "lesson"),
        title=call.text("title"),
        problem=call.text("problem"),
        applies_when=call.items("applies-when"),
        recommendation=call.text("recommendation"),
        why=call.text("why"),
        avoid_when=call.items("avoid-when"),
        confidence=call.text("confidence", "medium"),
        tags=call.items("tags"),
    )
    result = lessons.propose(call.tree, draft, dry_run=call.has("dry-run"))
    if "outbox" in result:
        call.emit(result, f"Queued in {result['outbox']}; `leadline context kb contribute` sends it.")
    else:
        call.emit(result)


def search(call: Invocation) -> None:
    one_of("--source", call.text("source"), ["cq"])
    result = exchange.search(call.tree, call.text("query"), call.items("domains"))
    lines = [
        f"{one_line(each['id'], 60)} ({each['status']}): {one_line(each['title'], 200)}\n"
        f"  {one_line(each['summary'], 600)}"
        for each in result["results"]
    ]
    call.emit(
        result, "\n".join(["Other people's advice, unchecked:", *lines]) if lines else "No shared lesson matches."
    )


def contribute(call: Invocation) -> int:
    result = exchange.contribute(call.tree, dry_run=call.has("dry-run"), resend=call.has("resend"))
    lines = [f"Would send {indented_json(proposal)}" for proposal in result.get("proposals", ())]
    lines += [
        f"{each['lesson']}: {each.get('error', 'sent; cq shows it once it is approved')}" for each in result["results"]
    ]
    call.emit(result, "\n".join(lines) or "No lesson is queued.")
    return 0 if all(each["ok"] for each in result["results"]) else output.FAILED


def log_in(call: Invocation) -> None:
    key = call.text("api-key") or os.environ.get("CQ_API_KEY", "").strip()
    if not key:
        key = getpass.getpass("cq API key: ") if sys.stdin.isatty() else sys.stdin.readline(_LONGEST_KEY)
    result = settings.log_in(call.tree, key.strip(), call.text("url") or None, call.items("domains"))
    call.emit(result, f"The key for {result['url']} is in {result['credentials']}, and sharing is on.")


def cq_status(call: Invocation) -> None:
    sharing = settings.read_sharing(call.tree)
    has_key = settings.api_key(call.tree, sharing) is not None
    key = "with a key" if has_key else "without a key"
    where = f"cq is {sharing.cq['url']}, {key}" if sharing.cq else "No cq is connected"
    document = {"cq": sharing.cq, "hasKey": has_key, "contribution": sharing.contribution}
    call.emit(document, f"{where}. Sharing is {sharing.mode}.")


def log_out(call: Invocation) -> None:
    result = settings.log_out(call.tree)
    call.emit(result, f"{'The key is deleted' if result['removed'] else 'No key was stored'}. Sharing is local-only.")
