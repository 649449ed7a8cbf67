"""Running an agent's command where it sees nothing private and changes nothing for good."""

from leadline.bridges.sandbox.base import Launch, Ran, Sandbox
from leadline.bridges.sandbox.job import Job
from leadline.bridges.sandbox.probe import available, self_test

__all__ = ["Job", "Launch", "Ran", "Sandbox", "available", "self_test"]
