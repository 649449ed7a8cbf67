"""Edits openclaw.json and the files that it includes. Each change can be shown and reverted."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from leadline.bridges.base import json5_edit
from leadline.bridges.base.backups import replace_keeping_backup
from leadline.bridges.base.document import Document
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import parse_json
from leadline.bridges.base.json5_edit import Keys
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.secrets import mask
from leadline.plugin.hosts.openclaw.config_file import INCLUDE, dig
from leadline.plugin.hosts.openclaw.tool_rules import dotted


class Change(Document):
    action: Literal["set", "add", "remove"]
    """`add` puts an item in a list. `remove` takes out that item, or with no value the key itself."""
    keys: Keys
    value: Any = None
    before: Any = None
    existing: int = 0
    """How many of the keys were there before, so that undoing leaves no empty objects behind."""

    def __str__(self) -> str:
        key, value = dotted(self.keys), json.dumps(self.value, ensure_ascii=False)
        if self.action == "set":
            return mask(f"set {key} = {value}" + ("" if self.before is None else f" (was {json.dumps(self.before)})"))
        if self.action == "add":
            return f"add {value} to {key}"
        return f"remove {key}" if self.value is None else f"remove {value} from {key}"


@dataclass
class _File:
    path: Path
    original: str
    text: str
    data: Any


class ConfigEditor:
    """Collects changes in memory. Nothing is written until `save`."""

    def __init__(self, path: Path) -> None:
        self._root = path
        self._files: dict[Path, _File] = {}
        self.changes: list[Change] = []

    def set(self, keys: Keys, value: object) -> None:
        if (before := self.get(keys)) != value:
            existing = self._existing(keys)
            self.changes.append(Change(action="set", keys=keys, value=value, before=before, existing=existing))
            self._put(keys, value)

    def add(self, keys: Keys, item: str) -> None:
        items = self.get(keys)
        if item not in (items or ()):
            self.changes.append(Change(action="add", keys=keys, value=item, existing=self._existing(keys)))
            self._put(*((keys, [item]) if items is None else ((*keys, len(items)), item)))

    def remove(self, keys: Keys) -> None:
        if (before := self.get(keys)) is not None:
            self.changes.append(Change(action="remove", keys=keys, before=before))
            self._put(keys, None)

    def revert(self, change: Change) -> None:
        """Takes a change back, unless the operator has changed that value since."""
        keys, current = change.keys, self.get(change.keys)
        if change.action == "add" and isinstance(current, list) and change.value in current:
            self.changes.append(Change(action="remove", keys=keys, value=change.value))
            self._put((*keys, current.index(change.value)), None)
        elif change.action != "add" and current == change.value:
            self.remove(keys) if change.before is None else self.set(keys, change.before)
        for depth in range(len(keys), change.existing, -1):
            if change.action != "remove" and self.get(keys[:depth]) in ({}, []):
                self._put(keys[:depth], None)

    def halves_the_file(self) -> bool:
        """Tells whether the edits halve the file's size, which the gateway would take for damage."""
        root = self._open(self._root)
        return len(root.original) >= 512 and 2 * len(root.text) < len(root.original)

    def save(self, now: datetime) -> list[Path]:
        """Writes the files that changed, and returns their backups."""
        edited = [file for file in self._files.values() if file.text != file.original]
        for file in edited:
            if _read(file.path) != file.original:
                raise LeadlineError(f"{file.path} changed while setup was waiting. Nothing was written; run it again.")
        return [replace_keeping_backup(file.path, file.original, file.text, now) for file in edited]

    def get(self, keys: Keys) -> Any:
        file, inner = self._locate(keys)
        return dig(file.data, *inner)

    def _existing(self, keys: Keys) -> int:
        return next((depth for depth in range(len(keys)) if self.get(keys[: depth + 1]) is None), len(keys))

    def _put(self, keys: Keys, value: object) -> None:
        file, inner = self._locate(keys)
        text = json5_edit.remove(file.text, inner) if value is None else json5_edit.put(file.text, inner, value)
        file.text, file.data = text, parse_json(text, f"{file.path}, once edited,")

    def _locate(self, keys: Keys) -> tuple[_File, Keys]:
        """Returns the file that holds these keys, and the keys within it. It follows objects that only include."""
        path, depth = self._root, 0
        while depth <= len(keys):
            node = dig(self._open(path).data, *keys[:depth])
            if isinstance(node, dict) and list(node) == [INCLUDE] and isinstance(node[INCLUDE], str):
                path, keys, depth = path.parent / node[INCLUDE], keys[depth:], 0
            else:
                depth += 1
        return self._open(path), keys

    def _open(self, path: Path) -> _File:
        path = real(path)  # A link into someone's dotfiles stays a link.
        if path not in self._files:
            text = _read(path)
            self._files[path] = _File(path, text, text, parse_json(text, str(path)))
        return self._files[path]


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise LeadlineError(f"{path} is not UTF-8, which is all that the gateway reads.") from None
