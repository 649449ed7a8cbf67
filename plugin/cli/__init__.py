"""Runs the command line. `commands.py` is the table of commands, and each group of them has a module of its name."""

import gc
import logging
import os
import signal
import sys

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import MaskingFormatter
from leadline.plugin.cli import output


def run(arguments: list[str]) -> int:
    if arguments[:2] == ["context", "--"]:
        # pnpm hands the `--` of `pnpm run barry -- resume` on to the script.
        arguments = ["context", *arguments[2:]]
    arguments = output.take_json_flag(arguments)
    try:
        if arguments[:1] == ["context"]:
            # These commands do not pass through Typer, which would double their start-up.
            from leadline.plugin.cli.context.dispatch import dispatch

            return dispatch(arguments[1:])
        from leadline.plugin.cli.parsing import invoke

        return invoke(arguments)
    except LeadlineError as error:
        return output.fail(str(error))
    except KeyboardInterrupt:
        return output.fail("Stopped.", 130)
    except BrokenPipeError:
        return output.FAILED
    except Exception as error:
        logging.getLogger(__name__).exception("Leadline failed")
        return output.fail(f"Leadline failed: {type(error).__name__}: {error}")


def main() -> None:
    # An audit makes millions of objects and few cycles. At the default threshold, collecting takes a third of it.
    gc.set_threshold(100_000, 50, 100)
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(levelname)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    # Leaving by an exception lets checks that are still running be killed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Looking for pydantic's plugins reads every installed package's metadata.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
    code = run(sys.argv[1:])
    gc.freeze()  # Nothing needs collecting on the way out.
    sys.exit(code)
