"""The pages for what agents have learned."""

from collections.abc import Callable, Sequence
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from leadline.auditor.ledger.pages import PAGE_SIZE, ListPage, skipped
from leadline.bridges.base.errors import NotFoundError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import word_matcher
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.records import AgentTool, ExperienceRecord, Heuristic
from leadline.plugin.app.experience_access import agents, known_experience
from leadline.plugin.operations import experience_actions
from leadline.plugin.operations.actions import decisions_of
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal import charts, origins
from leadline.plugin.web.portal.visit import Posting, Reading, Visit, local

router = APIRouter(prefix="/experience")

ShelfName = Literal["lessons", "shadow", "light", "notes", "skills", "checks", "plugins"]
SHELVES: dict[str, Callable[[Experience], Sequence[ExperienceRecord]]] = {
    "lessons": lambda experience: [*experience.lessons(), *experience.heuristics()],
    "shadow": lambda experience: experience.failures(worked_through=True),
    "light": Experience.successes,
    "notes": Experience.notes,
    "skills": Experience.skills,
    "checks": Experience.checks,
    "plugins": Experience.agent_tools,
}
# A panel may draw and compute. It has no origin, so no cookies or storage, and it can load or send nothing.
_PANEL_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)
_UNSEARCHED = {"at", "episodes", "circle", "subjects", "failure_ids", "checked"}
_NODES, _DIFF_LINES = 25, 2000


def _of(visit: Visit) -> Experience:
    return known_experience(visit.site.app, visit.query.get("agent") or None)


def _render(visit: Visit, template: str, tab: str, **values: object) -> Response:
    return visit.render(template, tab=tab, agent=_of(visit).store.agent, agents=agents(visit.site.app), **values)


@router.get("")
def identity(visit: Reading) -> Response:
    return _render(visit, "self", "", me=_of(visit).profile())


@router.get("/graph")
def graph(visit: Reading, around: Words = "") -> Response:
    drawn = charts.diagram(_of(visit).graph(around=around or None, limit=_NODES))
    episodes = origins.of_episodes(visit.site.app, [node.id for node, _, _ in drawn.nodes])
    return _render(visit, "graph", "graph", diagram=drawn, around=around, most=_NODES, episodes=episodes)


@router.get("/history")
def history(visit: Reading, page: PageNumber = 1) -> Response:
    steps = _of(visit).history(PAGE_SIZE + 1, skipped(page))
    return _render(visit, "body_history", "history", page=ListPage.fetched(steps, page))


@router.get("/history/{step}")
def one_step(visit: Reading, step: str) -> Response:
    revision, diff = _of(visit).show(step)
    lines = mask(diff).splitlines()
    shown = {"lines": lines[:_DIFF_LINES], "total": len(lines), "latest": _of(visit).history(1)}
    return _render(visit, "body_step", "history", step=revision, **shown)


@router.post("/history/{step}/{action}")
def take_back(visit: Posting, step: str, action: Literal["revert", "restore"]) -> Response:
    def work() -> tuple[str, str]:
        experience = _of(visit)
        if action == "restore":
            visit.require_as_shown(experience.history(1))
        _, said = experience_actions.revert(decisions_of(visit.site.app), experience, step, to=action == "restore")
        return said, local("/experience/history", agent=experience.store.agent)

    return visit.act(work)


@router.get("/records/{name}")
def record(visit: Reading, name: str) -> Response:
    experience = _of(visit)
    found, panel = experience.store.find(name), None
    if isinstance(found, AgentTool) and found.panel:
        address = local("/experience/records", found.id, "panel", agent=experience.store.agent)
        panel = visit.site.sessions.pass_to(address)
    tab = {"heuristics": "lessons", "self": ""}.get(found.table, found.table)
    drawn = charts.diagram(experience.graph(around=found.id))
    episodes = origins.of_episodes(visit.site.app, [node.id for node, _, _ in drawn.nodes])
    sources = {
        one.path: one for one in origins.of_episodes(visit.site.app, _episodes_behind(experience, found)).values()
    }
    shown = {"panel": panel, "diagram": drawn, "episodes": episodes, "sources": list(sources.values())}
    return _render(visit, "record", tab, record=found, around=found.id, **shown)


def _episodes_behind(experience: Experience, record: ExperienceRecord) -> list[str]:
    """A summary of failures has no episode of its own, so it takes theirs."""
    names = record.failure_ids if isinstance(record, Heuristic) else []
    failures = (failure for failure in experience.failures(worked_through=True) if failure.id in names)
    return [*record.episodes, *(episode for failure in failures for episode in failure.episodes)]


@router.get("/records/{name}/panel")
def panel(visit: Reading, name: str) -> Response:
    if not (isinstance(plugin := _of(visit).store.find(name), AgentTool) and plugin.panel):
        raise NotFoundError("That is not an approved plugin with a panel.")
    headers = {"content-security-policy": _PANEL_POLICY, "referrer-policy": "no-referrer"}
    # Browsers refuse a sandboxed document that has an opener policy.
    return HTMLResponse(mask(plugin.panel), headers=headers | {"cross-origin-opener-policy": "unsafe-none"})


@router.post("/records/{name}/forget")
def forget(visit: Posting, name: str) -> Response:
    def work() -> tuple[str, str]:
        experience = _of(visit)
        visit.require_as_shown(experience.store.find(name))
        said = experience_actions.forget(decisions_of(visit.site.app), experience, name)
        return said, local("/experience/history", agent=experience.store.agent)

    return visit.act(work)


@router.post("/notes")
def add_note(visit: Posting) -> Response:
    def work() -> str:
        experience = _of(visit)
        note = experience.note(visit.field("text"), "the portal")
        return experience_actions.announce_added(decisions_of(visit.site.app), experience, note)

    return visit.act(work)


@router.get("/{shelf}")
def shelf(visit: Reading, shelf: ShelfName, q: Words = "", page: PageNumber = 1) -> Response:
    return _render(visit, "shelf", shelf, q=q, page=ListPage.cut(matching(SHELVES[shelf](_of(visit)), q), page))


def matching(records: Sequence[ExperienceRecord], search: str) -> list[ExperienceRecord]:
    has_words = word_matcher(search)
    return [one for one in records if has_words(" ".join(map(str, one.model_dump(exclude=_UNSEARCHED).values())))]
