"""The auditor's environment for a fact's evidence. It follows the operator's settings, but creates no home."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.kernel.context.freshness.evidence import CheckPolicy

if TYPE_CHECKING:
    from leadline.auditor.checks.base import Environment


@contextmanager
def checks(*, run_commands: bool = False, fetch: bool = False) -> Iterator[CheckPolicy]:
    def environment() -> "Environment":
        from leadline.auditor.checks.base import Environment
        from leadline.auditor.claims.effects.acting import why_it_acts
        from leadline.auditor.claims.effects.table import Effects
        from leadline.bridges.base.private_paths import PrivatePaths
        from leadline.plugin.app.config import leadline_home, load_config
        from leadline.plugin.hosts.openclaw.installation import Installation

        # Not the repository's cache folder: a clone could bring results of its own.
        cache = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leadline-context-")))
        home = leadline_home(host := Installation({}))
        private = PrivatePaths.of(home, host.state_dir)
        if not (run_commands or fetch):
            return Environment(private, cache)
        config = load_config(home, Installation.load())
        guard = partial(why_it_acts, Effects(config.gate.effects))
        return Environment(private, cache, config.commands, config.urls, why_it_acts=guard)

    with ExitStack() as stack:
        yield CheckPolicy(environment, run_commands, fetch)
