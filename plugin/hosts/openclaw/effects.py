"""OpenClaw's rows in the table of effects: its tools, and the programs of its bundled skills."""

from functools import cache
from importlib.resources import files

from leadline.auditor.claims.effects.table import Table


@cache
def skills_table() -> Table:
    """Returns the rows of the programs alone, which other hosts' agents run too."""
    return Table.read(files("leadline.plugin.hosts.openclaw") / "skills.toml")


@cache
def openclaw_table() -> Table:
    folder = files("leadline.plugin.hosts.openclaw")
    return Table.read(folder / "tools.toml", folder / "skills.toml")
