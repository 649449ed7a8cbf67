"""The hosts that run `leadline hook`. A new one is a folder with a `host.py` and a `setup.py`, and one row here.

Every hook loads this, so a host's modules are loaded only when they are asked for.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would add a tenth to a hook's time.
if TYPE_CHECKING:
    from leadline.bridges.base.document import Json
    from leadline.plugin.hosts.hooked.host import HookedEvent, HookedHost
    from leadline.plugin.hosts.hooked.installer import Installer

FOLDERS = {"claude-code": "claude_code", "codex": "codex", "hermes": "hermes"}


def hooked_host(name: str) -> "HookedHost":
    host: HookedHost = import_module(f"{__package__}.{FOLDERS[name]}.host").HOST
    return host


def installer_of(name: str) -> "Installer":
    installer: Installer = import_module(f"{__package__}.{FOLDERS[name]}.setup").INSTALLER
    return installer


def answer(name: str, event: "HookedEvent") -> "Json | None":
    """Handles a host's event. A failure is counted, so that the digest tells of it, and then raised."""
    host = hooked_host(name)
    try:
        return host.answer(event)
    except Exception:
        host.count_fault(event.app)
        raise


def host_of(agent: str) -> "HookedHost | None":
    """An agent has its host's title, and after it that of any profile."""
    return next((host for host in map(hooked_host, FOLDERS) if agent.partition(" (")[0] == host.title), None)
