"""Starts and steers the service's runs, for a form or the JSON API."""

from collections.abc import Sequence
from typing import Literal

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.runs import operations
from leadline.kernel.state.records import Run
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import agent_named
from leadline.plugin.app.run_checks import given_checks
from leadline.plugin.app.run_driver import RunDriver

RunAction = Literal["stop", "continue", "retry"]


def driver_of(app: App) -> RunDriver:
    assert app.driver
    return app.driver


def start_run(app: App, goal: str, agent: str, folder: str, checks: Sequence[str], *, worktree: bool) -> Run:
    driver, agent = driver_of(app), agent_named(app, agent)
    if "\0" in folder:
        raise LeadlineError("A folder's name cannot hold a NUL character.")
    place, given = app.origin(app.auditor.agents.get(agent)).resolve(folder), given_checks(app, checks)
    driver.require_room()
    started = operations.start(
        driver.kernel, goal, place, agent=agent, checks=given, worktree=worktree, unattended=True
    )
    driver.launch(started)
    return started.run


def on_run(app: App, number: int, action: RunAction, guidance: str = "") -> Run:
    """After a retry, it is the new run."""
    driver = driver_of(app)
    if action == "stop":
        return operations.stop(driver.kernel, number)
    driver.require_room()
    if action == "continue":
        started = operations.resume(driver.kernel, number, guidance)
    else:
        started = operations.retry(driver.kernel, number, unattended=True)
    driver.launch(started)
    return started.run


def follow_up(app: App, number: int, goal: str) -> Run:
    driver = driver_of(app)
    driver.require_room()
    started = operations.follow_up(driver.kernel, number, goal)
    driver.launch(started)
    return started.run
