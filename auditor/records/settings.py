"""The auditor's part of the configuration."""

import re
from datetime import time, tzinfo
from difflib import get_close_matches
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator

from leadline.auditor.records.check_settings import CommandSettings, UrlSettings
from leadline.auditor.records.effect import read_effect
from leadline.auditor.records.finding import DEFAULT_SEVERITIES
from leadline.bridges.base.config_section import Section, Texts

_YEAR_IN_HOURS = 24 * 366


class AuditSettings(Section):
    stale_hours: float = Field(48, gt=0, le=10 * _YEAR_IN_HOURS)
    no_progress_hours: float = Field(72, gt=0, le=10 * _YEAR_IN_HOURS)
    unverified_checks: int = Field(2, ge=1, le=100)
    """Checks in a row that could not tell, before that becomes a finding."""
    standing_failures: int = Field(2, ge=1, le=100)
    recovery_audits: int = Field(2, ge=1, le=100)
    """Clean audits in a row that end an incident about something that can flap."""
    churn_updates: int = Field(5, ge=2)
    churn_repeats: int = Field(2, ge=1)
    old_evidence_days: float = Field(7, gt=0, le=3660)
    regression_days: float = Field(7, ge=0, le=3660)
    archive_after_days: float = Field(14, gt=0, le=3660)
    abandon_after_days: float = Field(365, gt=0, le=36600)
    """Active work with no update for this long is abandoned and archived."""
    keep_history_days: float = Field(730, ge=30, le=36600)
    keep_reports_days: int = Field(30, ge=0, le=3660)
    record_wait_seconds: float = Field(15, ge=0, le=3600)
    """How long recording waits for a check before it answers "pending"."""
    severities: dict[str, Literal["hint", "warning", "critical", "off"]] = Field(default_factory=dict)

    @field_validator("severities", mode="before")
    @classmethod
    def _read_codes(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        severities = {str(code).strip().upper(): str(level).strip().lower() for code, level in given.items()}
        for code in severities.keys() - DEFAULT_SEVERITIES.keys():
            close = get_close_matches(code, DEFAULT_SEVERITIES, 1) or DEFAULT_SEVERITIES
            raise ValueError(f"has no finding called {code}; use {', '.join(close)}")
        return severities


def read_time(text: str) -> time:
    match = re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?", text.strip().lower())
    if match and int(match[1]) <= (12 if match[3] else 24) and int(match[2] or 0) < 60:
        hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[1]) % 24
        return time(hour, int(match[2] or 0))
    raise ValueError('should be a time of day, such as "09:00"')


def read_span(text: str) -> tuple[time, time]:
    try:
        start, end = map(read_time, re.split(r"[-–—]| to ", text))
    except ValueError:
        raise ValueError('should be two times of day, such as "22:00-07:00"') from None
    return start, end


@cache
def _zone(name: str | None) -> tzinfo:
    if name:
        return ZoneInfo(name)
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (ZoneInfoNotFoundError, ValueError):
        return ZoneInfo("UTC")


class AlertSettings(Section):
    time_zone: str | None = None
    """The operator's, for quiet hours, the digest and deadlines that name only a day. By default, this machine's."""
    quiet_hours: str | None = None
    digest_at: str | None = "09:00"
    first_reminder_hours: float = Field(4, gt=0, le=_YEAR_IN_HOURS)
    snooze_hours: float = Field(8, gt=0, le=_YEAR_IN_HOURS)
    operators_only: bool = False
    """Only operators are in the group that gets the alerts, so words from any conversation may be shown there."""

    @field_validator("time_zone")
    @classmethod
    def _check_zone(cls, name: str | None) -> str | None:
        try:
            return name and str(_zone(name))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError('should be an IANA time zone, such as "Europe/Berlin"') from None

    @field_validator("quiet_hours")
    @classmethod
    def _check_span(cls, text: str | None) -> str | None:
        return text if text and text.lower() != "off" and read_span(text) else None

    @field_validator("digest_at")
    @classmethod
    def _check_time(cls, text: str | None) -> str | None:
        return f"{read_time(text):%H:%M}" if text and text.lower() != "off" else None

    @property
    def zone(self) -> tzinfo:
        return _zone(self.time_zone)


class BeadsSettings(Section):
    dirs: Texts = Field(default_factory=list)
    """Folders that hold a `.beads`. By default, the agents' workspaces."""
    reopen: bool = True


class GateSettings(Section):
    mode: Literal["off", "observe", "correct", "hold"] = "correct"
    effects: dict[str, str] = Field(default_factory=dict, max_length=1000)
    """What the operator's own tools and scripts do, such as {"skills/mail/send.py": "send mail"}."""
    receipts: bool = False
    """Put a line under each reply whose turn did something, which says what."""
    keep_words_days: float = Field(30, ge=0, le=3660)
    """How long the portal can show each turn's request, and the answers that made no claim."""
    second_reader: bool = False
    """Ask the gateway's cheap model about a reply that is in doubt."""
    second_reader_seconds: float = Field(4, gt=0, le=6)

    @field_validator("effects", mode="before")
    @classmethod
    def _read_effects(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        rows = {
            str(key).strip(): " ".join(map(str, effect)) if isinstance(effect, list) else str(effect)
            for key, effect in given.items()
        }
        for key, effect in rows.items():
            if not key:
                raise ValueError("has a row that names no tool or script")
            if not ((read := read_effect(effect)).does or read.may or read.traits):
                raise ValueError(f'names no act for "{key[:80]}"; write one such as "send mail", or "nothing"')
        return rows

    @field_validator("mode", mode="before")
    @classmethod
    def _read_mode(cls, value: object) -> object:
        return "off" if value is False else str(value).strip().lower()


class Settings(Section):
    strict_hypotheses: bool = False
    """Refuse a hypothesis that lacks a test, a falsifier or a deadline."""
    audit: AuditSettings = Field(default_factory=AuditSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    commands: CommandSettings = Field(default_factory=CommandSettings)
    urls: UrlSettings = Field(default_factory=UrlSettings)
    beads: BeadsSettings = Field(default_factory=BeadsSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
