"""The sandbox for macOS, through `sandbox-exec`."""

from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.sandbox.base import JobSetup, Sandbox
from leadline.bridges.sandbox.job import FileView

_BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty file-read*)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.logger"))
(allow file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx") (subpath "/dev/fd"))"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))"""


@dataclass(frozen=True)
class Seatbelt(Sandbox):
    name = "sandbox-exec"
    confines = True
    sees_processes = False

    def arrange(self, setup: JobSetup) -> None:
        setup.move_to_copy()
        view = FileView({**setup.view.layers, setup.scratch: "write"})
        setup.prefix = ["/usr/bin/sandbox-exec", "-p", profile(view, network=setup.job.network)]


def profile(view: FileView, *, network: bool) -> str:
    """Returns the `sandbox-exec` profile. The last rule that matches decides, so deeper layers come later."""
    rules = [_BASE, *([_NETWORK] if network else [])]
    for path, access in view.outermost_first():
        where = f"(subpath {_quoted(path)})"
        if access == "none":
            rules.append(f"(deny file-read* file-write* {where})")
            continue
        rules.append(f"(allow file-read* {where})")
        if access == "write":
            rules.append(f"(allow file-write* network-bind network-inbound network-outbound {where})")
        # Resolving a path looks at each folder on the way to it.
        hidden_above = (above for above in path.parents if view.access(above) == "none")
        rules += [f"(allow file-read-metadata (literal {_quoted(above)}))" for above in hidden_above]
    return "\n".join(rules)


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'
