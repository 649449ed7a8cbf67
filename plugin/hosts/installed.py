"""Opens the app for the host that is installed on this machine."""

from pathlib import Path

from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app.app import App
from leadline.plugin.app.config import leadline_home
from leadline.plugin.hosts.openclaw.installation import Installation


def home_even_if_broken() -> Path:
    """Returns the home, or where it usually is if the gateway's config cannot be read, so that this can be noted."""
    try:
        return leadline_home(Installation.load())
    except LeadlineError:
        return leadline_home(Installation({}))


def open_app(clock: Clock = system_clock, workspace: Path | None = None) -> App:
    return App.open(Installation.load(), clock, workspace)
