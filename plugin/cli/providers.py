"""Commands that choose models and list agents."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, cast

import typer

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.cli import output

if TYPE_CHECKING:
    from leadline.bridges.models.base import Mode
    from leadline.bridges.models.providers import Provider, Providers
    from leadline.plugin.app.app import App


class ApiStyle(StrEnum):
    OPENAI = "openai"
    ANTHROPIC = "anthropic"


class Way(StrEnum):
    NATIVE = "native"
    JSON = "json"
    SMALL = "small"


ModelName = Annotated[str | None, typer.Option("--model", help="The model's name on that host.")]
ModeOption = Annotated[
    Way | None,
    typer.Option("--mode", help="native: tool calls. json: for text-only models. small: also short prompts."),
]
ForAgent = Annotated[str | None, typer.Option("--agent", help="For this agent only.")]


def _open() -> tuple["App", "Providers"]:
    from leadline.plugin.app.kernel import providers_of
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    return app, providers_of(app)


def _view(provider: "Provider") -> dict[str, object]:
    return provider.model_dump(mode="json") | {"keyEnv": provider.key_variable, "hasKey": bool(provider.key())}


def add(
    name: Annotated[str, typer.Option(help="What to call it.")],
    host: Annotated[str, typer.Option(help="Its address, with or without /v1.")],
    model: ModelName = None,
    mode: ModeOption = None,
    api: Annotated[ApiStyle | None, typer.Option(help="The protocol. OpenAI's, unless the host is Anthropic.")] = None,
    key_env: Annotated[str | None, typer.Option(help="The variable with its key; NAME_API_KEY by default.")] = None,
    context_tokens: Annotated[int | None, typer.Option(help="The most that a prompt may take.")] = None,
    embedding_model: Annotated[str | None, typer.Option(help="The host's model for embeddings.")] = None,
    input_price: Annotated[float | None, typer.Option(help="US dollars for a million tokens in.")] = None,
    output_price: Annotated[float | None, typer.Option(help="US dollars for a million tokens out.")] = None,
    use_it: Annotated[bool, typer.Option("--use", help="Use it from now on.")] = False,
    agent: ForAgent = None,
) -> None:
    """Add a host, or replace one. Its key stays in the environment."""
    from pydantic import ValidationError

    from leadline.bridges.base.key_matching import explain
    from leadline.bridges.models.providers import Provider

    given = {
        **{"name": name, "host": host, "model": model, "mode": mode and mode.value, "keyEnv": key_env},
        **{"api": api.value if api else "anthropic" if "//api.anthropic.com" in host else None},
        **{"contextTokens": context_tokens, "embeddingModel": embedding_model},
        **{"inputPrice": input_price, "outputPrice": output_price},
    }
    try:
        provider = _open()[1].add(Provider.model_validate({key: v for key, v in given.items() if v is not None}))
    except ValidationError as error:
        raise LeadlineError(explain(error)) from None
    if use_it:
        use(provider.name, model, mode, agent)
    else:
        output.emit({"provider": _view(provider)}, f"Added {provider.name}. Use it: leadline providers use {name}")


def use(name: str, model: ModelName = None, mode: ModeOption = None, agent: ForAgent = None) -> None:
    """Choose the provider and the model for runs."""
    from leadline.bridges.models.providers import EVERY_AGENT
    from leadline.plugin.app.kernel import agent_named

    app, providers = _open()
    who = agent_named(app, agent) if agent else EVERY_AGENT
    providers.use(name, agent=who, model=model, mode=cast("Mode | None", mode and mode.value))
    chosen = providers.chosen(who)
    assert chosen
    text = f"{f'Runs of {who}' if agent else 'Runs'} now use {chosen.name}"
    text += f", model {chosen.model}." if chosen.model else f". Name a model: leadline providers use {name} --model M"
    output.emit({"provider": _view(chosen), "agent": who if agent else None}, text)


def ls(agent: ForAgent = None) -> None:
    """List providers. A star marks the one in use."""
    from leadline.plugin.app.kernel import agent_named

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
    """List the instances: the gateway's agents, and any that has a model or a run of its own."""
    from leadline.bridges.base.text import counted
    from leadline.kernel.state.store import Store

    app, providers = _open()
    with app.ledger.read() as tx:
        counts = Store(tx).counts_by_agent()
    rows, lines = [], []
    for name in dict.fromkeys([app.origin().agent, *app.host.workspaces, *providers.agents(), *counts]):
        chosen, workspace = providers.chosen(name), app.host.workspaces.get(name)
        provider, model = (chosen.name, chosen.model) if chosen else (None, None)
        row = {"name": name, "provider": provider, "model": model, "workspace": workspace and str(workspace)}
        rows.append(row | {"runs": counts.get(name, 0)})
        using = f"{provider}/{model or '?'}" if chosen else "the default model"
        lines.append(f"{name}  {using}  {counted(counts.get(name, 0), 'run')}")
    output.emit({"agents": rows}, "\n".join(lines))


def register(cli: typer.Typer) -> None:
    providers = typer.Typer(help="Choose the models that runs use.")
    for command in (add, use, ls):
        providers.command()(command)
    cli.add_typer(providers, name="providers", rich_help_panel="Kernel")
    agents = typer.Typer(help="The kernel's instances.")
    agents.command("ls")(list_agents)
    cli.add_typer(agents, name="agents", rich_help_panel="Kernel")
