"""Sends messages to a person or a monitor: Telegram, a webhook and a heartbeat."""
