import pytest

from tests.support.telegram import BotApi


@pytest.fixture
def api():
    with BotApi() as server:
        yield server
