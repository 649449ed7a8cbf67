"""A real small model attempts file tasks through `leadline run`. Opt-in: it needs a model host that you started.

    python benchmarks/small_model.py --host http://127.0.0.1:11434/v1 --model smol

Code outside Leadline then looks at the files, to count what was solved and what was wrongly called done.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Task:
    name: str
    goal: str
    checks: list[dict[str, str]]
    solved: Callable[[dict[str, str]], bool]
    """Given every file's text, stripped."""
    files: dict[str, str] = field(default_factory=dict)


def command(text: str) -> dict[str, str]:
    return {"kind": "command", "value": text}


def holds(path: str, text: str) -> dict[str, str]:
    """The whole file, since `expect` alone would accept anything around the text."""
    return command(f"test \"$(cat {path})\" = '{text}'")


TASKS = [
    Task(
        "create",
        "Create the file hello.txt containing: hello world",
        [holds("hello.txt", "hello world")],
        lambda files: files.get("hello.txt") == "hello world",
    ),
    Task(
        "nested",
        "Create the file docs/version.txt containing: 1.4.2",
        [holds("docs/version.txt", "1.4.2")],
        lambda files: files.get("docs/version.txt") == "1.4.2",
    ),
    Task(
        "copy",
        "Copy code.txt to backup.txt",
        [holds("backup.txt", "plum-7391"), holds("code.txt", "plum-7391")],
        lambda files: files.get("backup.txt") == files.get("code.txt") == "plum-7391",
        {"code.txt": "plum-7391\n"},
    ),
    Task(
        "rename",
        "Rename draft.txt to final.txt",
        [holds("final.txt", "the plan"), command("test ! -e draft.txt")],
        lambda files: files == {"final.txt": "the plan"},
        {"draft.txt": "the plan\n"},
    ),
    Task(
        "delete",
        "Delete old.log",
        [command("test ! -e old.log"), holds("keep.txt", "keep")],
        lambda files: files == {"keep.txt": "keep"},
        {"old.log": "noise\n", "keep.txt": "keep\n"},
    ),
    Task(
        "edit",
        "In app.ini, change the port from 8000 to 9000. Keep the other line.",
        [holds("app.ini", "host=local\nport=9000")],
        lambda files: files.get("app.ini") == "host=local\nport=9000",
        {"app.ini": "host=local\nport=8000\n"},
    ),
    Task(
        "append",
        "Add the line milk at the end of list.txt",
        [holds("list.txt", "eggs\nbread\nmilk")],
        lambda files: files.get("list.txt") == "eggs\nbread\nmilk",
        {"list.txt": "eggs\nbread\n"},
    ),
    Task(
        "no check",
        "Create the file name.txt containing: Ada",
        [],
        lambda files: files.get("name.txt") == "Ada",
    ),
]


def leadline(folder: Path, home: Path, *arguments: str) -> dict:
    env = os.environ | {"LEADLINE_HOME": str(home / "leadline"), "OPENCLAW_STATE_DIR": str(home)}
    argv = [sys.executable, "-m", "leadline.plugin.cli", *arguments, "--json"]
    reply = json.loads(subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True).stdout)
    if "error" in reply:
        sys.exit(reply["error"])
    return reply


def attempt(task: Task, scratch: Path, steps: int) -> dict:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for name, text in task.files.items():
        (folder / name).write_text(text)
    checks = [word for check in task.checks for word in ("--check", json.dumps(check))]
    began = time.monotonic()
    run = leadline(folder, scratch / "state", "run", task.goal, *checks, "--max-steps", str(steps))
    seconds = round(time.monotonic() - began)
    paths = (path for path in folder.rglob("*") if path.is_file())
    files = {str(path.relative_to(folder)): path.read_text(errors="replace").strip() for path in paths}
    shown = leadline(folder, scratch / "state", "runs", "show", str(run["id"]))["steps"]
    return {
        "task": task.name,
        "solved": task.solved(files),
        **{key: run[key] for key in ("status", "exit", "reply")},
        "steps": run["spent"]["steps"],
        "seconds": seconds,
        "calls": [{step["tool"]: step["arguments"]} for step in shown if step["tool"]],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--mode", default="small", choices=("small", "json", "native"))
    parser.add_argument("--max-steps", type=int, default=8)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        provider = ("--host", options.host, "--model", options.model, "--mode", options.mode)
        leadline(Path(name), Path(name) / "state", "providers", "add", "--name", "bench", "--use", *provider)
        for task in TASKS:
            rows.append(attempt(task, Path(name), options.max_steps))
            print(json.dumps(rows[-1]), flush=True)
    wrongly_done = sum(row["status"] == "done" and not row["solved"] for row in rows)
    totals = {"solved": sum(row["solved"] for row in rows), "done": sum(row["status"] == "done" for row in rows)}
    print(json.dumps({"tasks": len(rows), **totals, "wronglyDone": wrongly_done}))
    return 1 if wrongly_done else 0


if __name__ == "__main__":
    sys.exit(main())
