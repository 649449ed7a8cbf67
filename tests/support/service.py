"""`leadline serve` as a real process."""

import contextlib
import json
import os
import subprocess
import sys

import httpx

from leadline.plugin.web.address import Address
from tests.support.gateway import eventually

SERVE = [sys.executable, "-m", "leadline.plugin.cli", "serve"]


class Service(contextlib.ExitStack):
    """Its home and the state folder that it looks for a gateway in are both under `folder`."""

    def __init__(self, folder, **config):
        super().__init__()
        self.folder, self.home = folder, folder / "leadline"
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.json").write_text(json.dumps(config))
        self.prefix = []
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "OPENCLAW_STATE_DIR": str(folder)}

    def start(self, *options, port=0):
        log = self.enter_context((self.folder / "service.log").open("a"))
        argv = [*self.prefix, *SERVE, "--port", str(port), *options]
        self.process = subprocess.Popen(argv, env=self.env, stdin=subprocess.PIPE, stdout=log, stderr=log)
        self.enter_context(self.process)
        self.callback(self.process.kill)
        self.address = eventually(self._address, timeout=60)
        self.tokens = {role: (self.home / f"{role}.token").read_text().strip() for role in ("agent", "operator")}
        return self

    def _address(self):
        assert self.process.poll() is None, self.log()
        address = Address.read(self.home)
        return address if address and address.pid == self.process.pid else None

    def log(self):
        return (self.folder / "service.log").read_text()

    def client(self, role=None):
        headers = {"authorization": f"Bearer {self.tokens[role]}"} if role else {}
        return self.enter_context(httpx.Client(base_url=self.address.url, headers=headers, trust_env=False, timeout=30))
