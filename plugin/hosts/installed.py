"""Opens the app for the host that is installed on this machine."""

from pathlib import Path

from leadline.bridges.base.clock import Clock, system_clock
from leadline.plugin.app.app import App
from leadline.plugin.hosts.openclaw.installation import Installation


def open_app(clock: Clock = system_clock, workspace: Path | None = None) -> App:
    return App.open(Installation.load(), clock, workspace)
