"""The `App`: one home's config, ledger, auditor and channels. Every entry point opens one."""

import copy
import logging
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.auditor.auditor import Auditor
from leadline.auditor.checks.base import Environment
from leadline.auditor.incidents import delivery
from leadline.auditor.ledger import integrity
from leadline.auditor.ledger.database import Ledger
from leadline.auditor.ledger.outbox import CHAT
from leadline.auditor.records.circles import OPERATORS, Sight, for_prompts
from leadline.auditor.records.evidence import Origin
from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.channels.channel import NOT_CONNECTED, Channel, DeliveryError, Message
from leadline.plugin.app import audiences, channels
from leadline.plugin.app.config import Config, leadline_home, load_config
from leadline.plugin.app.host import HostConnection, HostSettings

if TYPE_CHECKING:
    from leadline.auditor.audit import Progress
    from leadline.auditor.gate.coverage import Coverage
    from leadline.auditor.reports.audit_report import Report
    from leadline.plugin.app.run_driver import RunDriver

log = logging.getLogger(__name__)


class App:
    def __init__(
        self,
        home: Path,
        config: Config,
        host: HostSettings,
        clock: Clock = system_clock,
        workspace: Path | None = None,
    ) -> None:
        self.home, self.config, self.host = home, config, host
        self.ledger = Ledger(home / "ledger.db", clock)
        environment = Environment(
            PrivatePaths.of(home, host.state_dir),
            home / "cache",
            config.commands,
            config.urls,
            clock,
            lambda origin: self.host.command_refusal(origin),  # The service replaces `host` as its files change.
            config.alerts.zone,
            lambda command, project: self.auditor.why_it_acts(command, project),
        )
        agents = host.workspaces or {"main": workspace or Path.cwd()}
        routes, sight = channels.routes(config), audiences.alert_sight(config)
        self.auditor = Auditor(home, self.ledger, config, environment, routes, agents, host.effect_tables, sight)
        self.bot_problem: str | None = None
        self.driver: RunDriver | None = None
        """Runs the kernel's runs in the background. Only the service and the portal have one."""
        self.connection: HostConnection | None = None
        self._gateway_channel: Channel | None = None

    @classmethod
    def open(cls, host: HostSettings, clock: Clock = system_clock, workspace: Path | None = None) -> "App":
        home = leadline_home(host)
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if home.stat().st_mode & 0o077 and home.stat().st_uid == os.getuid() and os.access(home, os.W_OK):
                home.chmod(0o700)
            return cls(home, load_config(home, host), host, clock, workspace)
        except OSError as error:
            advice = "Set LEADLINE_HOME to a folder that this user can write."
            raise LeadlineError(f"Cannot use {error.filename or home}: {error.strerror}. {advice}") from None

    def seen_with(self, sight: Sight) -> "App":
        """Returns a copy for showing records, whose reads find only the circles in `sight`."""
        view = copy.copy(self)
        view.auditor = self.auditor.seen_with(sight)
        view.ledger = view.auditor.ledger
        return view

    def origin(self, workspace: Path | None = None, agent: str | None = None) -> Origin:
        """Returns the origin of evidence that does not come through the agent's tool."""
        name = agent or next(iter(self.auditor.agents))
        return Origin(agent=name, workspace=str(workspace or self.auditor.workspaces[0]))

    def audit(self, *, everything: bool = False, progress: "Progress | None" = None) -> "Report":
        """Runs one audit, delivers its alerts and pings the heartbeat."""
        from leadline.auditor.audit import audit

        self.import_configured_store()
        try:
            report = audit(self.auditor, everything=everything, progress=progress)
        finally:
            self.deliver()
        if self.config.heartbeat_url:
            from leadline.bridges.channels.heartbeat import ping

            ping(self.config.heartbeat_url)
        return report

    def import_configured_store(self, *, once: bool = False) -> None:
        """Imports the Barnacle store. With `once`, it skips this after a first import, as audits pick up changes."""
        if not self.config.projects_dir or (once and self._has_imported()):
            return
        from leadline.auditor.barnacle.importer import import_store

        try:
            import_store(self.auditor, self.home / Path(self.config.projects_dir).expanduser(), self.origin())
        except LeadlineError as error:
            log.warning("projectsDir was not imported: %s", error)

    def has_barnacle_users(self) -> bool:
        return bool(self.config.projects_dir) or self._has_imported()

    def _has_imported(self) -> bool:
        from leadline.auditor.barnacle.handover import stores

        with self.ledger.read() as tx:
            return bool(stores(tx))

    def status(self) -> Json:
        """Returns the reply to the host's `planner.status` method."""
        from leadline.auditor.reports import hypothesis_json

        found = hypothesis_json.survey(self.auditor)
        projects = [hypothesis_json.row_json(h, issues) | {"issues": list(map(str, issues))} for h, issues in found]
        with self.ledger.read() as tx:
            return {"projects": mask_all(projects), "lastAudit": tx.meta.get("audit", {}).get("at")}

    def briefing(self, agent: str, circle: str = OPERATORS, place: str = "", project: str | None = None) -> str:
        from leadline.auditor.reports.briefing import briefing

        return briefing(self.auditor.seen_with(for_prompts(circle)), agent, place, project)

    def coverage(self) -> list["Coverage"]:
        from leadline.auditor.gate.coverage import measure

        with self.ledger.read() as tx:
            return measure(tx, self.config.alerts.zone)

    def attach_gateway(self, channel: Channel | None) -> None:
        self._gateway_channel = channel

    @cached_property
    def _own_channels(self) -> dict[str, Channel]:
        return channels.open_channels(self.config, self.ledger, self.host.bot_tokens)

    def _channels(self) -> dict[str, Channel]:
        through_gateway = self._gateway_channel if self.config.report_channel and self.config.report_target else None
        return ({CHAT: through_gateway} if through_gateway else {}) | self._own_channels

    def deliver(self) -> None:
        with self.ledger.read() as tx:
            waiting = any(tx.outbox.next_waiting(route) for route in self.auditor.routes)
        if waiting:
            delivery.deliver(self.auditor, self._channels())

    def send_past_outbox(self, text: str) -> bool:
        """Sends an alert without the ledger, for when that has failed. Returns whether it reached anyone."""
        message, arrived = Message(mask(text), id=os.urandom(16).hex(), kind="alert"), False
        for channel in self._channels().values():
            with suppress(DeliveryError):
                channel.send(message)
                arrived = True
        return arrived

    def delivery_problems(self) -> list[str]:
        with self.ledger.read() as tx:
            return delivery.problems(tx, self.auditor.routes) + ([self.bot_problem] if self.bot_problem else [])

    def ledger_losses(self) -> list[str]:
        return [f"{text[0].upper()}{text[1:]}." for text in integrity.losses(self.ledger)]

    def send_test(self) -> dict[str, str | None]:
        """Sends a test and returns each channel's error or None. Where it arrives, failed messages are resent."""
        message = Message("✅ Leadline: test\n\nAlerts will arrive here.", id=os.urandom(16).hex(), kind="test")
        available, results = self._channels(), dict[str, str | None]()
        for route in self.auditor.routes:
            chat = "telegram" if self.config.telegram.bot_token else self.config.report_channel
            name = chat if route == CHAT else route
            try:
                if route not in available:
                    raise DeliveryError(f"{NOT_CONNECTED}, and it is the one that sends alerts")
                available[route].send(message)
            except DeliveryError as error:
                results[name or route] = mask(str(error))
                continue
            results[name or route] = None
            delivery.retry_failed(self.auditor, route)
        self.deliver()
        return results
