"""The ways of reaching a person or a monitor: Telegram, a webhook and a heartbeat."""
