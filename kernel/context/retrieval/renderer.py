"""Renders the result of `resume` as text for a prompt, or as JSON with Barry Cache's keys."""

from dataclasses import dataclass
from functools import lru_cache

from leadline.bridges.base.files import Json
from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.base.text import counted, plain, safe_line
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact, facts_file
from leadline.kernel.context.formats.rows import MAX_ROW_CHARACTERS, texts
from leadline.kernel.context.formats.state import ContextState
from leadline.kernel.context.retrieval.budget import BRIEF_BELOW, TokenUsage, json_with_size
from leadline.kernel.context.retrieval.documents import pack_files
from leadline.kernel.context.retrieval.index import FactIndex, PackEntry
from leadline.kernel.context.retrieval.marks import MISSING, Marks, fact_json, main_paths
from leadline.kernel.context.retrieval.pack_routes import Routing, warnings_of
from leadline.kernel.context.retrieval.slices import Item, StateItem, identity

VALIDATE_COMMAND = "leadline context validate"
_WHOLE = MAX_ROW_CHARACTERS


@lru_cache(maxsize=4096)
def _line(text: str, width: int = _WHOLE) -> str:
    return safe_line(text, width)


def adr_json(adr: Adr, *, whole: bool, width: int) -> Json:
    masked: Json = mask_all(adr.to_json() if whole else {"id": adr.id, "title": adr.title, "path": adr.path})
    return masked | {"summary": _line(adr.summary, width)}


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

    @property
    def brief(self) -> bool:
        return self.budget < BRIEF_BELOW

    def _width(self, item: Item) -> int:
        return _WHOLE if identity(item) in self.whole else 120 if self.brief else 300

    def packs(self, shown: list[Item]) -> list[PackEntry]:
        """Returns the packs that the shown facts come from, or else the best route."""
        slugs = [item.route for item in shown if isinstance(item, Fact)] or [r["slug"] for r in self.routing.routes[:1]]
        by_slug = {pack.slug: pack for pack in self.index.packs.values()}
        return [by_slug[slug] for slug in dict.fromkeys(slugs)]

    def usage(self, shown: list[Item], used: int) -> TokenUsage:
        baseline = sum(pack.whole_tokens for pack in self.packs(shown))
        return TokenUsage(self.budget, used, baseline, self.total - len(shown))

    def _dropped(self, shown: list[Item]) -> list[str]:
        present = set(map(id, shown))
        return [_line(item.id) for item in self.items if id(item) not in present][: min(20, self.budget // 400 + 1)]

    def text(self, shown: list[Item]) -> str:
        decision, lines, files = self.routing.decision, [], dict[str, int]()
        if decision.workspace:
            lines.append(f"Workspace: {decision.workspace.slug}")
        elif decision.required_action:
            among = f"ambiguous between {', '.join(decision.candidates)}" if decision.candidates else "not chosen"
            lines.append(f"Workspace: {among}. {decision.required_action}")
        facts = [item for item in shown if isinstance(item, Fact)]
        for pack in self.packs(shown) if decision.status != "ambiguous" else ():
            lines.append(f"## {pack.slug}" if facts else f"## {pack.slug}: see {pack.dir}/README.md")
            lines += [self._fact_line(fact, files) for fact in facts if fact.route == pack.slug]
        if files:
            gone = dict.fromkeys(self.marks.missing, " (missing)")
            lines.append("Files: " + " ".join(f"[{n}] {_line(path)}{gone.get(path, '')}" for path, n in files.items()))
        lines += [self._adr_lines(item) for item in shown if isinstance(item, Adr)]
        if not self.routing.routes and decision.status != "ambiguous" and all(isinstance(i, StateItem) for i in shown):
            lines.append("No repository context matches this task.")
        lines += [self._record_line(item) for item in shown if isinstance(item, StateItem)]
        if left := self.total - len(shown):
            lines.append(f"{left:,} more: --expand {','.join(self._dropped(shown))} or --expand all")
        if self.unknown:
            lines.append(_line(f"Not found: {', '.join(self.unknown)}", 200))
        if self.index.issues:
            others = f" (and {counted(self.index.issue_count - 1, 'other')})" if self.index.issue_count > 1 else ""
            lines.append(f"Warning: {_line(str(self.index.issues[0]), 160)}{others}")
        return "\n".join(lines)

    def _fact_line(self, fact: Fact, files: dict[str, int]) -> str:
        paths = main_paths(fact, len(fact.paths) if fact.key in self.whole else 2 if self.brief else 5)
        numbers = ",".join(str(files.setdefault(path, len(files) + 1)) for path in paths)
        labels = [fact.row["kind"]] if fact.row["kind"] in ("constraint", "risk", "open-question") else []
        # A missing file that is listed carries the mark itself, once for all its facts.
        is_evident = not self.marks.missing.isdisjoint(paths)
        labels += [mark for mark in self.marks.of(fact) if not (mark == MISSING and is_evident)]
        about = f" ({', '.join(labels)})" if labels else ""
        return f"- {_line(fact.id)}{about}: {_line(fact.text)}" + (f" [{numbers}]" if numbers else "")

    def _adr_lines(self, adr: Adr) -> str:
        head = f"{adr.id}{'' if adr.status == 'active' else f' ({adr.status})'}: {_line(adr.title, 200)}"
        if adr.path in self.whole:
            return f"{head} ({adr.path})\n{plain(mask(adr.body))}"
        return head if self.brief else f"{head}. {_line(adr.summary, 300)} ({adr.path})"

    def _record_line(self, record: StateItem) -> str:
        row, width = record.row, self._width(record)
        status, summary = _line(str(row.get("status", "")), 20), _line(row["summary"], width)
        files = _line(", ".join(texts(row.get("files"))), width // 2)
        if record.kind == "handoff":
            labels = [status, _line(str(row.get("updated_at", ""))[:10])]
            labels += ["challenged"] if record.id in self.state.challenged else []
            name = "Last handoff" if row is self.state.handoffs[-1] else "Handoff"
            # Its ID is for `failure record --challenges`.
            line = f"{name} {_line(record.id, 80)} ({', '.join(filter(None, labels))}): {summary}"
        else:
            name = "Open failure" if row in self.state.open_failures else "Failure"
            line = f"{name} {_line(record.id, 80)}: {summary}"
            for key in ("expected", "actual") if width > 120 else ():
                line += f" | {key}: {_line(str(row.get(key, '')), width // 2)}"
        return f"{line} | files: {files}" if files else line

    def json(self, shown: list[Item]) -> str:
        decision, packs = self.routing.decision, self.packs(shown)
        facts = [item for item in shown if isinstance(item, Fact)]
        # The task is repeated three times, so a long one would leave no room for facts.
        echo = _line(self.task, 24 if self.brief else self.budget // 8)
        most, width = (2, 24) if self.brief else (3, 80)
        routes = [route | {"reason": _line(route["reason"], width)} for route in self.routing.routes[:most]]
        scope = [*decision.workspace.paths] if decision.workspace else []
        scope += dict.fromkeys(path for fact in facts[: 2 if self.brief else 8] for path in main_paths(fact, 1))
        first_action = decision.required_action or ("Read the facts' files." if facts else "No facts match.")
        contract = {"task_goal": echo, "first_action": first_action, "edit_scope": mask_all(scope)}
        document: Json = {
            "task": _line(self.task, max(40, self.budget // 3)),
            "context": {"task": echo, "routes": routes},
            "execution_contract": contract | {"validation_commands": [VALIDATE_COMMAND], "contract_strength": "soft"},
        }
        document |= mask_all(self.routing.extras | warnings_of(self.index, 1 if self.brief else 3))
        for record in (item for item in shown if isinstance(item, StateItem)):
            if record.kind == "failure":
                document.setdefault("open_failures", []).append(self._record_json(record))
            elif record.row is self.state.handoffs[-1]:
                document["last_handoff"] = self._record_json(record)
            else:
                document.setdefault("handoffs", []).append(self._record_json(record))
        has_preview = packs or self.unknown or any(isinstance(item, Adr) for item in self.items + shown)
        if decision.status == "ambiguous" or not has_preview:
            return json_with_size(lambda used: document)
        preview, dropped = self._preview(shown, facts, packs[0] if packs else None), self._dropped(shown)

        def with_preview(used: int) -> Json:
            budget = self.usage(shown, used).to_json(dropped, self.unknown)
            return document | {"context_preview": preview | {"budget": budget}}

        return json_with_size(with_preview)

    def _preview(self, shown: list[Item], facts: list[Fact], pack: PackEntry | None) -> Json:
        slug, width = pack.slug if pack else None, 24 if self.brief else 200
        adrs = [item for item in shown if isinstance(item, Adr)]
        return {
            "feature": pack and {"slug": slug, "title": _line(pack.title, 80), "summary": _line(pack.summary, width)},
            "facts": [
                fact_json(fact, self.marks.of(fact), brief=self.brief and fact.key not in self.whole, route=slug)
                for fact in facts
            ],
            "adrs": [adr_json(adr, whole=adr.path in self.whole, width=self._width(adr)) for adr in adrs],
            "sources": [] if not pack else [facts_file(pack.slug)] if self.brief else pack_files(pack.dir),
        }

    def _record_json(self, record: StateItem) -> Json:
        row, width = record.row, self._width(record)
        shown: Json = mask_all(row)
        if width != _WHOLE:
            in_full = ("id", "status", "updated_at", "summary", "expected", "actual")
            words = ("id", "status", "summary") if self.brief else in_full
            lists = () if self.brief else ("files", "challenges")
            shown = {key: _line(str(row[key]), width) for key in words if key in row}
            shown |= {key: [_line(name, width) for name in texts(row[key])[:8]] for key in lists if key in row}
        return shown | ({"marks": ["challenged"]} if record.id in self.state.challenged else {})
