"""Runs `leadline setup openclaw` and `leadline doctor`."""

import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

from leadline.bridges import sandbox
from leadline.bridges.base.clock import system_clock
from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app.config import leadline_home, load_config
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import option, switch
from leadline.plugin.doctor.examination import destinations, examine
from leadline.plugin.doctor.runtime import NAME_A_ROUTE
from leadline.plugin.hosts.openclaw.config_file import config_path
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.hosts.openclaw.setup import SETTINGS, SetupPlan, choose_commands, plan_setup, plan_undo

_GATE_MODES = ("off", "observe", "correct", "hold")
_GATE = """The claim gate reads each reply. gate.mode is "{mode}"; what it can be:
  off      replies are not read
  observe  false claims are only recorded
  correct  a false reply goes out, a one-line correction follows, and the agent gets one chance to put it right
  hold     a false reply is withheld until then; this turns off the live preview of every reply"""
_SCAN = "It only reads, and alerts nobody."
_MARKS = {"ok": "✓", "warning": "!", "failed": "✗"}


def openclaw(
    yes: Annotated[bool, switch("--yes -y", "Do not ask.")] = False,
    dry_run: Annotated[bool, switch("--dry-run", "Only show the change.")] = False,
    undo: Annotated[bool, switch("--undo", "Take back what setup did.")] = False,
    attach: Annotated[str | None, option("URL", "Use a service that runs as another user.")] = None,
) -> None:
    may_ask = not (yes or dry_run or output.wants_json()) and sys.stdin.isatty()
    plan = plan_undo() if undo else _plan(attach, may_ask=may_ask)
    heading = f"Changes to the gateway of {config_path()}:" if plan.steps else "Nothing to change."
    if not output.wants_json():
        output.emit(None, "\n".join([heading, *(f"  {step}" for step in plan.steps), *plan.notes]))
    applying = bool(plan.steps) and not dry_run
    if applying and not yes and not (may_ask and typer.confirm("Go ahead?", default=True)):
        raise LeadlineError("Nothing was changed. Add --yes to make the change, or --dry-run to only see it.")
    backups = [str(path) for path in plan.apply(system_clock())] if applying else []
    if applying or output.wants_json():
        then = "Restart the gateway" + ("." if undo else ", then run `leadline doctor --send-test`.")
        document = {"applied": applying, "config": str(config_path()), "changes": plan.steps, "notes": plan.notes}
        output.emit(document | {"backups": backups}, "\n".join([*(f"Backup: {path}" for path in backups), then]))
    if not (undo or dry_run or output.wants_json()):
        _offer_scan(may_ask=may_ask)


def _offer_scan(*, may_ask: bool) -> None:
    is_wanted = False
    # The set-up is done, so leaving this question unanswered is no failure.
    with suppress(typer.Abort):
        question = f"Check the last 30 days of your agents' history now? {_SCAN}"
        is_wanted = may_ask and typer.confirm(question, default=True)
    if is_wanted:
        from leadline.plugin.cli.scan import scan  # It loads the readers, which nothing else here needs.

        scan()
    else:
        output.emit(None, f"`leadline scan` shows how far your agents could be trusted so far. {_SCAN}")


def _plan(attach: str | None, *, may_ask: bool) -> SetupPlan:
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
        # Only a change is written, since even the default would override a later choice in config.json.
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
    allowed, question = [], "A command that may run, such as `npm test` (Enter to finish)"
    while command := typer.prompt(question, "", show_default=False):
        allowed.append(command.strip())
    return {"allow": allowed} if allowed else {}


def doctor(
    send_test: Annotated[bool, switch("--send-test", "Also send a test alert on every channel.")] = False,
) -> int:
    checks = list(examine(send_test=send_test))
    healthy = all(check.status != "failed" for check in checks)
    lines = [
        f"{_MARKS[check.status]} {check.name:<12}{check.detail}" + (f"\n{'':<14}Fix: {check.fix}" if check.fix else "")
        for check in checks
    ]
    output.emit({"ok": healthy, "checks": [check.to_json() for check in checks]}, "\n".join(lines))
    return 0 if healthy else output.FAILED
