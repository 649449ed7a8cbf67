"""Finds the runner, which is the program that runs an agent's turns. The gateway's hooks differ between them."""

from leadline.plugin.hosts.openclaw.config_file import dig
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig

OWN, CODEX, CLAUDE_CLI, ACP = "openclaw", "codex", "claude-cli", "acp"
THAT_FINALIZE = (OWN, CODEX)
"""The runners that show the gate an answer before they send it."""
_DEFAULT_MODEL = "openai/gpt-6-astra"
_BY_PROVIDER = {"openai": CODEX, "openai-codex": CODEX, "codex": CODEX, "codex-cli": CODEX}


def runner_of(gateway: GatewayConfig, agent: str) -> str:
    """Returns the runner of the agent's first model, by the gateway's rules. /model can still choose another."""
    own, defaults = gateway.agent(agent), gateway.section("agents", "defaults")
    if dig(own, "runtime", "type") == ACP:
        return ACP
    choice = own.get("model") or defaults.get("model")
    model = str((choice.get("primary") if isinstance(choice, dict) else choice) or _DEFAULT_MODEL)
    provider, _, name = model.partition("/")
    settings = gateway.section("models", "providers", provider)
    policies = [dig(layer, "models", model) for layer in (own, defaults)]
    policies += [entry for entry in settings.get("models") or () if dig(entry, "id") == name]
    policies += [*(dig(layer, "models", f"{provider}/*") for layer in (own, defaults)), settings]
    chosen = next(filter(None, (dig(policy, "agentRuntime", "id") for policy in policies)), "auto")
    if chosen not in ("auto", "default"):
        return OWN if chosen == "pi" else str(chosen)
    if provider == "openai" and "api.openai.com" not in str(settings.get("baseUrl", "api.openai.com")):
        return OWN
    return _BY_PROVIDER.get(provider) or (provider if provider.endswith("-cli") else OWN)
