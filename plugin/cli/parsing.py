"""The tree of commands. A new group of them is a module with `register`, and a row here."""

from importlib import import_module
from typing import Annotated

import typer

from leadline import __version__
from leadline.plugin.cli import output

_COMMAND_MODULES = (
    *("checking", "review", "hypotheses", "operating", "web", "backup", "beads", "gateway"),
    *("running", "providers", "interactive", "body", "evaluating", "context.entry"),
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


def build(wanted: str | None = None) -> typer.Typer:
    """With `wanted`, only that command if there is one of that name: building them all takes a while."""
    cli = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    cli.callback()(_root)
    for name in _COMMAND_MODULES:
        import_module(f"leadline.plugin.cli.{name}").register(cli)
        if found := [c for c in cli.registered_commands if (c.name or getattr(c.callback, "__name__", "")) == wanted]:
            cli.registered_commands, cli.registered_groups = found, []
            break
    return cli


def invoke(arguments: list[str]) -> int:
    arguments = arguments or ([] if output.wants_json() else ["--help"])
    try:
        code = build(next(iter(arguments), None))(arguments, prog_name="leadline", standalone_mode=False)
    except typer.TyperException as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        return output.fail(f"{message} See `leadline --help`.")
    except typer.Abort:
        raise KeyboardInterrupt from None
    return code if isinstance(code, int) else 0
