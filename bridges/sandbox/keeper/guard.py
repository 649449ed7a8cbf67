"""Closes with seccomp what Landlock leaves open: modes, owners, times, Unix sockets, and the network.

Calls that name a file are passed to the keeper, which lets through those inside a writable folder.
"""

import _socket
import contextlib
import ctypes
import errno
import os
import struct
from typing import Any

from .linux import call  # noqa: TID251

# For each call: which argument is a descriptor, which is a path, and whether a final link is followed.
# A pair for the last says that this argument's AT_SYMLINK_NOFOLLOW bit decides.
_Shape = tuple[int | None, int | None, bool | tuple[int]]
_PATH: _Shape = (None, 0, True)
_LINK: _Shape = (None, 0, False)
_OPEN: _Shape = (0, None, True)
_AT: _Shape = (0, 1, True)
_NEWER: dict[int, _Shape] = {452: (0, 1, (3,)), 463: (0, 1, (2,)), 466: (0, 1, (2,)), 469: (0, 1, (4,))}
_MACHINES: dict[str, dict[str, Any]] = {
    "x86_64": {
        "audit": 0xC000003E, "seccomp": 317, "socket": 41, "connect": 42,
        "changes": {
            76: _PATH, 90: _PATH, 91: _OPEN, 92: _PATH, 93: _OPEN, 94: _LINK, 132: _PATH, 188: _PATH, 189: _LINK,
            190: _OPEN, 197: _PATH, 198: _LINK, 199: _OPEN, 235: _PATH, 260: (0, 1, (4,)), 261: _AT, 268: _AT,
            280: (0, 1, (3,)), **_NEWER,
        },
    },
    "aarch64": {
        "audit": 0xC00000B7, "seccomp": 277, "socket": 198, "connect": 203,
        "changes": {
            5: _PATH, 6: _LINK, 7: _OPEN, 14: _PATH, 15: _LINK, 16: _OPEN, 45: _PATH, 52: _OPEN, 53: _AT,
            54: (0, 1, (4,)), 55: _OPEN, 88: (0, 1, (3,)), **_NEWER,
        },
    },
}  # fmt: skip
_IO_URING_SETUP, _X32_CALLS = 425, 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _ASK, _REFUSE = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_FILTER, _NEW_LISTENER, _CONTINUE = 1, 8, 1
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_AT_CWD, _AT_NOFOLLOW = -100, 0x100


class Guard:
    def __init__(self, confinement: dict[str, Any]) -> None:
        if (machine := os.uname().machine) not in _MACHINES:
            raise OSError(f"no system call table for {machine}")
        self._machine = _MACHINES[machine]
        self._confinement = confinement
        self._keeper_end, self._command_end = _socket.socketpair()
        self._listener = -1

    def install(self) -> None:
        """Installs the filter. Call it in the command's process."""
        steps = self._filter()
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        listener = call("syscall", self._machine["seccomp"], _SET_FILTER, _NEW_LISTENER, program)
        self._command_end.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
        os.close(listener)

    def _filter(self) -> list[tuple[int, int, int, int]]:
        def when(value: int, result: int) -> list[tuple[int, int, int, int]]:
            return [(_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, result)]

        unknown = (_RETURN, 0, 0, _REFUSE | errno.ENOSYS)
        steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, self._machine["audit"]), unknown]
        steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), unknown]
        steps += when(_IO_URING_SETUP, _REFUSE | errno.ENOSYS)  # It would make calls that no filter sees.
        for number in (*self._machine["changes"], self._machine["connect"]):
            steps += when(number, _ASK)
        if not self._confinement["network"]:
            steps += [(_IF_EQUAL, 0, 4, self._machine["socket"]), (_LOAD, 0, 0, 16)]
            steps += [(_IF_EQUAL, 2, 0, _socket.AF_UNIX), (_IF_EQUAL, 1, 0, _socket.AF_NETLINK)]
            steps += [(_RETURN, 0, 0, _REFUSE | errno.ENETUNREACH)]
        return [*steps, (_RETURN, 0, 0, _ALLOW)]

    def listen(self) -> list[int]:
        """Returns the descriptor that the keeper must watch, or none if the command's process failed."""
        self._command_end.close()
        for _, _, data in self._keeper_end.recvmsg(1, _socket.CMSG_SPACE(4))[1]:
            self._listener = struct.unpack("i", data)[0]
            return [self._listener]
        return []

    def answer(self) -> None:
        request = ctypes.create_string_buffer(80)
        # Either call fails if the asking process has died meanwhile.
        with contextlib.suppress(OSError):
            call("ioctl", self._listener, _RECEIVE, request)
            ticket, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request.raw)
            try:
                refusal = self._error_for(pid, number, arguments)
            except (OSError, ValueError, OverflowError):
                refusal = errno.EACCES
            call("ioctl", self._listener, _SEND, struct.pack("QqiI", ticket, 0, -refusal, 0 if refusal else _CONTINUE))

    def _error_for(self, pid: int, number: int, arguments: list[int]) -> int:
        """Returns the error number with which to refuse a system call, or 0 to allow it."""
        if number == self._machine["connect"]:
            address = _memory(pid, arguments[1], min(arguments[2] & 0xFFFFFFFF, 110))
            name = address[2:].partition(b"\0")[0]
            if int.from_bytes(address[:2], "little") != _socket.AF_UNIX or not name:
                return 0
            path = _resolve(pid, _AT_CWD, name, follow=True)
            service = any(path.startswith(f"{folder}/") for folder in self._confinement["sockets"])
            return 0 if service or self._is_writable(path) else errno.EACCES
        at, named, follow = self._machine["changes"][number]
        folder = _AT_CWD if at is None else ctypes.c_int(arguments[at]).value
        has_name = named is not None and arguments[named]
        name = _memory(pid, arguments[named], 4096).partition(b"\0")[0] if has_name else b""
        if isinstance(follow, tuple):
            follow = not arguments[follow[0]] & _AT_NOFOLLOW
        path = _resolve(pid, folder, name, follow)
        # Devices are writable, but their modes are the machine's.
        is_device = path.startswith("/dev/") and not path.startswith(("/dev/shm/", "/dev/pts/"))
        is_nameless = path.startswith(("/memfd:", f"/proc/{pid}/fd/"))
        return 0 if is_nameless or (self._is_writable(path) and not is_device) else errno.EROFS

    def _is_writable(self, path: str) -> bool:
        layers = self._confinement["layers"]
        while path and path not in layers:
            path = path.rpartition("/")[0]
        return bool(layers.get(path) == "write")


def _memory(pid: int, address: int, size: int) -> bytes:
    handle = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(handle, size, address)
    finally:
        os.close(handle)


def _resolve(pid: int, folder: int, name: bytes, follow: bool) -> str:
    """Returns the real path that a process means by `name`."""
    path = os.fsdecode(name)
    for own, theirs in (("/proc/self/", ""), ("/proc/thread-self/", ""), ("/dev/fd/", "fd/")):
        if path.startswith(own):
            path = f"/proc/{pid}/{theirs}{path.removeprefix(own)}"
    if not path.startswith("/"):
        path = f"/proc/{pid}/{'cwd' if folder == _AT_CWD else f'fd/{folder}'}/{path}"
    parent, _, last = path.rpartition("/")
    if follow or last in ("", ".", ".."):
        return os.path.realpath(path)
    return f"{os.path.realpath(parent or '/').rstrip('/')}/{last}"
