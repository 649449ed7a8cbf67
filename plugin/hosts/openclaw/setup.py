"""Installs Leadline into the gateway, and takes it out again."""

import os
import sys
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import ValidationError

from leadline.bridges.base.document import Document, Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json, write_json
from leadline.plugin.hosts.openclaw import shim_files
from leadline.plugin.hosts.openclaw.config_editor import Change, ConfigEditor
from leadline.plugin.hosts.openclaw.config_file import config_path
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig, state_dir
from leadline.plugin.hosts.openclaw.tool_rules import dotted
from leadline.plugin.hosts.openclaw.visibility import (
    ENTRY,
    barnacle_is_enabled,
    lists_denying_leadline,
    lists_without_leadline,
)

SETTINGS = (*ENTRY, "config")
_BARNACLE = ("plugins", "entries", "barnacle")
_BARNACLE_SETTINGS = ("projectsDir", "auditIntervalMinutes", "reportChannel", "reportTarget")
_Stored = TypeVar("_Stored", bound=Document)


class _Record(Document):
    """Every change that setup has made, oldest first. Undoing these keeps later edits; a backup would lose them."""

    version: Literal[1] = 1
    changes: list[Change]


class _SetAside(Document):
    version: Literal[1] = 1
    settings: Json


@dataclass
class SetupPlan:
    editor: ConfigEditor
    shim: Literal["install", "upgrade", "remove"] | None
    undoing: bool = False
    notes: list[str] = field(default_factory=list)
    set_aside: Json = field(default_factory=dict)
    """The operator's own settings. Undoing takes them out of the gateway's config, and setup puts them back."""

    @property
    def steps(self) -> list[str]:
        shim = [f"{self.shim} the shim in {shim_files.installed_folder()}"] if self.shim else []
        return shim + [str(change) for change in self.editor.changes]

    def apply(self, now: datetime) -> list[Path]:
        """Applies the plan and returns the backups. The gateway reloads at once, so no config names a missing shim."""
        try:
            if self.undoing:
                if self.set_aside:
                    write_json(_set_aside_path(), _SetAside(settings=self.set_aside).to_json())
                backups = self.editor.save(now)
                shim_files.uninstall()
                _record_path().unlink(missing_ok=True)
                return backups
            if self.shim:
                shim_files.install()
            theirs = {(*SETTINGS, key) for key in self.set_aside}
            own = [change for change in self.editor.changes if change.keys not in theirs]
            write_json(_record_path(), _Record(changes=_recorded() + own).to_json())
            backups = self.editor.save(now)
            _set_aside_path().unlink(missing_ok=True)
            return backups
        except OSError as error:
            raise LeadlineError(f"Cannot write {error.filename}: {error.strerror}. Run setup as its owner.") from None


def plan_setup(gateway: GatewayConfig, home: Path, *, attach: str | None = None) -> SetupPlan:
    editor = _editor()
    editor.set((*ENTRY, "enabled"), True)
    editor.set((*ENTRY, "hooks", "allowConversationAccess"), True)
    kept = _read(_SetAside, _set_aside_path()) or _SetAside(settings={})
    restored = {key: value for key, value in kept.settings.items() if key not in gateway.section(*SETTINGS)}
    for key, value in restored.items():
        editor.set((*SETTINGS, key), value)
    if attach:
        _attach(editor, gateway, attach)
    elif "url" not in gateway.service_settings:
        # A service manager starts the gateway without the operator's shell, so these must be recorded.
        for key, value in (("python", sys.executable), ("path", _search_path()), ("home", str(home))):
            editor.set((*SETTINGS, "service", key), value)
    for keys in lists_without_leadline(gateway):
        editor.add(keys, "leadline")
    stale = shim_files.differing() or shim_files.refused()
    plan = SetupPlan(editor, ("upgrade" if shim_files.installed_folder().exists() else "install") if stale else None)
    plan.set_aside = restored
    if barnacle_is_enabled(gateway):
        _replace_barnacle(plan, gateway)
    for keys in lists_denying_leadline(gateway):
        plan.notes.append(f"{dotted(keys)} shuts Leadline out; setup leaves that to you.")
    return plan


def choose_commands(plan: SetupPlan, choice: Json) -> None:
    for key, value in choice.items():
        plan.editor.set((*SETTINGS, "commands", key), value)


def plan_undo() -> SetupPlan:
    editor = _editor()
    for change in reversed(_recorded()):
        editor.revert(change)
    shim: Literal["remove"] | None = "remove" if shim_files.installed_folder().exists() else None
    notes = ["The ledger and the reports are kept."]
    # The gateway warns at every start of an entry for a plugin that is gone.
    set_aside = editor.get(SETTINGS) or {}
    if editor.get(ENTRY) is not None:
        editor.remove(ENTRY)
    if set_aside:
        notes.append(f"Your settings for Leadline move to {_set_aside_path()}. The next setup puts them back.")
    if editor.halves_the_file():
        notes.append(
            "The config shrinks by over half, so the gateway may restore its own backup. Look after restarting."
        )
    return SetupPlan(editor, shim, undoing=True, notes=notes, set_aside=set_aside)


def _editor() -> ConfigEditor:
    if not config_path().exists():
        advice = "Run `openclaw onboard` first, or set OPENCLAW_STATE_DIR to the gateway's state folder."
        raise LeadlineError(f"There is no gateway config at {config_path()}. {advice}")
    return ConfigEditor(config_path())


def _attach(editor: ConfigEditor, gateway: GatewayConfig, url: str) -> None:
    try:
        parts = urlsplit(url)
        is_local = parts.hostname in ("127.0.0.1", "localhost")
        valid = parts.scheme == "http" and is_local and parts.port and not parts.username
    except ValueError:
        valid = False
    if not valid:
        raise LeadlineError("--attach takes the service's address on this machine, such as http://127.0.0.1:18790.")
    editor.set((*SETTINGS, "service", "url"), f"http://{parts.netloc}")
    for key, variable in (("agentToken", "LEADLINE_AGENT_TOKEN"), ("operatorToken", "LEADLINE_OPERATOR_TOKEN")):
        if key not in gateway.section(*SETTINGS):
            editor.set((*SETTINGS, key), f"env:{variable}")


def _replace_barnacle(plan: SetupPlan, gateway: GatewayConfig) -> None:
    plan.editor.set((*_BARNACLE, "enabled"), False)
    theirs = {"projectsDir": "~/.openclaw/planner/projects"} | gateway.section(*_BARNACLE, "config")
    for key in _BARNACLE_SETTINGS:
        if theirs.get(key) and key not in gateway.section(*SETTINGS):
            plan.editor.set((*SETTINGS, key), theirs[key])
    plan.notes.append("Barnacle also answers /planner, so it is switched off. Its projects are imported, not changed.")


def _search_path() -> str:
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return os.pathsep.join(dict.fromkeys(folder for folder in folders if Path(folder).is_absolute()))


def _record_path() -> Path:
    return state_dir() / "leadline-setup.json"


def _set_aside_path() -> Path:
    return state_dir() / "leadline-settings.json"


def _recorded() -> list[Change]:
    return record.changes if (record := _read(_Record, _record_path())) else []


def _read(kind: type[_Stored], path: Path) -> _Stored | None:
    try:
        return kind.model_validate(read_json(path)) if path.exists() else None
    except ValidationError:
        raise LeadlineError(f"{path} is damaged or from a newer Leadline. Delete it to go on.") from None
