"""Runs an agent's command where it sees nothing private and can change only what its job allows."""

from leadline.bridges.sandbox.base import Launch, Sandbox, SandboxResult
from leadline.bridges.sandbox.job import SandboxJob
from leadline.bridges.sandbox.probe import available, self_test, write_test

__all__ = ["Launch", "Sandbox", "SandboxJob", "SandboxResult", "available", "self_test", "write_test"]
