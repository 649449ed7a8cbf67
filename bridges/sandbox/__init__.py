"""Running an agent's command where it sees nothing private and changes nothing for good."""

from leadline.bridges.sandbox.base import Launch, Ran, Sandbox
from leadline.bridges.sandbox.job import SandboxJob
from leadline.bridges.sandbox.probe import available, self_test

__all__ = ["Launch", "Ran", "Sandbox", "SandboxJob", "available", "self_test"]
