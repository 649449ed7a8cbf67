import threading

import pytest

from leadline.bridges.base.deadline import CancelledError, run_with_deadline, unless_cancelled
from tests.support.gateway import eventually


def test_an_error_in_time_is_raised():
    with pytest.raises(ZeroDivisionError):
        run_with_deadline(None, lambda: 1 / 0)


def test_late_work_goes_on_and_its_error_is_logged(caplog):
    release = threading.Event()
    assert not run_with_deadline(0, lambda: release.wait() and 1 / 0)
    release.set()
    eventually(lambda: "ZeroDivisionError" in caplog.text)


def test_cancelling_ends_the_wait():
    release = threading.Event()
    with pytest.raises(CancelledError):
        unless_cancelled(release.wait, lambda: True)
    release.set()
