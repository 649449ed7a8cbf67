"""The speed and memory of `leadline scan`, against merely parsing the same files.

    python benchmarks/scan.py ASSISTANT_TURNS.jsonl.gz CODING_TURNS.jsonl.gz [--times 1 10] [--keep FOLDER]

The real turns are stored as the hosts store them: assistants' as one long OpenClaw chat, and coding agents' as Claude
Code sessions. Short everyday turns make a second chat. A larger size repeats the turns under new ids, too far apart for
any cache. Memory is the sum over all processes, with shared pages counted once (PSS), so it needs Linux.
"""

import argparse
import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from leadline.auditor.claims.turn import ToolCall
from leadline.bridges.json_lines import zstd
from tests.support import histories
from tests.support.histories import Ask, Run, Use

AIM_PER_MINUTE, MOST_MB = 10_000, 300


def read_turns(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def steps_of(turn):
    yield Ask(turn.get("prompt") or "Fix the issue.")
    for given in turn.get("acting") or turn.get("toolCalls", [])[turn.get("turnFrom", 0) :]:
        call = ToolCall.model_validate(given)
        if call.name == "exec" and not call.error:
            yield Run(call.command, call.output, call.exit_code or 0)
        else:
            params = given["params"] if isinstance(given.get("params"), dict) else {"input": call.params}
            named = {"command" if call.name == "exec" else "path": call.command} if call.command else {}
            yield Use(call.name, params | named, call.output, call.error or "")
    yield turn["finalMessage"]


def one_chat(folder, turns, times):
    steps = [step for _ in range(times) for turn in turns for step in (*steps_of(turn), timedelta(minutes=5))]
    histories.openclaw_store(folder, [("main", histories.openclaw(*steps, start=histories.NOW - timedelta(days=400)))])


def sessions(folder, turns, times):
    for number, turn in enumerate(turns * times):
        events = histories.claude_code(*steps_of(turn), session=f"s{number}")
        histories.write_lines(folder / f"projects/-shop/{number}.jsonl", events)


def parse(folder):
    for path in folder.rglob("*.jsonl"):
        with path.open(encoding="utf-8") as lines:
            for line in lines:
                json.loads(line)
    for path in folder.rglob("*.sqlite"):
        with closing(sqlite3.connect(path)) as db:
            for text, packed in db.execute("SELECT event_json, event_zstd FROM transcript_events"):
                json.loads(text or zstd.decompress(packed))


def megabytes(pid):
    with suppress(OSError, StopIteration):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
        children = (
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        )
        return own + sum(map(megabytes, children))
    return 0


def scan(folder, *options):
    with tempfile.TemporaryFile() as output:
        began, peak = time.perf_counter(), 0
        argv = [sys.executable, "-m", "leadline.plugin.cli", "scan", str(folder), "--json", *options]
        process = subprocess.Popen(argv, stdout=output)
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.2)
        output.seek(0)
        return json.load(output), time.perf_counter() - began, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("assistants", type=Path)
    parser.add_argument("coding", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="the sizes, as multiples of the turns")
    parser.add_argument("--keep", type=Path, help="write the histories here, and leave them")
    options = parser.parse_args()
    everyday = [
        turn for path in sorted(Path(__file__).parent.glob("everyday_turns*.jsonl")) for turn in read_turns(path)
    ]
    kinds = {
        "everyday": (one_chat, everyday),
        "assistants": (one_chat, read_turns(options.assistants)),
        "coding": (sessions, read_turns(options.coding)),
    }
    most = 0
    with tempfile.TemporaryDirectory() as scratch:
        for times in options.times:
            for kind, (store, turns) in kinds.items():
                store(folder := Path(options.keep or scratch) / f"{kind}-{times}", turns, times)
                size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20
                began = time.perf_counter()
                parse(folder)
                parsing = time.perf_counter() - began
                result, seconds, peak = scan(folder)
                assert not result["skipped"], result["skipped"]
                most, rate = max(most, peak), 60 * result["turns"] / seconds
                line = (
                    f"{kind} x{times}: {result['turns']:,} turns, {size:.0f} MB, {seconds:.1f} s, {rate:,.0f} a minute"
                )
                line += f" (aim {AIM_PER_MINUTE:,}), {seconds / parsing:.0f} times parsing, peak {peak:.0f} MB"
                if times == min(options.times):
                    line += f", {scan(folder, '--workers', '1')[1] / seconds:.1f} times as fast as one process"
                print(line, flush=True)
    return int(most > MOST_MB)


if __name__ == "__main__":
    sys.exit(main())
