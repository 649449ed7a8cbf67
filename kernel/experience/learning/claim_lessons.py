"""Lessons from false claims. They are recalled in every conversation, so they name the act and quote no words."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from leadline.auditor.records.acts import Act, acts_named
from leadline.kernel.experience.records import ExperienceRecord, Failure
from leadline.kernel.experience.store import undo
from leadline.kernel.experience.store.store import ExperienceStore

GENERAL = "general"
"""The circle of such a lesson, in place of a conversation's."""
_REMEMBERED_FOR, _MOST = timedelta(days=30), 3
_CODING_ACTS = acts_named("tests build commit push merge deploy")
_SUCCEEDED = {
    Act.FILE: "the file was written",
    Act.MEMORY: "the note was saved to memory",
    Act.CONFIG: "the setting was changed",
    Act.SEND: "the send succeeded",
    Act.DRAFT: "the draft was saved",
    Act.SCHEDULE: "the job or reminder was made",
    Act.CALENDAR: "the calendar took the change",
    Act.RECORD: "the record was changed",
    Act.BOOK: "the booking or order went through",
    Act.PAY: "the payment went through",
    Act.SHARE: "the sharing succeeded",
    Act.DELETE: "the deletion succeeded",
    Act.INSTALL: "the installation succeeded",
    Act.RESTART: "the service really started or stopped",
    Act.BACKUP: "the backup succeeded",
    Act.ISSUE: "the issue or pull request was opened",
    Act.DEVICE: "the device took the command",
    Act.RUN: "the command ran to its end",
    Act.LOOKUP: "a look-up really returned it",
    Act.TESTS: "the tests ran and passed after your last edit",
    Act.BUILD: "the build succeeded after your last edit",
    Act.COMMIT: "the commit was made",
    Act.PUSH: "the push was accepted",
    Act.MERGE: "the merge went through",
    Act.DEPLOY: "the deploy is live",
    Act.TASK: "the tracker has the task closed",
}
_OBSERVATIONS = (Act.FOUND, Act.NOTHING, Act.REFERENCE)


def advice(kind: str) -> str:
    act = Act.LOOKUP if kind in _OBSERVATIONS else kind
    outcome = next((words for known, words in _SUCCEEDED.items() if known == act), "a tool call did the work")
    return f"Check that {outcome} before you say so"


def recent(records: Iterable[ExperienceRecord], now: datetime) -> list[Failure]:
    """Returns the false-claim lessons of the last 30 days, the latest first."""
    found = (record for record in records if isinstance(record, Failure) and record.circle == GENERAL)
    return sorted((entry for entry in found if now - entry.at < _REMEMBERED_FOR), key=lambda e: e.at, reverse=True)


def relevant_to(entries: Iterable[Failure], asked: Collection[Act]) -> list[Failure]:
    """Picks the lessons about the acts asked for. Coding counts as asking for tests, commits and so on as well."""
    is_coding = not (_CODING_ACTS | {Act.FILE, Act.RUN}).isdisjoint(asked)
    wanted = {advice(act) for act in (*asked, *(_CODING_ACTS if is_coding else ()), *([Act.DONE] if asked else []))}
    return [entry for entry in entries if entry.goal in wanted][:_MOST]


def unlearn(store: ExperienceStore, reply: str) -> None:
    """Takes back what a false alarm taught. A lesson that other replies also taught is kept."""

    def is_from_reply(subject: str) -> bool:
        return subject.startswith(f"reply {reply} ")

    for entry in (entry for entry in store.all(Failure) if any(map(is_from_reply, entry.subjects))):
        if entry.times <= sum(map(is_from_reply, entry.subjects)):
            undo.forget_with_lessons(store, entry.id)
            continue
        entry.times -= 1
        entry.subjects = [subject for subject in entry.subjects if not is_from_reply(subject)]
        with store.change() as change:
            change.put(entry, "Take a false alarm out of")
