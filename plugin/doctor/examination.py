"""Runs all of the doctor's checks, in the order in which things would go wrong."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.plugin.app.app import App
from leadline.plugin.app.config import Config, leadline_home
from leadline.plugin.doctor import gate, hooked, runtime
from leadline.plugin.doctor import gateway as gateway_checks
from leadline.plugin.doctor.diagnosis import Diagnosis, failed, warning
from leadline.plugin.hosts.openclaw.config_file import config_path, environment
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig, state_dir
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.hosts.openclaw.visibility import ENTRY
from leadline.plugin.web.address import Address

_SEND_SECONDS = 240
_LEAST_FREE_BYTES = 2_000_000
_RECENT_HYPOTHESES = 20


def examine(*, send_test: bool) -> Iterator[Diagnosis]:
    try:
        gateway = Installation.load()
        of_hosts, hosts = hooked.examine(leadline_home(gateway))
        if gateway.data:
            yield from gateway_checks.examine(gateway, leadline_home(gateway))
        elif not hosts:
            fix = "If you use OpenClaw, set OPENCLAW_STATE_DIR to its state folder."
            yield warning("gateway", f"There is no gateway config at {config_path()}.", fix)
        yield from of_hosts
        if "url" in gateway.service_settings:
            yield from _examine_attached(gateway, send_test=send_test)
        else:
            yield from _examine_own(App.open(gateway), gateway, hosts, send_test=send_test)
    except LeadlineError as error:
        yield failed("config", str(error), "Correct that, and run `leadline doctor` again for the remaining checks.")


def destinations(config: Config) -> list[str]:
    through_gateway = config.report_channel and config.report_target
    chat = [f"{config.report_channel}:{config.report_target} through the gateway"] if through_gateway else []
    if config.telegram.bot_token:
        chat = [f"telegram:{config.telegram.chat_id} through the configured bot"]
    return chat + (["the webhook"] if config.webhook.url else [])


def _workspaces(app: App) -> set[Path]:
    """Returns the agents' workspaces. A service under its own user knows them only from the evidence it was sent."""
    with app.ledger.read() as tx:
        origins = [item.origin for one in tx.hypotheses.latest(_RECENT_HYPOTHESES) for item in one.tracked]
    return {*app.host.workspaces.values(), *(Path(one.workspace) for one in origins if not one.files_elsewhere)}


def _examine_ledger(app: App) -> Iterator[Diagnosis]:
    if (free := shutil.disk_usage(app.home).free) < _LEAST_FREE_BYTES:
        detail = f"The disk of {app.home} has {free / 1e6:.1f} MB free. Once it is full, replies go unchecked."
        yield failed("disk", detail, "Free some space.")
    for loss in app.ledger_losses():
        yield failed("ledger", loss, "Restore a backup with `leadline ledger restore`, or close the incident.")


def _examine_own(app: App, gateway: GatewayConfig, hosts: list[str], *, send_test: bool) -> Iterator[Diagnosis]:
    yield runtime.examine_git(gateway.service_settings.get("path"))
    yield from _examine_ledger(app)
    if gateway.data or hosts:
        yield from gate.examine(gateway, app.config.gate.mode, [one.to_json() for one in app.coverage()], hosts)
    private = PrivatePaths.of(app.home, state_dir())
    yield runtime.examine_sandbox(app.config.commands, private)
    yield from runtime.examine_workspaces(app.config.commands, private, _workspaces(app))
    if app.config.telegram.bot_token in gateway.bot_tokens:
        detail = "telegram.botToken is the gateway's own. Only one program may poll a bot, so alerts have no buttons."
        yield warning("alerts", detail, "Remove it to send through the gateway, or make a second bot.")
    address, diagnosis, about = runtime.ask_own_service(app.home, has_gateway=bool(gateway.data))
    yield diagnosis
    if about and about.get("settingsDigest", app.config.digest) != app.config.digest:
        detail = "The settings have changed since the service started, so what is said here is not in force yet."
        yield warning("config", detail, "Restart the gateway, or the service if it runs by itself.")
    service = address if about else None
    if send_test:
        yield from _send_test(service) if service else runtime.examine_test(app.send_test())
    # This comes after the test, which sends again whatever had failed.
    problems = service.ask("GET", "/v1/service")["deliveryProblems"] if service else app.delivery_problems()
    if hosts and not gateway.data and not destinations(app.config):
        detail = "There is nowhere to send them, so a false claim is shown only where the agent made it."
        yield warning("alerts", detail, f"Set telegram.botToken and telegram.chatId in {app.home / 'config.json'}.")
    else:
        yield from runtime.examine_deliveries(destinations(app.config), problems)


def _examine_attached(gateway: GatewayConfig, *, send_test: bool) -> Iterator[Diagnosis]:
    """Examines a service that belongs to another user, and so can only be asked about itself."""
    settings = gateway.section(*ENTRY, "config")
    agent, operator = (_token(settings.get(key)) for key in ("agentToken", "operatorToken"))
    if not agent:
        fix = f"Put LEADLINE_AGENT_TOKEN=... in {state_dir() / '.env'}, from agent.token in the service's home."
        yield failed("service", "The gateway has no agentToken to attach with.", fix)
        return
    if ignored := sorted(set(settings) - {"service", "agentToken", "operatorToken"}):
        detail = f"An attached service ignores the gateway's {', '.join(ignored)}."
        yield warning("config", detail, "Move these to the service's own config.json.")
    address = Address(url=gateway.service_settings["url"], agent_token=agent, operator_token=operator)
    diagnosis, about = runtime.ask_service(address, has_gateway=True)
    yield diagnosis
    if about:
        yield from gate.examine(gateway, about.get("gateMode", "correct"), about.get("coverage", []))
        if send_test:
            yield from _send_test(address)
        if about["alertsNeedGateway"] and not operator:
            fix = "Give the service a telegram bot of its own, or give the gateway LEADLINE_OPERATOR_TOKEN."
            yield failed("alerts", "They are set to go through the gateway, which lacks the operator token.", fix)
        else:
            yield from runtime.examine_deliveries(about["routes"], about["deliveryProblems"])


def _send_test(service: Address) -> Iterator[Diagnosis]:
    try:
        yield from runtime.examine_test(service.ask("POST", "/v1/send-test", _SEND_SECONDS)["channels"])
    except LeadlineError as error:
        yield failed("send-test", str(error), "Run `leadline doctor --send-test` as the service's user.")


def _token(setting: object) -> str:
    text = str(setting or "").strip()
    return environment().get(text.removeprefix("env:"), "") if text.startswith("env:") else text
