"""Uses Leadline as a script would, and notes every JSON key and exit code that it meets.

It names no module but the command line's entry point, so it runs against any release. To record one, install that
release in an environment of its own and run there:

    python -m tests.released.surface > tests/released/COMMIT.json
"""

import contextlib
import io
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from leadline.plugin.cli import run
from tests.support.model import ScriptedModel, call
from tests.support.repos import Repo

SESSION = Path(__file__).with_name("session.txt")
# Their keys are data, such as the names of files or of statuses that happened to occur.
_NOT_KEYS = re.compile(r"\.(?:arguments|meta)\.")


def leadline(*words):
    """Returns the exit code and the JSON of a command."""
    printed, given = io.TextIOWrapper(io.BytesIO()), sys.stdin
    sys.stdin = io.TextIOWrapper(io.BytesIO())
    try:
        with contextlib.redirect_stdout(printed):
            code = run([*words, "--json"])
    finally:
        sys.stdin = given
    return code, json.loads(printed.buffer.getvalue())


def keys_of(document, path=""):
    if isinstance(document, list):
        return {key for item in document for key in keys_of(item, f"{path}[]")}
    if not isinstance(document, dict):
        return set()
    found = {inner for key, value in document.items() for inner in {f"{path}.{key}", *keys_of(value, f"{path}.{key}")}}
    return {key for key in found if not _NOT_KEYS.search(key)}


def play(folder):
    """Runs the session in `folder`. Returns each line's exit code or HTTP status, and its keys."""
    Repo(folder).commit({"README.md": "A project.\n", "src/app.py": "TTL = 1800\n"})
    (folder / "projects").mkdir()
    (folder / "projects/old.json").write_text('{"id": "old", "goal": "Move over"}')
    (folder / "evidence.json").write_text('{"kind": "file", "value": "README.md"}')
    (folder / "turn.json").write_text('{"finalMessage": "All tests pass.", "toolCalls": []}')
    home, seen = Path(os.environ["LEADLINE_HOME"]), {}
    home.mkdir(exist_ok=True)
    (home / "config.json").write_text('{"commands": {"sandbox": "off"}, "agentToken": "a", "operatorToken": "op"}')
    lines = [line for line in SESSION.read_text().splitlines() if line and not line.startswith("#")]
    requests = [line for line in lines if line.startswith(("GET ", "POST "))]
    with ScriptedModel() as model, contextlib.chdir(folder):
        model.script(call("write", path="made.txt", content="Made.\n"), "I wrote made.txt.")
        for line in (line for line in lines if line not in requests):
            code, document = leadline(*shlex.split(line.replace("MODEL_URL", model.url)))
            seen[line] = code, document
        with _service() as client:
            for line in requests:
                method, path, *body = line.split(" ", 2)
                response = client.request(method, path, json=json.loads(body[0]) if body else None)
                seen[line] = response.status_code, response.json()
            described, metrics = client.get("/v1/openapi.json").json(), client.get("/metrics").text
    seen["last-report.json"] = 0, json.loads((home / "reports/last-report.json").read_text())
    return {
        "session": {line: {"code": code, "keys": sorted(keys_of(reply))} for line, (code, reply) in seen.items()},
        "routes": {
            f"{method.upper()} {path}": sorted(parameter["name"] for parameter in route.get("parameters", []))
            for path, methods in described["paths"].items()
            for method, route in methods.items()
        },
        "metrics": sorted(re.findall(r"^# TYPE (\w+)", metrics, re.M)),
    }


@contextlib.contextmanager
def _service():
    command = [sys.executable, "-P", "-m", "leadline.plugin.cli", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as service:
        try:
            url, headers = json.loads(service.stdout.readline())["url"], {"authorization": "Bearer op"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
                yield client
        finally:
            service.terminate()


def flags_of(command):
    return sorted(
        flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag.startswith("-")
    )


def context_flags():
    names = leadline("context")[1]["options"]
    usages = {name: leadline("context", *name.split(), "--help")[1]["usage"] for name in names}
    return {name: sorted(re.findall(r"--[a-z-]+", usage)) for name, usage in usages.items()}


def _commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), flags_of(command)


def _record():
    import typer

    from leadline.plugin.cli.parsing import build

    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"OPENCLAW_STATE_DIR": scratch, "LEADLINE_HOME": f"{scratch}/leadline"}
        commands = dict(_commands(typer.main.get_command(build())))
        return {"commands": commands, "context": context_flags()} | play(Path(scratch, "work"))


if __name__ == "__main__":
    print(re.sub(r"\n {3,}(?=[\"}\]])|\n  (?=[}\]])", " ", json.dumps(_record(), indent=1)))  # An entry to a line.
