"""Gives messages to Hermes's real gateway as its Telegram adapter would, and prints the answers as JSON.

Hermes's own interpreter runs this.
"""

import asyncio
import json
import os
import sys


async def main(messages):
    os.environ["TELEGRAM_ALLOWED_USERS"] = ",".join({sender for _, sender, _ in messages})
    from gateway.config import GatewayConfig, Platform
    from gateway.platforms.base import MessageEvent
    from gateway.run import GatewayRunner
    from gateway.session import SessionSource
    from hermes_cli.plugins import discover_plugins

    discover_plugins()
    gateway, answers = GatewayRunner(GatewayConfig()), []
    for chat, sender, text in messages:
        kind = "dm" if chat == sender else "group"
        source = SessionSource(Platform.TELEGRAM, chat, chat_name=f"Room {chat}", chat_type=kind, user_id=sender)
        answers.append(await asyncio.create_task(gateway._handle_message(MessageEvent(text=text, source=source))))
    print(json.dumps(answers), flush=True)
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
