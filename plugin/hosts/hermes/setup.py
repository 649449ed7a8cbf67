"""What Leadline puts into Hermes's folder: its plugin's files, and one word in config.yaml that enables them."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from leadline import __version__
from leadline.bridges.base import yaml_edit
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import indented_json, json_or_none
from leadline.plugin.hosts.hermes.history import HermesImporter
from leadline.plugin.hosts.hooked.installer import Addition, HostProblem, Installer, read_setting
from leadline.plugin.hosts.openclaw.shim_files import tool_contract

_NAME, _ENABLED, _SOURCE = "leadline", ("plugins", "enabled"), Path(__file__).with_name("shim")
_MANIFEST = f"""name: {_NAME}
version: "{__version__}"
description: Checks what the agent claims against what it did.
"""


class HermesInstaller(Installer):
    importer = HermesImporter()
    afterwards = "Start Hermes and its gateway again"

    @property
    def _plugin(self) -> Path:
        return self.folder / "plugins" / _NAME

    def additions(self, home: Path) -> list[Addition]:
        settings = {"version": 1, "command": self.command("hook", home), "tool": tool_contract()}
        files = _own_files() | {"leadline.json": indented_json(settings)}
        enabling = Addition(
            self.folder / "config.yaml",
            f"{_NAME} under plugins.enabled",
            partial(yaml_edit.add_word, keys=_ENABLED, word=_NAME),
            partial(yaml_edit.remove_word, keys=_ENABLED, word=_NAME),
        )
        return [*(_copy(self._plugin / name, text) for name, text in files.items()), enabling]

    def installed_command(self) -> list[str] | None:
        if (text := read_setting(path := self._plugin / "leadline.json")) is None:
            return None
        if not isinstance(settings := json_or_none(text), dict) or not isinstance(settings.get("command"), list):
            raise LeadlineError(f"{path} is damaged.")
        return list(map(str, settings["command"]))

    def problems(self, *, has_run: bool) -> Iterator[HostProblem]:
        if stale := [name for name, text in _own_files().items() if read_setting(self._plugin / name) != text]:
            detail = f"These files of the plugin are not from Leadline {__version__}: {', '.join(stale)}."
            yield HostProblem(detail, "Run `leadline setup hermes`.")
        if _NAME in yaml_edit.list_at(read_setting(self.folder / "config.yaml") or "", ("plugins", "disabled")):
            yield HostProblem("The plugin is under plugins.disabled.", f"Run `hermes plugins enable {_NAME}`.")
        for profile in sorted(self.folder.glob("profiles/*/")):
            if not (profile / "plugins" / _NAME).exists():
                fix = f"Run `leadline setup hermes` with HERMES_HOME={profile}."
                yield HostProblem(f"The profile {profile.name} has its own plugins, and is not checked.", fix, True)

    def clear_away(self) -> None:
        shutil.rmtree(self._plugin / "__pycache__", ignore_errors=True)
        with suppress(OSError):
            self._plugin.rmdir()
            self._plugin.parent.rmdir()


def _own_files() -> dict[str, str]:
    return {"plugin.yaml": _MANIFEST} | {path.name: path.read_text("utf-8") for path in sorted(_SOURCE.glob("*.py"))}


def _copy(path: Path, text: str) -> Addition:
    return Addition(path, "this file", lambda present: text, lambda present: "", is_whole_file=True)


INSTALLER = HermesInstaller()
