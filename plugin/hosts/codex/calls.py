"""Reads the results of Codex's tools, in the forms that its versions have stored them."""

import re
import shlex
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from leadline.auditor.claims.turn import ToolCall
from leadline.bridges.base.document import Json
from leadline.bridges.base.files import json_or_none
from leadline.bridges.json_lines import record_in
from leadline.plugin.hosts.history.values import CUT, arguments_of, part, patch_of, status, text_of, tool_call

_HEADER = re.compile(r"(?:(?:Chunk ID|Wall time|Exit code|Process |Original token|Total output)[^\n]*\n)+Output:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d+)")
_RUNNING = re.compile(r"running with session ID (\w+)")
_ALWAYS_HAVE_A_HEADER = ("exec_command", "shell", "shell_command", "local_shell", "container.exec", "apply_patch")
_USED_IN_A_CELL = re.compile(r"\btools(?:\.(\w+)|\[)")
_COMMAND_IN_A_CELL = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*+")\s*[,}]""")
_CHANGE_NOTHING = ("update_plan", "view_image", "write_stdin", "get_goal", "clock__curr_time")


def result_of(name: str, params: Json, output: str, *, has_failed: bool) -> ToolCall:
    """Reads a call that the model made itself."""
    code, details = None, ""
    if header := _HEADER.match(output):
        ended, running = _EXIT_CODE.search(header[0]), _RUNNING.search(header[0])
        code, output = ended and ended[1], output[header.end() :]
        details = status("running", sessionId=running[1]) if running else ""
    elif output.startswith('{"output"') and (wrapped := record_in(output)):
        code, output = part(wrapped, "metadata").get("exit_code"), str(wrapped["output"])
    elif name in _ALWAYS_HAVE_A_HEADER:
        has_failed = not output.startswith(("Success.", "Done"))
    argv = params.get("command")
    if isinstance(argv, list) and argv[:1] == ["apply_patch"]:
        name, params = "apply_patch", {"input": argv[-1]}
    command = params.get("input") if name == "apply_patch" else _script(argv) if isinstance(argv, list) else None
    error = (output[:2000] or "it failed") if has_failed else None
    return tool_call(name, params, output, command=command, exitCode=code, details=details, error=error)


def _script(argv: list[object]) -> str:
    words = [str(word) for word in argv]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def of_item(item: Json) -> ToolCall | None:
    """Reads a finished item, which is the only record of a call that was made inside a JavaScript cell."""
    kind, has_failed = item.get("type"), item.get("status") in ("failed", "declined")
    if kind == "CommandExecution":
        code = item.get("exit_code")
        error = "it was declined" if has_failed and code is None else None
        result = {"command": _script(item["command"]), "exitCode": code, "error": error}
        folder = str(item.get("cwd") or "")
        result["cwd"] = unquote(urlsplit(folder).path) if folder.startswith("file:") else folder
        return tool_call("exec_command", {}, str(item.get("aggregated_output") or ""), **result)
    if kind == "FileChange":
        written = [path for path, change in item["changes"].items() if change.get("type") != "delete"]
        error = str(item.get("stderr") or "it failed") if has_failed else None
        return tool_call("apply_patch", {}, str(item.get("stdout") or ""), command=patch_of(written), error=error)
    if kind in ("McpToolCall", "DynamicToolCall"):
        output = text_of(part(item, "result").get("content") or item.get("content_items"), unread=CUT)
        error = str(part(item, "error").get("message") or output[:2000] or "it failed") if has_failed else None
        name = "__".join(str(item[key]) for key in ("server", "tool") if item.get(key))
        return tool_call(name, arguments_of(item.get("arguments")), output, error=error)
    return tool_call("web_search", {"query": item.get("query")}, CUT) if kind == "WebSearch" else None


def unrecorded_in(code: str, output: str, recorded: Sequence[ToolCall]) -> list[ToolCall]:
    """Returns the calls that a cell's code names and that have no item, or one stand-in if they cannot be told.

    A command has none if the sandbox stopped it, or if it is still running.
    """
    named = [name for name in _USED_IN_A_CELL.findall(code) if name not in _CHANGE_NOTHING]
    if len(named) <= len(recorded):
        return []
    if named == ["apply_patch"] and output.startswith("Script failed"):
        return [tool_call("apply_patch", {"input": code}, output, error=output.rpartition("Script error:")[2].strip())]
    commands = [json_or_none(literal) for literal in _COMMAND_IN_A_CELL.findall(code)]
    results = [result for line in output.split("\n") if line.startswith('{"chunk_id"') and (result := record_in(line))]
    # Results are printed in the commands' order unless those run side by side.
    is_in_order = len(named) == 1 or "Promise." not in code
    if not (is_in_order and all(commands) and named == ["exec_command"] * len(commands) and len(results) == len(named)):
        return [tool_call("", {}, details=status("unknown"))]
    known = {call.command for call in recorded}
    return [
        _printed(command, result) for command, result in zip(commands, results, strict=True) if command not in known
    ]


def _printed(command: str, result: Json) -> ToolCall:
    code, running = result.get("exit_code"), result.get("session_id")
    details = status("running", sessionId=str(running)) if running and code is None else ""
    return tool_call(
        "exec_command", {}, str(result.get("output") or ""), command=command, exitCode=code, details=details
    )
