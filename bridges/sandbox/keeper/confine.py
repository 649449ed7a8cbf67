"""Puts the calling process under Landlock, for good. The numbers are those of <linux/landlock.h>."""

import contextlib
import os
import stat
import struct

from .linux import call  # noqa: TID251

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE = 1, 2, 4, 8, 1 << 6, 1 << 11, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS = {"list": _READ_DIR, "read": _EXECUTE | _READ_FILE | _READ_DIR, "write": ~(_MAKE_CHAR | _MAKE_BLOCK)}
_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 3
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1


def confine(grants: list[tuple[str, str]]) -> None:
    version = call("syscall", _CREATE_RULESET, None, 0, 1)
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    attributes = struct.pack("QQQ", handled, 0, _SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, access in grants:
        # What cannot be granted stays forbidden.
        with contextlib.suppress(OSError):
            _grant(ruleset, path, _RIGHTS[access] & handled)
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    _drop_capabilities()


def _grant(ruleset: int, path: str, rights: int) -> None:
    handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        mode = os.fstat(handle).st_mode
        if not stat.S_ISLNK(mode):
            rule = struct.pack("=Qi", rights if stat.S_ISDIR(mode) else rights & _FILE_RIGHTS, handle)
            call("syscall", _ADD_RULE, ruleset, 1, rule, 0)
    finally:
        os.close(handle)


def _drop_capabilities() -> None:
    """Leaves root one privilege: to read other users' projects, as far as Landlock allows."""
    header = struct.pack("Ii", _CAPABILITY_VERSION, 0)
    try:
        call("capset", header, struct.pack("6I", _CAP_DAC_OVERRIDE, _CAP_DAC_OVERRIDE, 0, 0, 0, 0))
    except PermissionError:
        call("capset", header, bytes(24))
