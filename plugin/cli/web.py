"""Runs `leadline web` and `leadline serve`. Its imports wait, since `demo` and `context` also load this module."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import option, switch

if TYPE_CHECKING:
    from leadline.plugin.web.portal.site import Site

_USUAL_PORT, _REVIEW_PORT = 18791, 8787
Port = Annotated[int | None, option("N", "The port on 127.0.0.1, if it serves by itself.", min=0, max=65535)]
Open = Annotated[bool, switch("--open/--no-open", "Whether to try to open a browser, as it does by default.")]


def web(port: Port = None, browser: Open = True) -> None:
    """It opens the running service's portal, or else serves one until Ctrl+C."""
    from leadline.plugin.app.config import leadline_home
    from leadline.plugin.hosts.openclaw.installation import Installation
    from leadline.plugin.web.address import Address

    gateway = Installation.load()
    if address := Address.read(leadline_home(gateway)):
        try:
            address.ask("GET", "/v1/service")
        except LeadlineError:
            pass  # A service that was killed leaves its address behind.
        else:
            return _offer(lambda: address.url + address.ask("POST", "/v1/sign-in-links")["path"], "", browser)
    if attached := gateway.service_settings.get("url"):
        raise LeadlineError(f"The gateway uses the service at {attached}. Run `leadline web` as that service's user.")

    from leadline.plugin.hosts.installed import open_app
    from leadline.plugin.web.portal.site import Site

    _serve(Site(open_app()), port, _USUAL_PORT, browser, "No service is running, so this serves it until Ctrl+C.")


def demo_portal(port: int | None, browser: bool) -> None:
    from leadline.plugin.demo.sample.history import sample_site

    with contextlib.ExitStack() as stack:
        with output.progress("Making four weeks of sample history") as advance:
            site = stack.enter_context(sample_site(advance))
        _serve(site, port, _USUAL_PORT, browser, "This is sample history in a scratch folder. Ctrl+C removes it.")


def review_portal(repository: Path, port: int | None, browser: bool) -> None:
    from leadline.plugin.web.portal.site import Site

    if port and port > 65535:
        raise LeadlineError("--port should be at most 65535.")
    _serve(Site(None, repository=repository), port, _REVIEW_PORT, browser, "Serving until Ctrl+C.")


def _serve(site: "Site", port: int | None, usual_port: int, browser: bool, note: str) -> None:
    from leadline.plugin.web.standalone_portal import serve_alone

    serve_alone(site, port, usual_port, lambda link: _offer(link, note, browser))


def _offer(link: Callable[[], str], note: str, browser: bool) -> None:
    url = link()
    output.emit({"url": url}, f"{url}\nThe link signs one browser in, within ten minutes. {note}".strip())
    if browser:
        # It gets a link of its own, so the printed one still works. Without TERM, no text browser takes the terminal.
        command = [sys.executable, "-I", "-m", "webbrowser", "-t", link()]
        environment = {name: value for name, value in os.environ.items() if name != "TERM"}
        quiet = subprocess.DEVNULL
        with contextlib.suppress(OSError):
            subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def serve(
    port: Annotated[int, option("N", "The port on 127.0.0.1; 0 takes a free one.", min=0, max=65535)] = 18790,
    supervised: Annotated[bool, switch("--supervised", "The gateway started this process.", hidden=True)] = False,
) -> None:
    """A gateway in which Leadline is set up starts this service by itself."""
    from leadline.plugin.web.server import serve as run_service

    run_service(port, supervised=supervised, on_ready=lambda url: output.emit({"url": url}, f"Serving at {url}"))
