"""Finds the privacy circle that a chat belongs to, from who the operators are."""

from leadline.auditor.records import circles
from leadline.plugin.app.config import Config


def operators(config: Config) -> set[str]:
    named = {*config.operators, *(f"telegram:{user}" for user in config.telegram.operator_ids)}
    chat = config.telegram.chat_id or ""
    # A private chat has its user's id, so with nobody named, whoever gets the alerts may answer them.
    return named or ({f"telegram:{chat}"} if chat.isdigit() else set())


def chat_key(channel: str, to: str) -> str:
    """Returns a key that is the same for every spelling of an address, and for all threads of one chat."""
    channel, bare = channel.lower(), to.lower().partition(":topic:")[0].partition(":thread:")[0]
    for prefix in (channel, "group", "channel", "user", "direct"):
        bare = bare.removeprefix(f"{prefix}:")
    return f"{channel}:{bare}"


def circle_of(config: Config, channel: str, to: str, *, alone_with: str = "") -> str:
    """Returns a chat's circle. `alone_with` is the other person in a direct chat whose id is not their own."""
    key, known = chat_key(channel, to), {person.lower() for person in operators(config)}
    if key in known or (alone_with and chat_key(channel, alone_with) in known):
        return circles.OPERATORS
    is_a_person = not known and not key.partition(":")[2].startswith("-") and not key.endswith("@g.us")
    is_trusted = key == _alert_chat(config) and (config.alerts.operators_only or is_a_person)
    return circles.OPERATORS if is_trusted else key


def alert_sight(config: Config) -> circles.Sight:
    """Returns the circles that an alert may quote."""
    channel, _, to = _alert_chat(config).partition(":")
    return circles.for_people(circle_of(config, channel, to)) if to else None


def _alert_chat(config: Config) -> str:
    if config.telegram.bot_token:
        return chat_key("telegram", config.telegram.chat_id or "")
    return chat_key(config.report_channel or "", config.report_target or "")
