"""The importers of history. A new host's is one row here."""

from leadline.plugin.hosts.claude_code.history import ClaudeCodeImporter
from leadline.plugin.hosts.codex.history import CodexImporter
from leadline.plugin.hosts.hermes.history import HermesImporter
from leadline.plugin.hosts.history.importer import Importer
from leadline.plugin.hosts.openclaw.history.importer import OpenClawImporter


def importers() -> list[Importer]:
    return [OpenClawImporter(), ClaudeCodeImporter(), CodexImporter(), HermesImporter()]
