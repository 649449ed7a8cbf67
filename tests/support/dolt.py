"""MariaDB standing in for the Dolt server that bd 0.62 needs. Dolt's history and sync are not exercised."""

import contextlib
import getpass
import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from tests.support.peers import absent, program

_QUERY_OR_PREPARE = (b"\x03", b"\x16")
_DOLT_TABLES = (
    "dolt_ignore (pattern varchar(255) primary key, ignored bool)",
    "dolt_status (table_name varchar(255), staged bool, status varchar(32))",
    "dolt_remotes (name varchar(255), url text)",
)
_SMALL_AND_QUICK = (
    "--innodb-buffer-pool-size=32M", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0",
    "--innodb-file-per-table=0", "--debug-no-sync",
)  # fmt: skip


def _without_versioning(packet):
    """Dolt's staging and commit procedures become an expression that accepts the same arguments."""
    if packet[:1] in _QUERY_OR_PREPARE and packet[1:].startswith((b"CALL DOLT_ADD(", b"CALL DOLT_COMMIT(")):
        return packet[:1] + b"DO COALESCE" + packet[packet.index(b"(") :]
    return packet


class _Relay(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as database:
            database.connect(self.server.database_socket)
            threading.Thread(target=self._pass_answers, args=(database,), daemon=True).start()
            while len(header := self.rfile.read(4)) == 4:
                packet = _without_versioning(self.rfile.read(int.from_bytes(header[:3], "little")))
                database.sendall(len(packet).to_bytes(3, "little") + header[3:] + packet)
            database.shutdown(socket.SHUT_RDWR)

    def _pass_answers(self, database):
        with contextlib.suppress(OSError):
            while chunk := database.recv(65536):
                self.request.sendall(chunk)


class DoltStandIn:
    def __init__(self):
        search = f"{os.environ['PATH']}:/usr/sbin"
        daemon = shutil.which("mariadbd", path=search) or absent("mariadbd is not on PATH")
        installer, self._client = program("mariadb-install-db"), program("mariadb")
        self.folder = Path(tempfile.mkdtemp(prefix="leadline-db-"))
        self._socket = str(self.folder / "socket")
        options = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}", *_SMALL_AND_QUICK]
        options.append(f"--user={getpass.getuser()}")
        install = [installer, *options, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, check=True, capture_output=True)
        serve = [daemon, *options, "--skip-networking", f"--socket={self._socket}", "--character-set-server=utf8mb4"]
        log = self.folder / "log"
        with log.open("w") as stream:
            self._daemon = subprocess.Popen(serve, stdout=stream, stderr=stream)
        deadline = time.monotonic() + 60
        while "ready for connections" not in log.read_text():
            if self._daemon.poll() is not None or time.monotonic() > deadline:
                self._daemon.kill()
                raise RuntimeError(log.read_text())
            time.sleep(0.05)
        self._relay = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay)
        self._relay.daemon_threads, self._relay.database_socket = True, self._socket
        self.port = self._relay.server_address[1]
        threading.Thread(target=self._relay.serve_forever, args=(0.05,), daemon=True).start()

    def create_database(self, name):
        statements = [f"create database {name}", *(f"create table {name}.{table}" for table in _DOLT_TABLES)]
        client = [self._client, "--no-defaults", f"--socket={self._socket}", "--user=root"]
        subprocess.run(client, input=";".join(statements), text=True, check=True)

    def stop(self):
        self._relay.shutdown()
        self._relay.server_close()
        self._daemon.kill()
        self._daemon.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
