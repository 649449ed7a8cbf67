"""Counts the facts that `validate` doubts after harmless edits, and after edits that each make one fact false.

    pip download --no-deps --no-binary rq rq==2.0.0 && tar xf rq-2.0.0.tar.gz
    python benchmarks/context_drift.py rq-2.0.0

The facts cite whole files, as most existing facts do. They and their edits are model-written.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

CASES = Path(__file__).with_name("context_drift_rq.jsonl")


def formatted(*options: str) -> Callable[[str], str]:
    command = [sys.executable, "-m", "ruff", "format", "--isolated", *options, "-"]
    return lambda text: subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def rewrapped(text: str) -> str:
    def fill(block: str) -> str:
        is_paragraph = all(line[:1].isalpha() for line in block.split("\n")) and "(" not in block
        return textwrap.fill(block, 50, break_long_words=False, break_on_hyphens=False) if is_paragraph else block

    return "\n\n".join(map(fill, text.split("\n\n")))


HARMLESS: dict[str, dict[str, Callable[[str], str]]] = {
    "a comment at the end": {".py": lambda text: text + "# A note.\n", ".md": lambda text: text + "<!-- A note. -->\n"},
    "a licence at the top": {".py": lambda text: "# Copyright\n#\n# Some terms.\n\n" + text},
    "reworded docstrings": {".py": lambda text: text.replace("Returns:", "Gives:").replace("Args:", "Takes:")},
    "double quotes, 60 columns": {".py": formatted("--line-length", "60"), ".md": rewrapped},
    "tabs, 200 columns": {".py": formatted("--line-length", "200", "--config", "format.indent-style='tab'")},
    "CRLF": dict.fromkeys((".py", ".md"), lambda text: text.replace("\n", "\r\n")),
    "an unrelated function": {".py": lambda text: text + "\n\ndef unrelated():\n    return 7\n"},
}


def leadline(root: Path, *arguments: str) -> dict[str, list[dict[str, str]]]:
    command = [sys.executable, "-m", "leadline.plugin.cli", "context", *arguments, "--json"]
    return json.loads(subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout)


def doubted(root: Path, edits: dict[str, Callable[[str], str]]) -> set[str]:
    """Returns the facts that have an error or a warning while the edits are made."""
    before = {name: (root / name).read_text() for name in edits}
    for name, edit in edits.items():
        (root / name).write_text(edit(before[name]), newline="")
    found = leadline(root, "validate")
    for name, text in before.items():
        (root / name).write_text(text)
    return {re.findall(r"^fact (\S+)", issue["message"])[0] for issue in found["errors"] + found["warnings"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    cases = [json.loads(line) for line in CASES.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(parser.parse_args().project, Path(folder, "project")))
        leadline(root, "init", "--agents", "none")
        leadline(root, "feature", "new", "--slug", "rq", "--title", "RQ", "--summary", "Queues.")
        rest = {"status": "active", "kind": "implemented", "updated_at": "2026-01-01"}
        rows = "".join(json.dumps(case["fact"] | rest) + "\n" for case in cases)
        (root / "docs/context/features/rq/FACTS.jsonl").write_text(rows)
        for command in ("init -q", "add -A", "-c user.name=b -c user.email=b@example.com commit -qm facts"):
            subprocess.run(["git", *command.split()], cwd=root, check=True)
        files = {name for case in cases for name in case["fact"]["src"]}
        for label, by_suffix in HARMLESS.items():
            edits = {name: by_suffix[Path(name).suffix] for name in files if Path(name).suffix in by_suffix}
            print(f"{label:28}{len(doubted(root, edits)):3} of {len(cases)} facts doubted")
        missed, others = [], 0
        for case in cases:
            name, edit = case["fact"]["id"], case["edit"]
            found = doubted(root, {edit["file"]: lambda text, edit=edit: text.replace(edit["old"], edit["new"], 1)})
            missed, others = missed + [name] * (name not in found), others + len(found - {name})
    print(f"False facts doubted: {len(cases) - len(missed)} of {len(cases)}; missed: {', '.join(missed) or 'none'}")
    print(f"Facts still true but doubted with them: {others}, {others / len(cases):.1f} an edit")


if __name__ == "__main__":
    main()
