"""Knows the addresses at which a mere GET does something, as small devices, bots and webhooks allow."""

import re

_ACTS = re.compile(r"(?i)[?&](?:turn|cmnd|cmd|command|set)=|/(?:sendmessage|trigger|toggle)\b")


def acts_on_get(address: str) -> bool:
    return bool(_ACTS.search(address))
