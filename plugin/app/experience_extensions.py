"""Experience, as the kernel's extensions."""

from functools import cache, partial

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models.base import Model
from leadline.bridges.models.providers import Providers
from leadline.kernel.experience.extension import Remembering
from leadline.kernel.experience.make_tool import AgentToolSource
from leadline.kernel.experience.recall.embeddings import EmbeddingSearch
from leadline.plugin.app.app import App
from leadline.plugin.app.experience_access import experience_of, local_meanings, meanings
from leadline.plugin.app.models import hosted_model


def remembering(app: App) -> Remembering:
    return Remembering(partial(experience_of, app), app.config.experience, cache(partial(_meanings_for, app)))


def toolmaking(app: App) -> AgentToolSource:
    return AgentToolSource(partial(experience_of, app), app.auditor, app.home / "runs")


def _meanings_for(app: App, agent: str) -> EmbeddingSearch | None:
    """Uses no provider but the one that was chosen for the agent, which is sent its goals anyway."""
    if app.config.experience.embeddings != "provider":
        return local_meanings(app)
    provider = Providers(app.home / "providers.json").chosen(agent)
    if not provider or not provider.embedding_model:
        return None
    return meanings(app, f"{provider.host} {provider.embedding_model}", partial(_embed, hosted_model(provider)))


def _embed(model: Model, texts: list[str]) -> list[list[float]]:
    if (vectors := model.embed(texts)) is None:
        raise LeadlineError("the host gave no embeddings")
    return vectors
