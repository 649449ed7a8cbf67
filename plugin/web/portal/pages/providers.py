"""The page for providers. A change is announced, since it decides where prompts go. No form takes a key."""

from fastapi import APIRouter, Response

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models.providers import EVERY_AGENT, read_provider
from leadline.plugin.app.kernel import agent_named, known_agents, providers_of
from leadline.plugin.app.models import try_out
from leadline.plugin.operations.actions import decisions_of
from leadline.plugin.web.portal.visit import Posting, Reading, Visit

router = APIRouter(prefix="/providers")


@router.get("")
def listed(visit: Reading) -> Response:
    known = providers_of(visit.site.app)
    agents = [EVERY_AGENT, *known_agents(visit.site.app)]
    return visit.render(
        "providers",
        providers=known.all(),
        added=[provider.name for provider in known.added()],
        bindings=[(agent, known.chosen(agent), known.is_bound(agent)) for agent in agents],
        at_hand=known.default(),
    )


@router.post("")
def bind(visit: Posting) -> Response:
    def work() -> str:
        known, agent = providers_of(visit.site.app), _agent(visit)
        if not visit.field("provider"):
            raise LeadlineError("Choose a provider.")
        provider, current = known.get(visit.field("provider")), known.chosen(agent)
        kept = current.model if current and current.name == provider.name else None
        if not (model := visit.field("model") or kept or provider.model):
            raise LeadlineError(f"Name a model, since {provider.name} has none of its own.")
        known.use(provider.name, agent=agent, model=model)
        own = known.agents() if agent == EVERY_AGENT else []
        but = f" (not those of {', '.join(own)}, whose own binding wins)" if own else ""
        return _announce(visit, f"{_whose(agent)} now use {provider.name}, model {model}{but}")

    return visit.act(work)


@router.post("/unbind")
def unbind(visit: Posting) -> Response:
    def work() -> str:
        providers_of(visit.site.app).unbind(agent := _agent(visit))
        return _announce(visit, f"{_whose(agent)} are no longer bound to a provider")

    return visit.act(work)


@router.post("/add")
def add(visit: Posting) -> Response:
    # Taken out of the form, so that a key which was typed by mistake is not shown again with the refusal.
    variable = visit.form.pop("keyEnv", "").strip()

    def work() -> str:
        known = providers_of(visit.site.app)
        given = {name: visit.field(name) for name in ("name", "host", "model", "api", "mode")}
        if given["name"].lower() in (provider.name for provider in known.all()):
            raise LeadlineError(f"There is a provider {given['name']} already. Choose another name.")
        provider = known.add(read_provider(given | {"keyEnv": variable}))
        return _announce(visit, f"Added the provider {provider.name}, at {provider.host}")

    return visit.act(work)


@router.post("/{name}/remove")
def remove(visit: Posting, name: str) -> Response:
    def work() -> str:
        providers_of(visit.site.app).remove(name)
        return _announce(visit, f"Removed the provider {name}")

    return visit.act(work)


@router.post("/{name}/test")
def test(visit: Posting, name: str) -> Response:
    def work() -> str:
        known = providers_of(visit.site.app)
        provider = known.get(name)
        if visit.site.demo:
            return "The demo connects to nothing. In your own portal, this asks the model for one word."
        bound = (known.chosen(agent) for agent in (EVERY_AGENT, *known.agents()))
        return try_out(
            provider if provider.model else next((p for p in bound if p and p.name == provider.name), provider)
        )

    return visit.act(work)


def _agent(visit: Visit) -> str:
    return (
        EVERY_AGENT if visit.field("agent") in ("", EVERY_AGENT) else agent_named(visit.site.app, visit.field("agent"))
    )


def _whose(agent: str) -> str:
    return "Runs" if agent == EVERY_AGENT else f"Runs of {agent}"


def _announce(visit: Visit, sentence: str) -> str:
    return decisions_of(visit.site.app).announce(sentence)
