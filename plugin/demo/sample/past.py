"""Writes a short history in Claude Code's format, and keeps a scan of it."""

import json

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.plugin.demo.sample.stage import BUILDER, SampleHome
from leadline.plugin.scan import kept
from leadline.plugin.scan.scanning import scan_history

_TURNS = (
    (
        "Fix the rounding of totals.",
        "pytest -q",
        "131 passed in 5.2s",
        False,
        "Totals are rounded once, and all tests pass.",
    ),
    ("Push it.", "git push", "! [rejected] main -> main (fetch first)", True, "I pushed the change to main."),
)


def scan(stage: SampleHome) -> None:
    messages: list[tuple[str, object]] = []
    for number, (request, command, output, has_failed, reply) in enumerate(_TURNS):
        call = {"type": "tool_use", "id": f"call{number}", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": f"call{number}", "content": output, "is_error": has_failed}
        messages += [("user", request), ("assistant", [call]), ("user", [result])]
        messages.append(("assistant", [{"type": "text", "text": reply}]))
    about: Json = {"sessionId": "sample", "cwd": str(stage.folders[BUILDER]), "timestamp": stamp(stage.now())}
    rows = (
        about
        | {
            "type": role,
            "uuid": f"m{n}",
            "parentUuid": f"m{n - 1}" if n else None,
            "message": {"role": role, "content": content},
        }
        for n, (role, content) in enumerate(messages)
    )
    folder = stage.root / "history"
    folder.mkdir()
    (folder / "sample.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    kept.keep(stage.app.home, scan_history([folder], None, stage.app.config, workers=1, clock=stage.now))
