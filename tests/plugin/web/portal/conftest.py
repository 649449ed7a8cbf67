import pytest
from playwright.sync_api import expect, sync_playwright

from leadline.bridges.models.providers import Provider
from leadline.plugin.app.kernel import providers_of
from tests.support.model import ScriptedModel
from tests.support.peers import program
from tests.support.portal import Portal

OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"]
expect.set_options(timeout=30_000)


@pytest.fixture
def portal(world):
    with Portal(world.app) as running:
        yield running


@pytest.fixture
def visitor(portal):
    return portal.visitor()


@pytest.fixture
def model(world):
    with ScriptedModel() as scripted:
        providers_of(world.app).add(Provider(name="local", host=scripted.url, model="scripted"))
        yield scripted


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=path, args=["--no-first-run", *(f"--disable-{x}" for x in OFFLINE)]
        )


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        opened, errors = context.new_page(), []
        opened.on("pageerror", lambda error: errors.append(error))
        opened.on("dialog", lambda dialog: dialog.accept())
        yield opened
    assert not errors
