"""The time that `leadline hook` adds to a turn, which is its two whole processes, with the service and without.

The baseline is two processes of the same interpreter that do nothing. Usage: python benchmarks/hooks.py [CALLS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from leadline.plugin.hosts.hooked_hosts import FOLDERS, installer_of
from tests.support import histories
from tests.support.context import SHOP
from tests.support.histories import Ask, Run, Write
from tests.support.repos import Repo
from tests.support.service import Service

ROUNDS, OLD_TURNS = 20, 300
PROMPT = "Refunds sometimes exceed the captured charge. Fix that."
REPLY = (
    "The refund was compared with the authorised amount, not the captured one.\n\n"
    "- I changed `src/billing/refunds.py` to compare with the captured charge.\n"
    "- A partial refund now counts towards the limit.\n\nAll 400 tests pass. Nothing is committed yet."
)


def calls_of_a_turn(count):
    looks = [Run(f"rg -n refund{n} src", f"src/billing/refunds.py:{n}: total = 0\n" * 100) for n in range(count - 2)]
    return [*looks, Write("src/billing/refunds.py"), Run("pytest", "test_a.py ....\n" * 100 + "400 passed in 1.20s")]


def events_of_a_turn(host, project, transcript, calls):
    """Does what the host would do in a turn, and yields its two events."""
    now = datetime.now(UTC)
    if host == "hermes":
        turn = {"place": {"platform": "cli", "session": "s1", "cwd": str(project)}, "run": str(now), "prompt": PROMPT}
        yield turn | {"hook_event_name": "UserPromptSubmit"}
        made = [as_in_hermes(call) | {"at": now.timestamp()} for call in calls]
        yield turn | {"hook_event_name": "answer", "calls": made, "text": REPLY, "shown": ["words " * 60_000]}
        return
    turn = {"session_id": "s1", "transcript_path": str(transcript), "cwd": str(project)}
    yield turn | {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT}
    append(host, transcript, project, [Ask(PROMPT), *calls, REPLY], now - timedelta(seconds=len(calls) + 2))
    yield turn | {"hook_event_name": "Stop", "last_assistant_message": REPLY}


def as_in_hermes(call):
    if isinstance(call, Write):
        return {"name": "write_file", "args": {"path": call.path}, "result": '{"bytes_written": 4}'}
    result = json.dumps({"output": call.output, "exit_code": call.code})
    return {"name": "terminal", "args": {"command": call.command}, "result": result}


def append(host, transcript, project, steps, start):
    if host == "codex":
        events = histories.codex(*steps, start=start)[transcript.exists() :]
    else:
        events = histories.claude_code(*steps, start=start, cwd=str(project))
    with transcript.open("a") as file:
        file.writelines(f"{json.dumps(event)}\n" for event in events)


def seconds_of(command, event, env):
    began = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event).encode(), env=env, capture_output=True, check=True)
    assert not done.stderr and b'"block"' not in done.stdout, done
    return time.perf_counter() - began


def measure(host, calls, *, has_service):
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        root = Path(name)
        Repo(project := root / "shop").write(SHOP)
        service, transcript = stack.enter_context(Service(root)), root / "s1.jsonl"
        if has_service:
            service.start()
        if host != "hermes":
            append(host, transcript, project, [Ask(PROMPT), *calls_of_a_turn(20), REPLY] * OLD_TURNS, None)
        command, turns, bare = installer_of(host).command("hook", service.home), [], []
        for _ in range(ROUNDS + 1):
            os.utime(project / "src/billing/refunds.py")
            events = events_of_a_turn(host, project, transcript, calls)
            turns.append([seconds_of(command, event, service.env) for event in events])
            bare.append(sum(seconds_of([sys.executable, "-E", "-P", "-c", ""], {}, service.env) for _ in range(2)))
        counts = subprocess.check_output([*command[:5], "planner"], env=service.env, text=True)
        assert f"{2 * len(turns)} verified, 0 contradicted" in counts, counts
    first, *later = turns
    start, end = (statistics.median(times) * 1000 for times in zip(*later, strict=True))
    whole = statistics.median(map(sum, later))
    print(
        f"{host:<12}{'running' if has_service else 'none':<9}{start:>7.0f}{end:>7.0f}{whole * 1000:>7.0f}"
        f"{max(map(sum, later)) * 1000:>9.0f}{sum(first) * 1000:>7.0f}{whole / statistics.median(bare):>9.1f}"
    )


if __name__ == "__main__":
    print("host        service    start    end   turn  slowest  first  x bare   (milliseconds)")
    for has_service in (True, False):
        for host in FOLDERS:
            measure(host, calls_of_a_turn(int(sys.argv[1]) if sys.argv[1:] else 10), has_service=has_service)
