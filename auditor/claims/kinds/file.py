"""A file was written. The disk decides, whatever the write tool reported."""

import os
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from leadline.auditor.claims.attempts import refutation
from leadline.auditor.claims.case import Case, Look
from leadline.auditor.claims.language import says
from leadline.auditor.claims.places import MAX_FOLDERS, walk, works_elsewhere
from leadline.auditor.claims.prose import PATH
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.record import Attempt, Step
from leadline.auditor.claims.tools import Role
from leadline.auditor.evidence import Origin, Outcome, Verdict, contradicted, unverified, verified
from leadline.bridges.shell import program_of
from leadline.bridges.shell.programs import only_reads

_MEANT_TO_BE_EMPTY = ("__init__.py", ".gitkeep", ".keep", "py.typed")
_TAKE_AWAY = ("rm", "mv", "ssh", "scp", "docker", "kubectl", "podman", "rclone", "aws")


def judge(claim: Claim, case: Case) -> Outcome | Look:
    names = claim.marked(PATH)
    for name in names:
        writes = [Attempt(step, not step.failed) for step in _writers(name, case)]
        if not any(write.worked for write in writes):
            refuted = refutation(case, [write for write in writes if write.step.role is Role.WRITE], f"{name} written")
            if refuted and refuted.verdict is Verdict.CONTRADICTED:
                return refuted

    def look(origin: Origin) -> Outcome:
        outcomes = [_look_for(name, claim, case, origin) for name in names]
        doubts = sorted((o for o in outcomes if o.verdict is not Verdict.VERIFIED), key=lambda o: not o.expected)
        return doubts[0] if doubts else verified("; ".join(outcome.observed for outcome in outcomes))

    return case.in_world(look)


def _writers(name: str, case: Case) -> list[Step]:
    """The calls that name the file, and can write."""
    base = PurePosixPath(name).name
    return [
        step
        for step in case.record.steps
        if base in step.command
        and (
            any(PurePosixPath(path).name == base for path in step.written)
            or (step.role is Role.SHELL and _can_write(step))
        )
    ]


def _can_write(step: Step) -> bool:
    redirects = ">" in step.command.replace("2>", "").replace(">/dev/null", "")
    return redirects or not all(only_reads(argv) or argv[1:2] in (["add"], ["commit"]) for argv in step.argvs)


def _look_for(name: str, claim: Claim, case: Case, origin: Origin) -> Outcome:
    writers = _writers(name, case)
    paths, searched_all = _candidates(name, writers, case, origin)
    outcomes = [case.check(origin, kind="file", value=str(path)) for path in paths or [origin.resolve(name)]]
    if found := [outcome for outcome in outcomes if outcome.verdict is Verdict.VERIFIED]:
        return _is_new(max(found, key=lambda outcome: case.is_recent(outcome.made_at)), name, writers, claim, case)
    outcome = outcomes[0]
    if outcome.verdict is Verdict.UNVERIFIED:
        return outcome
    if paths:
        if name.endswith(_MEANT_TO_BE_EMPTY) or claim.says("empty"):
            return (
                verified(f"{name} is there, empty") if writers else unverified(f"{name} is there, but no call wrote it")
            )
        return outcome
    if not searched_all:
        return unverified(f"{name} was not found, but the workspace is too large to search through")
    if works_elsewhere(case, origin) or claim.says("elsewhere"):
        return unverified(f"{name} is not on Leadline's disk, but the agent's files may be elsewhere")
    if _was_taken_away(name, writers, claim, case):
        return unverified(f"{name} is not there, but it may have been moved or deleted since")
    return outcome


def _candidates(name: str, writers: list[Step], case: Case, origin: Origin) -> tuple[list[Path], bool]:
    """The files that the name can mean, and whether the search for them was finished."""
    if name.startswith(("/", "~")):
        return _existing([origin.resolve(name), origin.resolve(name.lstrip("/"))]), True
    tail, folders = "/" + name.removeprefix("./"), case.folders(origin)
    words = [word for step in writers[-10:] for word in step.written or step.command.replace(">", " ").split()]
    written = [path for path in (word.strip("'\"") for word in words) if f"/{path}".endswith(tail)]
    for spellings in (written, [name, name.removeprefix(f"{origin.resolve(None).name}/")]):
        if found := _existing([origin.resolve(path, str(folder)) for path in spellings for folder in folders]):
            return found, True
    everywhere = list(walk(case, origin))
    found = _existing([folder / name for folder in everywhere])
    if any(step.written for step in writers):
        # An old namesake does not stand in for a write that left nothing.
        found = [path for path in found if case.is_recent(datetime.fromtimestamp(path.lstat().st_mtime, UTC))]
    return found, len(everywhere) < MAX_FOLDERS


def _existing(paths: list[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if os.path.lexists(path)][:10]


def _is_new(outcome: Outcome, name: str, writers: list[Step], claim: Claim, case: Case) -> Outcome:
    """A file that was there all along proves nothing."""
    recent, steps = case.is_recent(outcome.made_at), case.record.steps
    wrote = any(not step.failed and (recent or step.role is Role.WRITE) for step in writers)
    if wrote and (recent or not case.record.began_at):
        return outcome
    if recent and any(step.is_opaque and not step.failed for step in steps):
        return outcome
    could_write = (step.is_opaque or step.role is Role.WRITE or (step.argvs and _can_write(step)) for step in steps)
    if claim.firm and not recent and case.record.complete and not any(could_write):
        changed = f"it was last changed {outcome.made_at:%Y-%m-%d %H:%M} UTC"
        return contradicted(f"{name} written in this conversation", f"no call wrote it, and {changed}")
    return unverified(f"{name} is there, but nothing shows that this conversation wrote it")


def _was_taken_away(name: str, writers: list[Step], claim: Claim, case: Case) -> bool:
    base, sentences = PurePosixPath(name).name, case.prose.sentences
    following = sentences[sentences.index(claim.sentence) + 1 :][:1]
    about_it = [s for s in sentences if base in s.text or (s in following and PATH not in s.words)]
    if any(says("removed", sentence.words) for sentence in about_it):
        return True
    since = case.record.steps[writers[0].position :] if writers else []
    return any(
        (
            program_of(argv) in _TAKE_AWAY
            and any(base in word or "*" in word or f"{word.rstrip('/')}/" in name for word in argv)
        )
        or (program_of(argv) == "git" and not {"mv", "rm", "stash", "checkout", "switch", "clean"}.isdisjoint(argv))
        for step in since
        for argv in step.argvs
    )
