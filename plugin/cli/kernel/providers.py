"""Runs `leadline kernel providers` and `leadline kernel agents`."""

from typing import Annotated, Literal

from leadline.bridges.base.text import counted
from leadline.bridges.models.base import Mode
from leadline.bridges.models.providers import EVERY_AGENT, Provider, Providers, read_provider
from leadline.kernel.state.store import Store
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import agent_named, known_agents, providers_of
from leadline.plugin.app.models import doubt_about_model
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import Agent, OneAgent, argument, option, switch
from leadline.plugin.hosts.installed import open_app

Api = Literal["openai", "anthropic"]
ProviderName = Annotated[str, argument("NAME", "The name of the provider.")]
ModelName = Annotated[str | None, option("MODEL", "The model's name on that host.", "--model")]
CallMode = Annotated[Mode | None, option("native|json|small", "Tool calls, JSON in text, or JSON and short prompts.")]


def _open() -> tuple[App, Providers]:
    app = open_app()
    return app, providers_of(app)


def _view(provider: Provider) -> dict[str, object]:
    return provider.model_dump(mode="json") | {"keyEnv": provider.key_variable, "hasKey": bool(provider.key())}


def add(
    name: Annotated[str, option("NAME", "What to call it.", "--name")],
    host: Annotated[str, option("URL", "Its address, with or without /v1.")],
    model: ModelName = None,
    mode: CallMode = None,
    api: Annotated[Api | None, option("openai|anthropic", "The protocol; openai unless the host is Anthropic.")] = None,
    key_env: Annotated[str | None, option("VARIABLE", "The variable with its key; NAME_API_KEY by default.")] = None,
    context_tokens: Annotated[int | None, option("N", "The most tokens that a prompt may take.")] = None,
    embedding_model: Annotated[str | None, option("MODEL", "The host's model for embeddings.")] = None,
    input_price: Annotated[float | None, option("DOLLARS", "The price of a million tokens in.")] = None,
    output_price: Annotated[float | None, option("DOLLARS", "The price of a million tokens out.")] = None,
    use_it: Annotated[bool, switch("--use", "Use it from now on.")] = False,
    agent: OneAgent = None,
) -> None:
    given = {"name": name, "host": host, "model": model, "mode": mode, "keyEnv": key_env, "inputPrice": input_price}
    given |= {"outputPrice": output_price, "contextTokens": context_tokens, "embeddingModel": embedding_model}
    provider = _open()[1].add(read_provider(given | {"api": api}))
    if use_it:
        return use(provider.name, model, mode, agent)
    output.emit({"provider": _view(provider)}, f"Added {provider.name}. Use it: leadline kernel providers use {name}")


def use(name: ProviderName, model: ModelName = None, mode: CallMode = None, agent: OneAgent = None) -> None:
    app, providers = _open()
    who = agent_named(app, agent) if agent else EVERY_AGENT
    providers.use(name, agent=who, model=model, mode=mode)
    chosen = providers.chosen(who)
    assert chosen
    text = f"{f'Runs of {who}' if agent else 'Runs'} now use {chosen.name}"
    advice = f". Name a model: leadline kernel providers use {name} --model M"
    text += f", model {chosen.model}." if chosen.model else advice
    warning = doubt_about_model(chosen)
    text += f"\n⚠️ {warning}" if warning else ""
    output.emit({"provider": _view(chosen), "agent": who if agent else None, "warning": warning}, text)


def list_all(agent: Agent = None) -> None:
    app, providers = _open()
    chosen = providers.chosen(agent_named(app, agent)) or providers.default()
    listed = [chosen if chosen and chosen.name == provider.name else provider for provider in providers.all()]
    lines = [
        f"{'*' if p is chosen else ' '} {p.name}  {p.host}  {p.model or '(no model named)'}  "
        f"{p.key_variable} is {'set' if p.key() else 'not set'}"
        for p in listed
    ]
    output.emit({"providers": [_view(p) | {"inUse": p is chosen} for p in listed]}, "\n".join(lines))


def list_agents() -> None:
    """These are the gateway's agents, and any other that has a model or a run of its own."""
    app, providers = _open()
    with app.ledger.read() as tx:
        counts = Store(tx).counts_by_agent()
    rows, lines = [], []
    for name in known_agents(app):
        chosen, workspace = providers.chosen(name), app.host.workspaces.get(name)
        provider, model = (chosen.name, chosen.model) if chosen else (None, None)
        row = {"name": name, "provider": provider, "model": model, "workspace": workspace and str(workspace)}
        rows.append(row | {"runs": counts.get(name, 0)})
        using = f"{provider}/{model or '?'}" if chosen else "the default model"
        lines.append(f"{name}  {using}  {counted(counts.get(name, 0), 'run')}")
    output.emit({"agents": rows}, "\n".join(lines))
