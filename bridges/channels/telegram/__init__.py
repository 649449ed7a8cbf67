"""Sends and receives Telegram messages through python-telegram-bot."""
