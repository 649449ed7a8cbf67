"""Reads what a reply promises, and whether a message only stalls. The words are in `languages/`."""

from leadline.auditor.claims.readers.promises.reader import PromiseKind, ReadPromise, read_promises
from leadline.auditor.claims.readers.promises.stalling import is_stalling, news_in

__all__ = ["PromiseKind", "ReadPromise", "is_stalling", "news_in", "read_promises"]
