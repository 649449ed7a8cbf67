"""Sends an event to Leadline. A failure gives an empty answer, so that Hermes carries on."""

import json
import logging
import subprocess
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

SETTINGS = json.loads(Path(__file__).with_name("leadline.json").read_bytes())
"""Written by `setup`: the hook's command, and the tool's description."""
NO_ANSWER = "Leadline did not answer. `leadline doctor` says why."
# The hook gives up sooner by itself, and notes why. Hermes would wait for ever.
_TURN_SECONDS, _REQUEST_SECONDS = 30, 130


def send(name: str, **event: Any) -> dict[str, Any]:
    is_awaited = name in ("tool", "planner")
    text = json.dumps({"hook_event_name": name} | event, default=str)
    try:
        done = subprocess.run(
            [*SETTINGS["command"], *["--patient"] * is_awaited],
            input=text.encode(),
            capture_output=True,
            timeout=_REQUEST_SECONDS if is_awaited else _TURN_SECONDS,
            check=True,
        )
        return dict(json.loads(done.stdout or "{}"))
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        log.warning("Leadline could not be run, so nothing was checked: %s. Run `leadline doctor`.", error)
        return {}
