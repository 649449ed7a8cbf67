"""Runs `leadline demo`."""

from typing import Annotated

from leadline.plugin.cli import output, web
from leadline.plugin.cli.parameters import switch
from leadline.plugin.demo.walkthrough import run_demo

InPortal = Annotated[bool, switch("--web", "Show the portal with sample history.")]


def demo(in_portal: InPortal = False, port: web.Port = None, browser: web.Open = True) -> None:
    if in_portal:
        return web.demo_portal(port, browser)
    with output.progress("Running the demo"):
        result = run_demo()
    output.emit(result.to_json(), result.text)
