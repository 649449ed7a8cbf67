"""Loads the configuration: config.json in the home, overridden by the host's plugin settings."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from leadline.auditor.records.settings import Settings
from leadline.bridges.base import json5_edit, secrets
from leadline.bridges.base.config_section import Section, Texts
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import decode, read_json, write_atomically
from leadline.bridges.base.key_matching import explain, fold_key, json_names, suggestion
from leadline.kernel.context.settings import ContextSettings
from leadline.kernel.experience.settings import ExperienceSettings
from leadline.kernel.state.settings import KernelSettings
from leadline.plugin.app.host import HostSettings

FORMAT_VERSION = 1
MAX_BYTES = 1024 * 1024


def _secret(text: str, info: ValidationInfo) -> str:
    if text.startswith("env:"):
        name = text.removeprefix("env:").strip()
        if not (text := (info.context.variables() if info.context else os.environ).get(name, "").strip()):
            raise ValueError(
                f"names the environment variable {name}, which is not set; set it, or write the value here"
            )
    secrets.remember(text)
    return text


def _address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]+\S*", text, re.I):
        raise ValueError("should be an address that starts with http:// or https://")
    return text


Secret = Annotated[str, AfterValidator(_secret)]
Address = Annotated[str, AfterValidator(_address)]
SecretAddress = Annotated[Secret, AfterValidator(_address)]


class TelegramSettings(Section):
    """A bot of Leadline's own."""

    bot_token: Secret | None = Field(None, repr=False)
    chat_id: str | None = None
    thread_id: int | None = None
    """A forum topic."""
    operator_ids: Texts = Field(default_factory=list)
    api_root: Address | None = None

    @field_validator("operator_ids")
    @classmethod
    def _check_ids(cls, ids: list[str]) -> list[str]:
        numbers = [re.sub(r"^(telegram|tg):", "", entry, flags=re.I) for entry in ids]
        if not all(number.isdigit() for number in numbers):
            raise ValueError("should be numeric user ids, since a @username can change hands")
        return numbers


class WebhookSettings(Section):
    url: SecretAddress | None = Field(None, repr=False)
    secret: Secret | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _needs_secret(self) -> Self:
        if self.url and not self.secret:
            raise ValueError('needs a "secret" beside its "url", to sign the calls with')
        return self


class Config(Settings):
    config_version: int = FORMAT_VERSION
    audit_interval_minutes: float = Field(30, gt=0, le=60 * 24 * 366)
    projects_dir: str | None = None
    """A Barnacle store to import."""
    report_channel: str | None = None
    report_target: str | None = None
    operators: Texts = Field(default_factory=list)
    telegram: TelegramSettings = Field(default_factory=TelegramSettings)
    webhook: WebhookSettings = Field(default_factory=WebhookSettings)
    context: ContextSettings = Field(default_factory=ContextSettings)
    experience: ExperienceSettings = Field(default_factory=ExperienceSettings)
    kernel: KernelSettings = Field(default_factory=KernelSettings)
    heartbeat_url: SecretAddress | None = Field(None, repr=False)
    operator_token: Secret | None = Field(None, repr=False)
    agent_token: Secret | None = Field(None, repr=False)

    @property
    def digest(self) -> str:
        """Returns a hash of the settings that `doctor` reports on and that hold no secret."""
        told = self.model_dump_json(include={"gate", "alerts", "operators", "report_channel", "report_target"})
        return hashlib.sha256(told.encode()).hexdigest()[:16]

    @field_validator("config_version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"is from a newer Leadline; this one reads up to {FORMAT_VERSION}, so upgrade it")
        return version

    @field_validator("report_channel")
    @classmethod
    def _lower_channel(cls, channel: str | None) -> str | None:
        return channel and channel.lower()

    @field_validator("operators")
    @classmethod
    def _check_operators(cls, operators: list[str]) -> list[str]:
        if not all(re.fullmatch(r"[\w-]+:\s*[^\s*]+", operator) for operator in operators):
            raise ValueError('should each be "channel:id", such as "telegram:123456789"')
        parts = (operator.split(":", 1) for operator in operators)
        return [f"{channel.lower()}:{user.strip()}" for channel, user in parts]


_SECTIONS: dict[str, type[Section]] = {
    field.alias or name: field.default_factory
    for name, field in Config.model_fields.items()
    if isinstance(field.default_factory, type) and issubclass(field.default_factory, Section)
}


def leadline_home(host: HostSettings) -> Path:
    named = os.environ.get("LEADLINE_HOME", "").strip() or host.recorded_home
    return Path(named).expanduser().absolute() if named else host.state_dir / "leadline"


def load_config(home: Path, host: HostSettings) -> Config:
    path = home / "config.json"
    own = _tidied(_read(path), Config, "", str(path))
    overrides = _tidied(host.plugin_settings, Config, "", "the gateway's plugins.entries.leadline.config")
    try:
        # With every section given, pydantic builds one validator, and not one more for each default.
        config = Config.model_validate({name: {} for name in _SECTIONS} | _laid_over(own, overrides), context=host)
    except ValidationError as error:
        overridden = error.errors()[0]["loc"][:1] and error.errors()[0]["loc"][0] in overrides
        source = "the gateway's plugins.entries.leadline.config" if overridden else path
        raise LeadlineError(f"In {source}: {explain(error)}") from None
    _fill_from_owner(config, host.owners)
    if config.telegram.bot_token and not config.telegram.chat_id:
        raise LeadlineError(
            f'In {path}: telegram.botToken needs telegram.chatId, the chat to alert, such as "123456789".'
        )
    if bool(config.report_channel) != bool(config.report_target) and not config.telegram.bot_token and host.workspaces:
        raise LeadlineError(f'In {path}: reportChannel and reportTarget go together, as "telegram" and "123456789".')
    return config


def store_gate_effect(home: Path, tool: str, effect: str | None) -> None:
    """Writes or removes one row of `gate.effects`, and leaves the rest of config.json as it was typed."""
    path = (home / "config.json").resolve()
    own = _read(path)
    gate = _as_spelled(own, "gate")
    effects = _as_spelled(own.get(gate) or {}, "effects")
    rows = (own.get(gate) or {}).get(effects) or {}
    keys = gate, effects, next((key for key in rows if key.strip() == tool), tool)
    text = decode(path.read_bytes()) if path.exists() else ""
    text = text if text.strip() else "{}\n"
    write_atomically(path, json5_edit.remove(text, keys) if effect is None else json5_edit.put(text, keys, effect))


def _as_spelled(given: dict[str, Any], name: str) -> str:
    return next((key for key in given if fold_key(key) == name), name)


def _read(path: Path) -> dict[str, Any]:
    is_blank = path.is_file() and path.stat().st_size < 64 and not decode(path.read_bytes()).strip()
    if is_blank or not os.path.lexists(path):
        return {}
    if not isinstance(settings := read_json(path, MAX_BYTES), dict):
        raise LeadlineError(f'{path} should hold one JSON object, such as {{"auditIntervalMinutes": 30}}.')
    return settings


def _tidied(given: dict[str, Any], model: type[Section], prefix: str, source: str) -> dict[str, Any]:
    """Corrects each key's spelling. Drops empty values, which mean the default, and remarks such as `$schema`."""
    names = {fold_key(name): name for name in json_names(model)}
    tidy = {}
    for key, value in given.items():
        if key.startswith(("$", "//", "_", "#")) or value in (None, ""):
            continue
        if fold_key(key) not in names:
            raise LeadlineError(f'In {source}: "{prefix}{key}" is not a setting; {_nearest(key, model)}')
        name = names[fold_key(key)]
        if (section := _SECTIONS.get(name)) and not prefix and isinstance(value, dict):
            value = _tidied(value, section, f"{name}.", source)
        tidy[name] = value
    return tidy


def _nearest(key: str, model: type[Section]) -> str:
    for name, section in _SECTIONS.items():
        for inner in json_names(section):
            if section is not model and fold_key(key) in (fold_key(inner), fold_key(f"{name}.{inner}")):
                return f'write it as "{name}": {{"{inner}": ...}}.'
    return suggestion(key, json_names(model))


def _laid_over(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)}
    return base | over | {key: _laid_over(base[key], over[key]) for key in both}


def _fill_from_owner(config: Config, owners: list[str]) -> None:
    config.operators = config.operators or owners
    people = [person.split(":", 1) for person in (*owners, *config.operators)]
    if not config.report_target:
        matching = (person for person in people if config.report_channel in (None, person[0]))
        config.report_channel, config.report_target = next(matching, (config.report_channel, None))
    elif not config.report_channel and people:
        config.report_channel = people[0][0]
    if config.telegram.bot_token and config.report_channel in ("telegram", None):
        config.telegram.chat_id = config.telegram.chat_id or config.report_target
