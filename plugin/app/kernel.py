"""Builds the kernel for an app, with its models, advisers, observers, tools and notes."""

import re

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.models.base import Model
from leadline.bridges.models.providers import Providers
from leadline.kernel.context.extension import RepositoryContext
from leadline.kernel.state.extensions import Extensions
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.store import Store
from leadline.plugin.app.app import App
from leadline.plugin.app.experience_extensions import remembering, toolmaking
from leadline.plugin.app.models import hosted_model
from leadline.plugin.app.run_driver import RunDriver


def extensions(app: App) -> Extensions:
    """Returns the extensions. A new adviser, observer or source of tools is one entry here; keep each cheap."""
    memory, repository = remembering(app), RepositoryContext(app.config.context)
    both = repository, memory
    return Extensions(
        notes=memory,
        advisers=[*both],
        observers=[*both],
        tool_sources=[toolmaking(app)],
        check_sources=[memory],
        skill_files=memory.skill_files,
    )


def kernel_of(app: App) -> Kernel:
    return Kernel(app.auditor, app.config.kernel, lambda agent: model_of(app, agent), extensions(app))


def drive_runs(app: App) -> RunDriver:
    """Returns the app's driver for runs in the background, and makes it on first use."""
    app.driver = app.driver or RunDriver(lambda: kernel_of(app), lambda: app.connection)
    return app.driver


def providers_of(app: App) -> Providers:
    return Providers(app.home / "providers.json")


def known_agents(app: App) -> list[str]:
    """Returns the gateway's agents, and any other that has a model or a run of its own."""
    with app.ledger.read() as tx:
        with_runs = Store(tx).counts_by_agent()
    return list(dict.fromkeys([app.origin().agent, *app.auditor.agents, *providers_of(app).agents(), *with_runs]))


def model_of(app: App, agent: str) -> Model:
    """Returns the model that the operator chose, or else the host's, or else the default provider's."""
    providers = providers_of(app)
    provider = providers.chosen(agent)
    if not provider and app.connection:
        is_another = agent in app.host.workspaces and agent != app.origin().agent
        return app.connection.model(agent if is_another else None)
    if not (provider := provider or providers.default()):
        raise LeadlineError(
            "No model is set up. Add a provider with `leadline kernel providers add --name local --host URL --use`, "
            "or set ANTHROPIC_API_KEY, OPENAI_API_KEY or GROQ_API_KEY."
        )
    return hosted_model(provider)


def agent_named(app: App, name: str | None) -> str:
    """Validates an agent's name. The default is the host's first agent, and an unknown name makes a new agent."""
    name = (name or app.origin().agent).strip().lower()
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise LeadlineError('An agent\'s name is one word of up to 64 letters, digits, "-" and "_".')
    return name
