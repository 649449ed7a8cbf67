"""Parses the arguments by the table of commands, and writes help from it."""

from difflib import get_close_matches
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from leadline import __version__
from leadline.plugin.cli import output
from leadline.plugin.cli.commands import EXAMPLES, GUESSES, PANELS, ROWS, SPELLINGS
from leadline.plugin.cli.parameters import switch

_ABOUT = "Check what AI agents claim against git, disk, URLs and test runs. Start with `leadline demo`."
_FLAGS = "Every command takes --help, and --json to print one JSON document. `leadline --version` shows the version."


class _Group(TyperGroup):
    """A group whose name is that of its row, and which loads a command only when it is named."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if not (row := SPELLINGS.get(f"{self.name} {cmd_name}".strip())):
            return None
        if not row.handler:
            return _Group(name=row.name)
        module, _, function = row.handler.partition(":")
        single = typer.Typer(add_completion=False)
        single.command(row.name, cls=_Command)(getattr(import_module(f"{__package__}.{module}"), function))
        return typer.main.get_command(single)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args and not output.wants_json():
            output.write(ctx.get_help())
            raise typer.Exit(output.REFUSED if self.name else 0)
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if f"{self.name} {args[0]}".strip() not in SPELLINGS:
            inside = [(text, row) for text, row in SPELLINGS.items() if row.name.startswith(f"{self.name} ".lstrip())]
            # Where several spellings end in the same word, the shortest is suggested.
            names = {text.split()[-1]: row.name for text, row in sorted(inside, key=lambda pair: -len(pair[0]))}
            names |= {"show": "hypothesis get"} if self.name == "hypothesis" else {} if self.name else GUESSES
            hints = [f" Did you mean `leadline {names[word]}`?" for word in get_close_matches(args[0], names, 1)]
            ctx.fail(f"No such command {args[0]!r}.{''.join(hints)}")
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        names = [row.name for row in ROWS if row.name.rpartition(" ")[0] == self.name]
        panels = {
            title: [(name.split()[-1], SPELLINGS[name].summary) for name in members]
            for title, members in ({"Commands": names} if self.name else PANELS).items()
        }
        _write_help(formatter, self.name or "", ["COMMAND"], None if self.name else _FLAGS, panels)


class _Command(TyperCommand):
    """A command whose help names values by what they mean. Typer's own help names their Python types."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        parameters: list[Any] = self.params
        usage, arguments, options = [], [], []
        for each in (each for each in parameters if not each.hidden):
            about = each.help + (f" Default: {each.default}." if each.metavar and each.default else "")
            if each.param_type_name == "argument":
                usage.append(each.metavar)
                arguments.append((each.metavar, about))
            else:
                label = f"{', '.join(each.opts + each.secondary_opts)} {each.metavar or ''}".strip()
                usage += [label] if each.required else []
                options.append((label, about))
        panels = {"Arguments": arguments, "Options": [*options, ("--json", "Print one JSON document.")]}
        _write_help(formatter, self.name or "", [*usage, "[OPTIONS]"], self.help, panels)


def _write_help(page: Any, name: str, usage: list[str], more: str | None, panels: dict[str, list[Any]]) -> None:
    page.write_usage(f"leadline {name}".strip(), " ".join(usage))
    page.write_paragraph()
    page.write_text(f"{SPELLINGS[name].summary if name else _ABOUT}\n\n{more or ''}".strip())
    for title in filter(panels.get, panels):
        with page.section(title):
            page.write_dl(panels[title])
    if examples := [f"  {example}\n" for example in EXAMPLES if f"leadline {name} " in example]:
        page.write("".join(["\nExample:\n", *examples]))


def _version(wanted: bool) -> None:
    if wanted:
        output.emit({"version": __version__}, f"leadline {__version__}")
        raise typer.Exit


def _root(version: Annotated[bool, switch("--version", "Show the version.", callback=_version)] = False) -> None:
    """Declares the flags that may come before a command."""


def build() -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
    return typer.Typer(
        cls=_Group, callback=_root, add_completion=False, pretty_exceptions_enable=False, context_settings=settings
    )


def invoke(arguments: list[str]) -> int:
    if arguments == ["runs"]:  # Unlike other groups, this older spelling lists the runs when it stands alone.
        arguments = ["runs", "list"]
    try:
        code = build()(arguments, prog_name="leadline", standalone_mode=False)
    except typer.TyperException as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        name = getattr(error, "ctx", None) and error.ctx.command.name  # type: ignore[attr-defined]
        page = " ".join(filter(None, ("leadline", name, "--help")))
        return output.fail(f"{message}{'.' * (message[-1] not in '.?')} See `{page}`.")
    except typer.Abort:
        raise KeyboardInterrupt from None
    return code if isinstance(code, int) else 0
