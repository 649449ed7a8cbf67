"""The auditor's environment for a fact's evidence. It follows the operator's settings, but creates no home."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.kernel.context.freshness.evidence import Checks

if TYPE_CHECKING:
    from leadline.auditor.checks.base import Environment


@contextmanager
def checks(*, run_commands: bool = False, fetch: bool = False) -> Iterator[Checks]:
    def environment() -> "Environment":
        from leadline.auditor.checks.base import Environment
        from leadline.bridges.base.private_paths import PrivatePaths
        from leadline.plugin.app.config import leadline_home, load_config
        from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig, state_dir

        # Not the repository's cache folder: a clone could bring results of its own.
        cache = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leadline-context-")))
        private = PrivatePaths.of(leadline_home(), state_dir())
        if not (run_commands or fetch):
            return Environment(private, cache)
        config = load_config(leadline_home(), GatewayConfig.load())
        return Environment(private, cache, config.commands, config.urls)

    with ExitStack() as stack:
        yield Checks(environment, run_commands, fetch)
