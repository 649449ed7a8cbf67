"""Long output goes to a file, and the model sees its two ends."""

from leadline.kernel.state.records import Step
from leadline.kernel.workspace.active_run import ActiveRun

_MOST_CHARACTERS = 12_000


def room_for_output(work: ActiveRun) -> int:
    """In characters: about a tenth of the prompt, or for a small model a little more."""
    return max(800, min(_MOST_CHARACTERS, work.context_tokens * 4 // 10))


def fitted(work: ActiveRun, text: str, step: int) -> str:
    room = room_for_output(work)
    if len(text) <= room:
        return text
    path = work.spilled / f"step-{step}.txt"
    path.write_text(text, encoding="utf-8")
    # A command says how it ended at its end, so that gets the larger share.
    head, tail = text[: room // 3], text[-room // 2 :]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out. All of it is in {path}]\n{tail}"


def whole_output(work: ActiveRun, run_id: int, step: Step) -> str:
    path = work.kernel.runs_folder / str(run_id) / work.spilled.name / f"step-{step.number}.txt"
    return path.read_text(encoding="utf-8") if path.exists() else step.result
