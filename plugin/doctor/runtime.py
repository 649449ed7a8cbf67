"""Checks that git, the sandbox, the service and the alerts work."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from leadline import __version__
from leadline.auditor.records.check_settings import CommandSettings
from leadline.bridges import sandbox
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.channels.channel import NOT_CONNECTED
from leadline.plugin.doctor.diagnosis import Diagnosis, failed, fine, warning
from leadline.plugin.web.address import Address

_START_SECONDS = 45
_CHECK_THE_ROUTE = "Check reportChannel and reportTarget, or telegram.chatId, and that the bot may write to that chat."
_RESTART = "If the gateway is starting, try again in a minute. Else restart it, and look for `leadline:` in its log."
NAME_A_ROUTE = (
    'Name an owner in the gateway\'s commands.ownerAllowFrom, such as "telegram:123456789", '
    "or set reportChannel and reportTarget, or a telegram bot."
)


def examine_git(path: str | None) -> Diagnosis:
    if found := shutil.which("git", path=path):
        return fine("git", found)
    return failed("git", "git is not on the service's PATH.", "Install it, then run `leadline setup openclaw`.")


def examine_sandbox(commands: CommandSettings, private: PrivatePaths) -> Diagnosis:
    if commands.sandbox == "off":
        detail = "commands.sandbox is off, so agents' commands run with all of Leadline's rights."
        return warning("sandbox", detail, "Remove that setting where a sandbox works.")
    if (chosen := sandbox.available(commands.sandbox)) is None:
        detail = f"None works here, so only the commands in commands.allow run ({len(commands.allow)} listed)."
        fix = 'Install bubblewrap, add to commands.allow, or set commands.sandbox to "off".'
        return warning("sandbox", detail, fix)
    if problems := sandbox.self_test(chosen, private):
        fix = "Install bubblewrap, or choose another in commands.sandbox."
        return failed("sandbox", f"{chosen.name}: {'; '.join(problems)}.", fix)
    return fine("sandbox", f"{chosen.name} runs a command, hides private files and keeps writes out.")


def examine_workspaces(commands: CommandSettings, private: PrivatePaths, workspaces: set[Path]) -> Iterator[Diagnosis]:
    """Tries the real workspaces, since the self-test's is small and this user's own."""
    chosen = sandbox.available(commands.sandbox)
    for workspace in sorted(workspaces):
        try:
            os.listdir(f"{workspace}/.")  # noqa: PTH208 (the dot also asks for the right to enter)
        except PermissionError:
            detail = f"This user cannot read {workspace}, so evidence there is unverified."
            yield failed("workspace", detail, "Let it read that folder, with a group or `setfacl`.")
            continue
        except (OSError, ValueError):
            continue  # A workspace is made on first use, and may be deleted later.
        if private.hides(workspace, workspace):
            continue
        if chosen and chosen.confines:
            problem = sandbox.write_test(chosen, private, workspace)
        else:
            problem = None if os.access(workspace, os.W_OK) else "there is no sandbox to give it a copy"
        if problem:
            detail = f"A test or build that writes in {workspace} may be unverified: {problem}"
            fix = "Have `tests` evidence name a `commit`. Without one, a project must be small enough to copy."
            yield warning("workspace", detail, fix)
        else:
            yield fine("workspace", f"Commands can read and build in {workspace}.")


def ask_own_service(home: Path, *, has_gateway: bool) -> tuple[Address | None, Diagnosis, Json | None]:
    """Asks this home's service about itself, and waits for one that the gateway has only just started."""
    marker = home / "service.starting"
    patient_until = min(marker.stat().st_mtime, time.time()) + _START_SECONDS if marker.exists() else 0
    while True:
        diagnosis, about = ask_service(address := Address.read(home), has_gateway=has_gateway)
        if (about and about["shim"]) or time.time() > patient_until:
            return address, diagnosis, about
        time.sleep(0.5)


def ask_service(address: Address | None, *, has_gateway: bool) -> tuple[Diagnosis, Json | None]:
    """Returns a diagnosis of the service, and what it says about itself if it answers."""
    restart = _RESTART if has_gateway else "Run `leadline serve`."
    if address is None:
        report = failed if has_gateway else warning
        return report("service", "It is not running, so nothing is audited on a schedule.", restart), None
    if address.pid is None:
        restart = "Start the service, and check LEADLINE_AGENT_TOKEN in the gateway's .env file."
    try:
        about = address.ask("GET", "/v1/service")
    except LeadlineError as error:
        return failed("service", str(error), restart), None
    if has_gateway and not about["shim"]:
        return failed("service", f"It runs at {address.url}, but no gateway is attached.", restart), about
    running = {about["version"], about["shim"]["version"] if about["shim"] else __version__}
    if older := running - {__version__}:
        detail = f"Version {older.pop()} is still running; this is {__version__}."
        fix = "Run `leadline setup openclaw`, then restart the gateway and the service."
        return failed("service", detail, fix), about
    ending = ", with the gateway attached." if about["shim"] else "."
    return fine("service", f"It runs at {address.url}{ending}"), about


def examine_deliveries(channels: list[str], problems: list[str]) -> Iterator[Diagnosis]:
    if not channels:
        yield failed("alerts", "There is nowhere to send them.", NAME_A_ROUTE)
    elif not problems:
        yield fine("alerts", f"They go to {', '.join(channels)}.")
    for problem in problems:
        yield failed("alerts", problem, _CHECK_THE_ROUTE)


def examine_test(results: dict[str, str | None]) -> Iterator[Diagnosis]:
    if not results:
        fix = "Put the problems above right first."
        yield failed("send-test", "No channel is connected, so nothing was sent.", fix)
    for channel, error in results.items():
        if error:
            fix = "Start the gateway, then try again." if NOT_CONNECTED in error else _CHECK_THE_ROUTE
            yield failed("send-test", f"{channel}: {error}", fix)
        else:
            yield fine("send-test", f"Sent through {channel}.")
