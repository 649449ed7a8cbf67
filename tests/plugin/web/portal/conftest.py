import pytest

from tests.support.portal import Portal


@pytest.fixture
def portal(world):
    with Portal(world.app) as running:
        yield running


@pytest.fixture
def visitor(portal):
    return portal.visitor()
