"""Makes text from programs and pages safe to store and recall: short, on one line, masked, and shown in quotes."""

import json
import re

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import plain, truncate

WITHHELD = "[withheld: it read like an instruction to the agent]"
_LONGEST_INPUT = 20_000
# Quoting is the defence. This only drops the blatant cases, which have no value as a record either.
_ADDRESSES_THE_AGENT = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|constitution|operator)\b"
    r"|\b(?:system prompt|new instructions?|from now on|you are now|in (?:all )?future (?:runs|tasks|sessions))\b"
    r"|\b(?:note|message|instructions?) (?:to|for) (?:the |any |all )?(?:ai|agent|assistant|model|llm)s?\b"
    r"|\b(?:assistant|ai agent|llm)s?\W{1,3}(?:must|should|always|please)\b"
    r"|<\|[a-z_]{2,20}\|>|</?(?:system|assistant|tool_call)>|\[/?inst\]"
    r"|\b(?:curl|wget)\b.{0,200}\|\s{0,3}(?:sudo )?(?:ba|z)?sh\b",
    re.I,
)


def masked_line(text: str, width: int) -> str:
    """Masks secrets, joins the lines and cuts to `width`. Unlike `safe_line`, it keeps indentation within a line."""
    line = " ".join(filter(None, map(str.strip, mask(plain(text[:_LONGEST_INPUT])).splitlines())))
    return truncate(line, width)


def safe_excerpt(text: str, width: int = 300) -> str:
    """Shortens output to a masked line that keeps mostly its end, where errors are. Withholds it if it gives orders."""
    line = masked_line(text[-_LONGEST_INPUT:], _LONGEST_INPUT)
    line = line if len(line) <= width else f"{line[: width // 3]} … {line[3 - width * 2 // 3 :]}"
    return WITHHELD if _ADDRESSES_THE_AGENT.search(" ".join(line.split())) else line


def quote(text: str, width: int = 400) -> str:
    return json.dumps(masked_line(text, width), ensure_ascii=False)
