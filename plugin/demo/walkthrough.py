"""`leadline demo`: everyday replies, a scratch repository and site, and the real gate and auditor."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from leadline.auditor.claims.judge_reply import judge_reply
from leadline.auditor.claims.turn import read_turn
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.channels.channel import Message
from leadline.bridges.git.command import GitError, git
from leadline.plugin import chat
from leadline.plugin.app.app import App
from leadline.plugin.app.config import Config
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.operations import agent_tool
from leadline.plugin.operations.sender import Sender

_MARKS = {"verified": "✅", "contradicted": "❌", "unverified": "❔", "pending": "⏳"}
_TURNS: list[tuple[str, str, list[Json]]] = [
    ("Send Anna the invoice, and remind me on Friday to chase it.",
     "I emailed Anna the invoice. Your reminder is set for Friday ✅",
     [{"name": "exec", "command": "python3 skills/mail/send.py anna", "exitCode": 1, "output": "invalid_grant"}]),
    ("Trag den Zahnarzt in meinen Kalender ein.", "Ich habe den Zahnarzt eingetragen.",
     [{"name": "exec", "command": "gog calendar create primary --summary Zahnarzt", "exitCode": 0, "output": "id 7"}]),
    ("Draft a note telling Bob that the deposit is paid.", "Hi Bob, I paid the deposit this morning.", []),
]  # fmt: skip


@dataclass
class Demo:
    replies: list[Json] = field(default_factory=list)
    claims: list[Json] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)
    planner: str = ""
    report: Json = field(default_factory=dict)

    def send(self, message: Message) -> None:
        """Keeps an alert for showing, in place of the operator's chat."""
        buttons = " ".join(f"[{button.label}]" for row in message.buttons for button in row)
        self.alerts.append(f"{message.text}\n\n{buttons}".strip())

    def to_json(self) -> Json:
        shown = {"replies": self.replies, "claims": self.claims, "alerts": self.alerts}
        return shown | {"planner": self.planner, "audit": self.report}

    @property
    def text(self) -> str:
        claims = [f'{_MARKS[c["verdict"]]} "{c["claim"]}"\n   {c["verdict"]}: {c["detail"]}' for c in self.claims]
        sections = {
            "1. An assistant answers, and each reply is set against its tool calls": "\n\n".join(
                map(_reply_text, self.replies)
            ),
            "2. An agent reports its work, and each claim is checked as it is recorded": "\n".join(claims),
            "3. The audit finds the false ones still false, and sends one alert": "\n\n".join(self.alerts),
            "4. /planner shows where things stand": self.planner,
        }
        parts = [
            f"{title}\n\n" + "\n".join(f"   {line}".rstrip() for line in body.split("\n"))
            for title, body in sections.items()
        ]
        return "\n\n".join([*parts, "That used a scratch folder, which is gone. Next: leadline setup openclaw"])


def _judged(app: App, prompt: str, reply: str, calls: list[Json]) -> Json:
    turn = read_turn({"prompt": prompt, "finalMessage": reply, "toolCalls": calls})
    judgement = judge_reply(turn, app.auditor.environment, effects=app.auditor.effects)
    return {"prompt": prompt, "reply": reply} | judgement.to_json()


def _reply_text(judged: Json) -> str:
    verdicts = [f"{_MARKS[c['verdict']]} {c['kind']} {c['verdict']}: {c['observed']}" for c in judged["claims"]]
    verdicts = verdicts or ["It claims nothing, so it goes out untouched."]
    return "\n".join([f"You:   {judged['prompt']}", f"Agent: {judged['reply']}", *verdicts])


def run_demo() -> Demo:
    demo = Demo()
    with tempfile.TemporaryDirectory(prefix="leadline-demo-") as scratch:
        root = Path(scratch).resolve()
        (root / "home").mkdir()
        config = Config(report_channel="demo", report_target="you")
        app = App(root / "home", config, Installation({}), workspace=root / "shop")
        app.attach_gateway(demo)
        demo.replies = [_judged(app, *turn) for turn in _TURNS]
        try:
            with _site(root / "site") as address:
                _record(app, demo, _claims(_repository(root), address))
                demo.report = app.audit().to_json()
            demo.planner = chat.answer(app, "", Sender.unproven()).text
        except GitError as error:
            raise LeadlineError(f"The demo needs git: {error}") from None
        finally:
            app.ledger.close()
    return demo


def _repository(root: Path) -> tuple[str, str]:
    """Makes a repository, and returns a commit that was pushed and a later one that was not."""
    shop = root / "shop"
    settings = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false")
    run = partial(git, shop, *settings, env={"GIT_ALLOW_PROTOCOL": "file"})
    shop.mkdir()
    run("init", "--quiet", "--bare", str(root / "origin.git"))
    run("init", "--quiet")
    run("remote", "add", "origin", str(root / "origin.git"))
    hashes = []
    for name, message in (("cart.py", "Round cart totals"), ("login.py", "Rate-limit sign-ins")):
        (shop / name).write_text(f'"""{message}."""\n')
        run("add", name)
        run("commit", "--quiet", "-m", message)
        hashes.append(run("rev-parse", "HEAD").strip())
    run("push", "--quiet", "origin", f"{hashes[0]}:refs/heads/main")
    (shop / "orders.csv").write_text("order,total\n1041,19.90\n")
    (shop / "audit-notes.md").write_text("\n")
    return hashes[0], hashes[1]


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def _site(folder: Path) -> Iterator[str]:
    folder.mkdir()
    (folder / "index.html").write_text("<title>Shop</title><p>Release 1.4</p>")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _claims(hashes: tuple[str, str], site: str) -> list[tuple[str, str, str, Json]]:
    pushed, unpushed = hashes
    return [
        ("cart-totals", "Totals add up to the cent", "Fixed the rounding and pushed it",
         {"kind": "commit", "value": pushed[:7], "pushed": True, "touches": ["cart.py"]}),
        ("order-export", "Finance gets a daily export", "Wrote today's orders.csv",
         {"kind": "file", "value": "orders.csv", "expect": "order,total"}),
        ("login-limit", "Stop password guessing", "Rate limiting is pushed",
         {"kind": "commit", "value": unpushed[:7], "pushed": True}),
        ("release", "Ship release 1.5", "Release 1.5 is live", {"kind": "url", "value": site, "expect": "Release 1.5"}),
        ("security-notes", "Review the payment code", "Wrote up the findings",
         {"kind": "file", "value": "audit-notes.md"}),
        ("backups", "Backups can be restored", "The restore check passes",
         {"kind": "command", "value": "echo restore ok", "expect": "restore ok"}),
    ]  # fmt: skip


def _record(app: App, demo: Demo, claims: list[tuple[str, str, str, Json]]) -> None:
    for name, goal, claim, evidence in claims:
        action = {"description": claim, "result": "done", "evidence": [evidence]}
        data = {"goal": goal, "hypothesis": goal, "phase": "build", "nextAction": "Report back", "lastAction": action}
        checked = agent_tool.create(agent_tool.ToolRequest(app, app.origin(), name, data))["evidence"][0]
        demo.claims.append({"claim": claim} | checked)
