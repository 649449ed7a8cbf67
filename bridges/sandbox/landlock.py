"""The sandbox for Linux machines without bubblewrap, such as most containers.

Landlock can only grant, and a grant covers all below it. So a folder is hidden by granting everything beside it.
"""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.sandbox.base import JobSetup, Sandbox
from leadline.bridges.sandbox.job import SERVICE_SOCKETS, FileView
from leadline.bridges.sandbox.run_folders import PREFIX

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")


@dataclass(frozen=True)
class Landlock(Sandbox):
    name = "landlock"
    confines = True

    def arrange(self, setup: JobSetup) -> None:
        setup.move_to_copy()
        # Java takes no notice of TMPDIR. JAVA_TOOL_OPTIONS would reach every JVM, but adds a line to the output.
        setup.env["MAVEN_OPTS"] = f"-Djava.io.tmpdir={setup.tmp}"
        # Root could read a whole disk through /dev, with or without capabilities.
        devices = FileView({Path("/dev"): "none", **{Path("/dev", name): "write" for name in _DEVICES}})
        view = FileView({**devices.layers, **setup.view.layers, setup.scratch: "write"})
        setup.confinement = {
            "grants": list(_grants(Path("/"), view, setup.scratch.parent)),
            "layers": {str(path): access for path, access in view.layers.items()},
            "sockets": [str(folder) for folder in SERVICE_SOCKETS],
            "network": setup.job.network,
        }


def _grants(path: Path, view: FileView, scratches: Path) -> Iterator[tuple[str, str]]:
    access = view.access(path)
    inside = {layer: granted for layer, granted in view.layers.items() if path in layer.parents}
    hidden = [layer for layer, granted in inside.items() if granted == "none"]
    if access == "none" or not (hidden or (access == "read" and scratches.is_relative_to(path))):
        if access != "none":
            yield str(path), access
        for layer in inside:
            if not any(above in inside for above in layer.parents):
                yield from _grants(layer, view, scratches)
        return
    # Listing is granted downwards too, and would give away the names in a private folder.
    if not any(map(os.path.isdir, hidden)):
        yield str(path), "list"
    onward = {layer.parts[len(path.parts)] for layer in (*inside, scratches) if path in layer.parents}
    with contextlib.suppress(OSError), os.scandir(path) as entries:
        for entry in entries:
            if entry.name not in onward and not entry.name.startswith(PREFIX):
                yield entry.path, access
    for name in onward:
        yield from _grants(path / name, view, scratches)
