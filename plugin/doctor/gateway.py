"""Checks that the gateway has the shim, loads it, and lets its hooks and tool work."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from leadline import __version__
from leadline.bridges.base import process
from leadline.bridges.base.private_paths import real
from leadline.plugin.doctor.diagnosis import RUN_SETUP, Diagnosis, failed, fine, warning
from leadline.plugin.hosts.openclaw import shim_files
from leadline.plugin.hosts.openclaw.config_file import dig
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.policy import command_refusal
from leadline.plugin.hosts.openclaw.tool_rules import dotted
from leadline.plugin.hosts.openclaw.visibility import (
    ENTRY,
    barnacle_is_enabled,
    lists_denying_leadline,
    lists_without_leadline,
)


def examine(gateway: GatewayConfig, home: Path) -> Iterator[Diagnosis]:
    yield _shim()
    yield from list(_loading(gateway)) or [fine("plugin", "It is enabled, and the model gets the tool and the skill.")]
    yield _hooks(gateway)
    if barnacle_is_enabled(gateway):
        yield failed("barnacle", "Barnacle is still enabled, and only one plugin can answer /planner.", RUN_SETUP)
    if "url" not in gateway.service_settings:
        yield _interpreter(gateway.service_settings.get("python"))
        if (recorded := gateway.service_settings.get("home")) and real(Path(recorded)) != real(home):
            detail = f"The gateway keeps Leadline's state in {recorded}, but this shell looks in {home}."
            yield failed("home", detail, f"Set LEADLINE_HOME={recorded} in this shell.")
    for agent in gateway.agent_paths:
        if refusal := command_refusal(gateway, agent):
            yield fine("commands", f"Command evidence from {agent} stays unverified: {refusal}.")


def _shim() -> Diagnosis:
    folder = shim_files.installed_folder()
    if not folder.exists():
        return failed("shim", f"There is no shim in {folder}.", RUN_SETUP)
    if refused := shim_files.refused():
        detail = f"The gateway refuses hard-linked or world-writable plugin files: {', '.join(refused)}."
        return failed("shim", detail, RUN_SETUP)
    if differing := shim_files.differing():
        return failed("shim", f"These files are not from Leadline {__version__}: {', '.join(differing)}.", RUN_SETUP)
    return fine("shim", f"Version {__version__} is in {folder}.")


def _loading(gateway: GatewayConfig) -> Iterator[Diagnosis]:
    if dig(gateway.data, "plugins", "enabled") is False:
        yield failed("plugin", "plugins.enabled is false, so no plugin loads.", "Set it to true.")
    if dig(gateway.data, *ENTRY, "enabled") is not True:
        yield failed("plugin", f"{dotted(ENTRY)}.enabled is not true.", RUN_SETUP)
    for keys, loss in lists_without_leadline(gateway).items():
        yield failed("plugin", f"{dotted(keys)} leaves out leadline, so {loss}.", RUN_SETUP)
    for keys in lists_denying_leadline(gateway):
        # Keeping one agent away from the tool may well be meant.
        report = warning if keys[0] == "agents" else failed
        yield report("plugin", f"{dotted(keys)} shuts leadline out.", "Take it off that list.")


def _hooks(gateway: GatewayConfig) -> Diagnosis:
    hooks = gateway.section(*ENTRY, "hooks")
    loss = "so the gateway drops the hooks that brief the agent and read its replies"
    if hooks.get("allowConversationAccess") is not True:
        return failed("hooks", f"{dotted(ENTRY)}.hooks.allowConversationAccess is not true, {loss}.", RUN_SETUP)
    if hooks.get("allowPromptInjection") is False:
        return warning("hooks", f"{dotted(ENTRY)}.hooks.allowPromptInjection is false, {loss}.", "Remove that key.")
    return fine("hooks", "The shim may see turns and add to prompts.")


def _interpreter(python: str | None) -> Diagnosis:
    if not python:
        return failed("python", "No interpreter is recorded, and a service manager's PATH may not have one.", RUN_SETUP)
    if python != sys.executable:
        probe = [python, "-P", "-c", "import leadline; print(leadline.__version__)"]
        try:
            found = process.run(probe, timeout=30, env={"PATH": os.defpath}).stdout.decode(errors="replace").strip()
        except OSError as error:
            return failed("python", f"The gateway cannot start {python}: {error.strerror}.", RUN_SETUP)
        if found != __version__:
            has = f"Leadline {found}" if found else "no Leadline"
            return failed("python", f"The gateway starts {python}, which has {has}; this is {__version__}.", RUN_SETUP)
    return fine("python", f"The gateway starts the service with {python}.")
