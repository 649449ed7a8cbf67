"""Holds what one `resume` found, for the two renderers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from leadline.bridges.base.text import safe_line
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import MAX_ROW_CHARACTERS
from leadline.kernel.context.formats.state import ContextState
from leadline.kernel.context.retrieval.budget import BRIEF_BELOW, TokenUsage
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex, PackEntry
from leadline.kernel.context.retrieval.marks import Marks, main_paths
from leadline.kernel.context.retrieval.pack_routes import Routing
from leadline.kernel.context.retrieval.slices import Item, identity

VALIDATE_COMMAND = "leadline context validate"
NO_FACTS = "This repository has no facts yet. `leadline context draft` drafts some from the code."
WHOLE = MAX_ROW_CHARACTERS


@lru_cache(maxsize=4096)
def clip(text: str, width: int = WHOLE) -> str:
    return safe_line(text, width)


@dataclass
class ResumeView:
    """The data of one `resume`, which can be rendered with any choice of items to see whether that fits."""

    task: str
    budget: int
    index: FactIndex
    routing: Routing
    state: ContextState
    marks: Marks
    items: list[Item]
    total: int
    """The number of items that matched. `items` holds only those that could fit."""
    whole: set[str]
    """The identities of the items to show in full."""
    unknown: list[str]
    parts: Callable[[Fact], Fact | None]

    @property
    def brief(self) -> bool:
        return self.budget < BRIEF_BELOW

    @property
    def has_facts(self) -> bool:
        return bool(self.index.counts[DocumentKind.FACT])

    def part(self, fact: Fact) -> Fact | None:
        """Returns what to show of a fact that is too long, or None to show all of it."""
        return None if fact.key in self.whole else self.parts(fact)

    def first_action(self, facts: list[Fact]) -> str:
        if action := self.routing.decision.required_action:
            return action
        if facts:
            return "Read the facts' files."
        if self.routing.ranking.facts:
            return "Facts match, but none fits. Raise --budget."
        return "No facts match." if self.has_facts else NO_FACTS

    def edit_scope(self, facts: list[Fact]) -> list[str]:
        workspace, best = self.routing.decision.workspace, facts[: 2 if self.brief else 8]
        files = dict.fromkeys(path for fact in best for path in main_paths(self.part(fact) or fact, 1))
        return [*(workspace.paths if workspace else ()), *files]

    def width(self, item: Item) -> int:
        return WHOLE if identity(item) in self.whole else 120 if self.brief else 300

    def packs(self, shown: list[Item]) -> list[PackEntry]:
        """Returns the packs that the shown facts come from, or else the best route."""
        slugs = [item.route for item in shown if isinstance(item, Fact)] or [r["slug"] for r in self.routing.routes[:1]]
        by_slug = {pack.slug: pack for pack in self.index.packs.values()}
        return [by_slug[slug] for slug in dict.fromkeys(slugs)]

    def usage(self, shown: list[Item], used: int) -> TokenUsage:
        baseline = sum(pack.whole_tokens for pack in self.packs(shown))
        return TokenUsage(self.budget, used, baseline, self.total - len(shown))

    def dropped(self, shown: list[Item]) -> list[str]:
        present = set(map(id, shown))
        return [clip(item.id) for item in self.items if id(item) not in present][: min(20, self.budget // 400 + 1)]
