"""The command line. Commands import what they need when they run, so that starting is quick."""

import gc
import logging
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from leadline import __version__
from leadline.bridges.errors import LeadlineError
from leadline.bridges.secrets import MaskingFormatter
from leadline.plugin.cli import output

_COMMAND_MODULES = (
    "checking",
    "review",
    "web",
    "hypotheses",
    "operating",
    "backup",
    "beads",
    "gateway",
    "running",
    "providers",
    "interactive",
    "body",
    "evaluating",
    "context",
)


def _version(wanted: bool) -> None:
    if wanted:
        output.emit({"version": __version__}, f"leadline {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Check what AI agents claim against git, disk, URLs and test runs. Start with `leadline demo`.

    Every command takes --json, and then prints one JSON document.
    """


def build() -> typer.Typer:
    cli = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    cli.callback()(_root)
    for name in _COMMAND_MODULES:
        import_module(f"leadline.plugin.cli.{name}").register(cli)
    return cli


def run(arguments: list[str]) -> int:
    arguments = output.take_json_flag(arguments)
    try:
        code = build()(
            arguments or ([] if output.wants_json() else ["--help"]), prog_name="leadline", standalone_mode=False
        )
    except LeadlineError as error:
        return output.fail(str(error))
    except typer.TyperException as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        return output.fail(f"{message} See `leadline --help`.")
    except (typer.Abort, KeyboardInterrupt):
        return output.fail("Stopped.", 130)
    except BrokenPipeError:
        return output.FAILED
    except Exception as error:
        logging.getLogger(__name__).exception("Leadline failed")
        return output.fail(f"Leadline failed: {type(error).__name__}: {error}")
    return code if isinstance(code, int) else 0


def main() -> None:
    # An audit makes millions of objects and few cycles. At the default threshold, collecting takes a third of it.
    gc.set_threshold(100_000, 50, 100)
    handler = logging.StreamHandler()
    handler.setFormatter(MaskingFormatter("%(levelname)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    # Leaving by an exception lets checks that are still running be killed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    sys.exit(run(sys.argv[1:]))
