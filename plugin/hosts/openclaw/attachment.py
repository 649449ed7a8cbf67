"""The service's connection to the gateway: the link to the attached shim, and the gateway's current config."""

import logging

from leadline import __version__
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.channels.channel import NOT_CONNECTED, Channel, DeliveryError
from leadline.bridges.models.base import Model
from leadline.plugin.app.app import App
from leadline.plugin.hosts.openclaw.gateway_channel import GatewayChannel
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.gateway_model import GatewayModel
from leadline.plugin.hosts.openclaw.hooks import Hooks
from leadline.plugin.hosts.openclaw.host import OpenClaw
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.hosts.openclaw.link import GatewayLink

_log = logging.getLogger(__name__)


class Attachment:
    def __init__(self, app: App) -> None:
        self._app = app
        self.link: GatewayLink | None = None
        self._config = Installation({})
        self.current_config()
        host = OpenClaw(lambda: self.link, app.config.gate.second_reader_seconds)
        self.hooks = Hooks(app, host, lambda: self._config)

    def open(self, *, shim_version: str, trusted: bool) -> GatewayLink:
        if self.link and (self.link.trusted or not trusted):
            raise LeadlineError("Another gateway is attached to this service. Give each its own LEADLINE_HOME.")
        self.close()
        if shim_version != __version__:
            _log.warning("The shim is %s and the service %s. Run: leadline setup openclaw", shim_version, __version__)
        self.link = GatewayLink(shim_version=shim_version, trusted=trusted)
        self._app.connection = self if trusted else None
        # Whoever carries alerts can drop them and report them sent, so the agent token is not enough.
        if trusted and (route := self._route()):
            self._app.attach_gateway(self.channel(route["channel"], route["to"]))
        return self.link

    def closed(self, link: GatewayLink) -> None:
        if self.link is link:
            self.link = self._app.connection = None
            self._app.attach_gateway(None)

    def close(self) -> None:
        if self.link:
            self.link.close()

    def channel(self, name: str, to: str) -> Channel:
        if not (link := self._trusted_link()):
            raise DeliveryError(NOT_CONNECTED)
        return GatewayChannel(link, name, to)

    def model(self, agent: str | None) -> Model:
        return GatewayModel(self._trusted_link, agent)

    def _trusted_link(self) -> GatewayLink | None:
        return link if (link := self.link) and link.trusted else None

    def state(self) -> Json:
        """Returns the state that the shim is sent every few seconds."""
        self.current_config()
        return {"version": __version__, "barnacle": self._app.has_barnacle_users(), "report": self._route()}

    def current_config(self) -> GatewayConfig:
        """Reloads the config. It never comes from a request, so that no token can configure the service."""
        try:
            self._config = self._app.host = Installation.load()
        except LeadlineError as error:
            _log.debug("Keeping the gateway's last good config, as the gateway does: %s", error)
        return self._config

    def _route(self) -> Json | None:
        channel, target = self._app.config.report_channel, self._app.config.report_target
        if not channel or not target:
            return None
        # These channels take a bare id for a room's, and an operator's id is a person's.
        is_person = channel in ("discord", "slack") and f"{channel}:{target}" in self._app.config.operators
        return {"channel": channel, "to": f"user:{target}" if is_person else target}
