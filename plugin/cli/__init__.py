"""Runs the command line. `commands.py` is the table of commands, and each group of them has a module of its name.

A hook starts here too, twice in every turn, so this imports nothing that a hook does not need.
"""

import gc
import os
import signal
import sys


def run(arguments: list[str]) -> int:
    words = [word for word in arguments if word != "--json"]
    if words[:1] == ["hook"] and not {"--help", "-h"} & set(words):
        from leadline.plugin.cli.hook import run_hook

        return run_hook(arguments)
    from leadline.plugin.cli.running import run_command

    return run_command(arguments)


def main() -> None:
    # An audit makes millions of objects and few cycles. At the default threshold, collecting takes a third of it.
    gc.set_threshold(100_000, 50, 100)
    # Leaving by an exception lets checks that are still running be killed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Looking for pydantic's plugins reads every installed package's metadata.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
    if sys.argv[1:2] != ["hook"]:
        from leadline.plugin.cli.running import log_to_stderr

        log_to_stderr()
    code = run(sys.argv[1:])
    gc.freeze()  # Nothing needs collecting on the way out.
    sys.exit(code)
