"""Cuts text to Telegram's limits, which count UTF-16 units."""

MESSAGE_LIMIT = 4096


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _characters_that_fit(text: str, limit: int) -> int:
    used = 0
    for index, character in enumerate(text):
        used += 2 if character > "\uffff" else 1
        if used > limit:
            return index
    return len(text)


def shorten(text: str, limit: int) -> str:
    return text if utf16_length(text) <= limit else text[: _characters_that_fit(text, limit - 1)].rstrip() + "…"


def split_text(text: str, limit: int = MESSAGE_LIMIT) -> list[str]:
    """Splits text into parts that fit, at a line end where there is one, or else at a space. No part is blank."""
    if limit < 2:
        raise ValueError("limit must leave room for one character, which can take 2 units")
    parts, start = [], 0
    while start < len(text):
        end = following = start + _characters_that_fit(text[start : start + limit], limit)
        if end < len(text):
            cut = text.rfind("\n", start, end + 1)
            if cut < 0:
                cut = text.rfind(" ", (start + end + 1) // 2, end + 1)
            if cut >= 0:
                end, following = cut, cut + 1
        parts.append(text[start:end].strip("\n"))
        start = following
    return [part for part in parts if part.strip()]
