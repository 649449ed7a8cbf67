"""OpenClaw's real Codex runner, with a scripted model behind a Responses endpoint on loopback.

model = use_codex(gateway)   # before write_config and start
model.script(shell("pytest"), message("All tests pass."))
"""

import json
import secrets
import subprocess
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.support import peers
from tests.support.model import ScriptedModel, text_of

PREFIX = Path(__file__).parents[2] / ".peers/codex"
MODEL = "gpt-6-astra"
"""OpenClaw's default. Codex picks the tools by this name: here, JavaScript cells that call the real ones."""


def cell(code):
    return {"type": "custom_tool_call", "name": "exec", "input": code}


def in_cell(tool, arguments):
    return cell(f"text(await tools.{tool}({json.dumps(arguments)}))")


def shell(command, **options):
    return in_cell("exec_command", {"cmd": command, "login": False} | options)


def patch(body):
    return in_cell("apply_patch", f"*** Begin Patch\n{body}\n*** End Patch")


def message(text):
    """The reply in a direct chat, where a plain answer is not delivered. It ends the turn."""
    return in_cell("message", {"action": "send", "message": text})


def _item(step):
    if "type" in step:
        return {"call_id": f"call_{secrets.token_hex(4)}"} | {key: step[key] for key in step if key != "role"}
    if "tool_calls" in step:
        (call,) = step["tool_calls"]
        namespace, _, name = call["function"]["name"].rpartition(".")
        item = call["function"] | {"type": "function_call", "call_id": call["id"], "name": name}
        return item | ({"namespace": namespace} if namespace else {})
    content = [{"type": "output_text", "text": step["content"]}]
    return {"type": "message", "role": "assistant", "phase": "final_answer", "content": content}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        # Codex tries a WebSocket first. This status makes it fall back to HTTP without retries.
        self.send_error(426 if self.headers["upgrade"] else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path != "/v1/responses":
            self.send_error(404)
            return
        item = {"id": f"item_{secrets.token_hex(4)}"} | _item(self.server.next_message(json.loads(body)))
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        response = {"id": f"resp_{secrets.token_hex(4)}"}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


class ScriptedResponses(ScriptedModel):
    """A step is a string, a `call`, or a Responses output item such as `cell` gives."""

    handler = _Handler

    def last_tool_result(self):
        outputs = [item for item in self.requests[-1]["input"] if item.get("type", "").endswith("_call_output")]
        return text_of({"content": outputs[-1]["output"]})


def _install(gateway):
    """The gateway refuses this plugin from a path, so its own installer runs, offline, from the cache of `.ci/run`."""
    manifest = PREFIX / "node_modules/@openclaw/codex/package.json"
    if not manifest.exists():
        peers.absent("@openclaw/codex is not installed")
    # npm files its cache by registry, and the gateway's user has no npm settings.
    registry = subprocess.check_output([peers.program("npm"), "config", "get", "registry"], text=True).strip()
    npm = {"offline": "true", "cache": str(PREFIX / "cache"), "registry": registry, "update_notifier": "false"}
    gateway.env |= {f"npm_config_{key}": value for key, value in npm.items()}
    gateway.write_config()
    package = f"npm:@openclaw/codex@{json.loads(manifest.read_text())['version']}"
    done = gateway.openclaw("plugins", "install", package, "--pin", "--accept-capabilities")
    assert done.returncode == 0, done.stdout + done.stderr
    # Without the installer's stamp, the gateway takes the next config for damaged and restores this one.
    gateway.config["meta"] = json.loads((gateway.state / "openclaw.json").read_text())["meta"]


def use_codex(gateway, name=MODEL):
    """Make Codex run the gateway's turns, and return the model, which is also `gateway.model` from now on."""
    _install(gateway)
    model = gateway.model = gateway.enter_context(ScriptedResponses())
    settings = {
        "openai_base_url": model.url,
        "chatgpt_base_url": model.url,
        "check_for_update_on_startup": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "otel.metrics_exporter": "none",
        "features.plugins": False,  # Codex would fetch its list of plugins.
        "features.apps": False,
        "features.shell_snapshot": False,
    }
    overrides = [word for key, value in settings.items() for word in ("-c", f"{key}={json.dumps(value)}")]
    # After an empty answer a second Codex starts without most of these. Its fetches then end at this server.
    gateway.env |= {"HTTPS_PROXY": model.url.removesuffix("/v1"), "NO_PROXY": "127.0.0.1,localhost"}
    options = {"appServer": {"args": ["app-server", "--listen", "stdio://", *overrides]}}
    options |= {"discovery": {"enabled": False}, "sessionCatalog": {"enabled": False}}

    # The provider `openai` is given to Codex only at OpenAI's own address; `codex` is at any.
    provider = {"baseUrl": model.url, "apiKey": "unused", "api": "openai-responses", "agentRuntime": {"id": "codex"}}
    gateway.config["models"]["providers"]["codex"] = provider | {"models": [{"id": name, "name": name}]}
    gateway.config["agents"]["defaults"]["model"] = {"primary": f"codex/{name}"}
    plugins = gateway.config["plugins"]
    plugins["allow"].append("codex")
    plugins.setdefault("entries", {})["codex"] = {"enabled": True, "config": options}
    return model
