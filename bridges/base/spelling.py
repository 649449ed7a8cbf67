"""Removes the differences of case and accent between two spellings of a word."""

import re
import unicodedata


def fold_spelling(text: str) -> str:
    """Lowers the case and drops accents from Latin letters, since people and tools spell names both ways."""
    if text.isascii():
        return text.lower()
    bare = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).replace("ё", "е")
