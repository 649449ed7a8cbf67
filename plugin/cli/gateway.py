"""`setup openclaw`, `doctor` and `serve`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.cli import output

if TYPE_CHECKING:
    from leadline.plugin.hosts.openclaw.setup import SetupPlan

DEFAULT_PORT = 18790
_GATE_MODES = ("off", "observe", "correct", "hold")
_GATE = """The claim gate reads each reply. gate.mode is "{mode}"; what it can be:
  off      replies are not read
  observe  false claims are only recorded
  correct  a false reply goes out, a one-line correction follows, and the agent gets one chance to put it right
  hold     a false reply is withheld until then; this turns off the live preview of every reply"""
_MARKS = {"ok": "✓", "warning": "!", "failed": "✗"}


def register(cli: typer.Typer) -> None:
    setup = typer.Typer(help="Install Leadline into an agent gateway.")
    setup.command()(openclaw)
    cli.add_typer(setup, name="setup", rich_help_panel="Setting up")
    cli.command(rich_help_panel="Setting up")(doctor)
    cli.command(rich_help_panel="Setting up")(serve)


def openclaw(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the change.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back what setup did.")] = False,
    attach: Annotated[str | None, typer.Option(metavar="URL", help="Use a service that runs as another user.")] = None,
) -> None:
    """Copy the shim into OpenClaw and enable it. Repeat it after an upgrade."""
    from leadline.bridges.base.clock import system_clock
    from leadline.plugin.hosts.openclaw.config_file import config_path
    from leadline.plugin.hosts.openclaw.setup import plan_undo

    may_ask = not (yes or dry_run or output.wants_json()) and sys.stdin.isatty()
    plan = plan_undo() if undo else _plan(attach, may_ask=may_ask)
    heading = f"Changes to the gateway of {config_path()}:" if plan.steps else "Nothing to change."
    shown = "\n".join([heading, *(f"  {step}" for step in plan.steps), *plan.notes])
    if not output.wants_json():
        output.emit(None, shown)
    applying = bool(plan.steps) and not dry_run
    if applying and not yes and not (may_ask and typer.confirm("Go ahead?", default=True)):
        raise LeadlineError("Nothing was changed. Add --yes to make the change, or --dry-run to only see it.")
    backups = [str(path) for path in plan.apply(system_clock())] if applying else []
    if applying or output.wants_json():
        then = "Restart the gateway" + ("." if undo else ", then run `leadline doctor --send-test`.")
        document = {"applied": applying, "config": str(config_path()), "changes": plan.steps, "notes": plan.notes}
        output.emit(document | {"backups": backups}, "\n".join([*(f"Backup: {path}" for path in backups), then]))


def _plan(attach: str | None, *, may_ask: bool) -> "SetupPlan":
    from leadline.bridges import sandbox
    from leadline.plugin.app.config import leadline_home, load_config
    from leadline.plugin.doctor.examination import destinations
    from leadline.plugin.doctor.runtime import NAME_A_ROUTE
    from leadline.plugin.hosts.openclaw.installation import Installation
    from leadline.plugin.hosts.openclaw.setup import SETTINGS, choose_commands, plan_setup

    gateway = Installation.load()
    home = leadline_home(gateway)
    plan = plan_setup(gateway, home, attach=attach)
    if attach or "url" in gateway.service_settings:
        plan.notes.append("The gateway reads LEADLINE_AGENT_TOKEN and LEADLINE_OPERATOR_TOKEN from its .env file.")
        return plan
    try:
        config = load_config(home, gateway)
    except LeadlineError as error:
        plan.notes.append(f"The service will not start until this is corrected. {error}")
        return plan
    places = destinations(config)
    plan.notes.append(f"Alerts go to {', '.join(places)}." if places else f"Alerts have nowhere to go. {NAME_A_ROUTE}")
    plan.notes.append(_GATE.format(mode=config.gate.mode))
    if may_ask and "gate" not in gateway.plugin_settings:
        typer.echo(plan.notes.pop())
        while (mode := typer.prompt("Which mode?", config.gate.mode).strip().lower()) not in _GATE_MODES:
            typer.echo(f"Choose one of {', '.join(_GATE_MODES)}.")
        # Written there, even the default would override a later choice in config.json.
        if mode != config.gate.mode:
            plan.editor.set((*SETTINGS, "gate", "mode"), mode)
    if not config.commands.allow and sandbox.available(config.commands.sandbox) is None:
        if choice := _ask_about_commands() if may_ask else None:
            choose_commands(plan, choice)
        else:
            plan.notes.append(
                "No sandbox works here, so command evidence stays unverified. "
                'Install bubblewrap, list commands in commands.allow, or set commands.sandbox to "off".'
            )
    return plan


def _ask_about_commands() -> dict[str, Any]:
    typer.echo("No sandbox works here, so a command that an agent gives as evidence would run with your rights.")
    if typer.confirm("Let every such command run anyway?", default=False):
        return {"sandbox": "off"}
    allowed = []
    while command := typer.prompt(
        "A command that may run, such as `npm test` (Enter to finish)", "", show_default=False
    ):
        allowed.append(command.strip())
    return {"allow": allowed} if allowed else {}


def doctor(
    send_test: Annotated[bool, typer.Option("--send-test", help="Also send a test alert on every channel.")] = False,
) -> None:
    """Find what is wrong with this installation, and say how to fix it."""
    from leadline.plugin.doctor.examination import examine

    checks = list(examine(send_test=send_test))
    healthy = all(check.status != "failed" for check in checks)
    lines = [
        f"{_MARKS[check.status]} {check.name:<10}{check.detail}" + (f"\n{'':<12}Fix: {check.fix}" if check.fix else "")
        for check in checks
    ]
    output.emit({"ok": healthy, "checks": [check.to_json() for check in checks]}, "\n".join(lines))
    if not healthy:
        raise typer.Exit(output.FAILED)


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes a free one.")] = DEFAULT_PORT,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run the service: scheduled audits, alerts and the HTTP API. The gateway does this for you."""
    from leadline.plugin.web.server import serve as run_service

    run_service(port, supervised=supervised, on_ready=lambda url: output.emit({"url": url}, f"Serving at {url}"))
