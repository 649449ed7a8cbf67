"""Chooses the pack for each draft, and words the packs that do not exist yet."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

from leadline.kernel.context.drafting.drafts import FactDraft
from leadline.kernel.context.drafting.files import role_of
from leadline.kernel.context.formats.packs import Corpus

_GENERAL = {
    "project": ("Project", "What the project is, and how to build, test and run it."),
    "docs": ("Documentation", "Rules and defaults that the documentation states."),
}
_PLAIN_FOLDERS = ("src", "lib", "source", "pkg", "internal", "packages", "crates")
_CROWDED_FOLDER, _ENOUGH_FOR_A_PACK = 20, 5
_LONGEST_SLUG = 60


def filed(drafts: list[FactDraft], corpus: Corpus) -> list[FactDraft]:
    """A file goes to the pack that cites it most, or else to one for its folder. A crowded folder is split by file."""
    cited = Counter(
        (path, fact.route) for fact in corpus.facts for path in fact.paths if _slug(fact.route) == fact.route
    )
    homes = {path: route for (path, route), _ in reversed(cited.most_common())}
    in_file = Counter(draft.path for draft in drafts)
    in_folder = Counter(PurePosixPath(draft.path).parent for draft in drafts if role_of(draft.path) == "code")

    def route(draft: FactDraft) -> str:
        file, role = PurePosixPath(draft.path), role_of(draft.path)
        if role != "code":
            return "project" if role == "manifest" or draft.id.startswith("RUN-") else homes.get(draft.path, "docs")
        names = [name for name in file.parent.parts if name not in _PLAIN_FOLDERS][-2:]
        if in_folder[file.parent] < _ENOUGH_FOR_A_PACK:
            names = [name for name in file.parent.parts if name not in _PLAIN_FOLDERS][:1]
        elif in_folder[file.parent] > _CROWDED_FOLDER and in_file[draft.path] >= _ENOUGH_FOR_A_PACK:
            names = [*names[-1:], *([] if file.stem in ("__init__", "index", "mod", "lib") else [file.stem])]
        return homes.get(draft.path) or _slug("-".join(dict.fromkeys(names))) or "core"

    return [replace(draft, route=route(draft)) for draft in drafts]


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:_LONGEST_SLUG].strip("-")


def title_and_summary(route: str, drafts: list[FactDraft]) -> tuple[str, str]:
    paths = sorted({draft.path for draft in drafts})
    places = paths if len(paths) <= 3 else sorted({f"{PurePosixPath(path).parent}/" for path in paths})
    return _GENERAL.get(route) or (route.replace("-", " ").capitalize(), f"The code in {', '.join(places[:5])}.")
