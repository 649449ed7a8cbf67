"""Telegram's rules for `parse_mode=HTML`."""

import re

TAGS = {
    "b": "bold", "strong": "bold", "i": "italic", "em": "italic", "u": "underline", "ins": "underline",
    "s": "strikethrough", "strike": "strikethrough", "del": "strikethrough", "span": "spoiler",
    "tg-spoiler": "spoiler", "a": "text_link", "tg-emoji": "custom_emoji", "code": "code", "pre": "pre",
    "blockquote": "blockquote",
}  # fmt: skip
_NAMED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"'}
_REFERENCE = re.compile(r"&(?:(lt|gt|amp|quot)(?![A-Za-z])|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));?")
_TAG = re.compile(r"""<(/?)([^\s>]*)((?:\s+[\w-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[\w.-]+))?)*)\s*>""")


def units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _character(found):
    if found[1]:
        return _NAMED[found[1]]
    code = int(found[2]) if found[2] else int(found[3], 16)
    return chr(code) if 0 < code < 0x10FFFF else found[0]


def parse_html(markup):
    """The plain text and its entities. Raises ValueError where Telegram answers 400."""
    text, entities, opened, position = "", [], [], 0
    while (start := markup.find("<", position)) >= 0:
        text += _REFERENCE.sub(_character, markup[position:start])
        if not (tag := _TAG.match(markup, start)):
            raise ValueError(f"Unclosed start tag at byte offset {start}")
        name, position = tag[2].lower(), tag.end()
        if not tag[1]:
            if name not in TAGS or (name == "span" and "tg-spoiler" not in tag[3]):
                raise ValueError(f'Unsupported start tag "{name}" at byte offset {start}')
            link = re.search(r"""href\s*=\s*["']([^"']*)""", tag[3])
            opened.append((name, units(text), {"url": link[1] if link else ""} if name == "a" else {}))
        elif not opened or name not in ("", opened[-1][0]):
            raise ValueError(f"Unmatched end tag at byte offset {start}")
        else:
            name, offset, extra = opened.pop()
            if length := units(text) - offset:
                entities.append({"type": TAGS[name], "offset": offset, "length": length, **extra})
    if opened:
        raise ValueError(f'Can\'t find end tag corresponding to start tag "{opened[-1][0]}"')
    return text + _REFERENCE.sub(_character, markup[position:]), entities
