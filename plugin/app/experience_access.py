"""Opens each agent's experience, once for each app."""

from weakref import WeakKeyDictionary

from leadline.bridges.base.errors import NotFoundError
from leadline.bridges.base.text import one_line
from leadline.bridges.models import local_embedding
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.recall.embeddings import Embed, EmbeddingSearch
from leadline.kernel.experience.store.store import ExperienceStore, agents_in
from leadline.plugin.app.app import App

_opened: WeakKeyDictionary[App, dict[str, Experience]] = WeakKeyDictionary()


def agents(app: App) -> list[str]:
    """Returns the configured agents and those that have any experience, the default agent first."""
    return list(dict.fromkeys([*app.auditor.agents, *agents_in(app.home / "body")]))


def experience_of(app: App, agent: str | None = None) -> Experience:
    """Returns the same object each time, so that its index is built only once."""
    name, opened = agent or app.origin().agent, _opened.setdefault(app, {})
    if name not in opened:
        body = ExperienceStore(app.home / "body", name, app.auditor.environment.clock)
        opened.setdefault(name, Experience(body, app.ledger, local_meanings(app)))
    return opened[name]


def known_experience(app: App, agent: str | None) -> Experience:
    """Returns the experience of an agent whose name someone typed, and refuses a name that was not heard of lately."""
    if agent and agent not in (known := agents(app)) and all(seen.agent != agent for seen in app.coverage()):
        raise NotFoundError(f'No agent "{one_line(agent, 40)}" has any experience. There is {", ".join(known)}.')
    return experience_of(app, agent)


def holder_of(app: App, name: str) -> Experience:
    """Returns the experience that has a record with this id."""
    for agent in agents(app):
        try:
            experience_of(app, agent).store.find(name)
        except NotFoundError:
            continue
        return experience_of(app, agent)
    raise NotFoundError(f'Nothing learned has the id "{one_line(name, 40)}". /planner lessons lists the ids.')


def local_meanings(app: App) -> EmbeddingSearch | None:
    is_wanted = app.config.experience.embeddings == "local"
    return meanings(app, local_embedding.MODEL, local_embedding.embed) if is_wanted else None


def meanings(app: App, name: str, embed: Embed) -> EmbeddingSearch:
    return EmbeddingSearch(name, embed, app.home / "cache" / "vectors.db", app.config.experience.min_similarity)
