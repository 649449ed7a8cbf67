"""Finds programs that look at the world, yet as they were called exit 0 whether or not the claim is true."""

import re
from collections.abc import Sequence

from leadline.bridges.shell import program_of, programs, simple_commands
from leadline.bridges.shell.rehearsal import rehearse
from leadline.bridges.shell.scanning import rough_words
from leadline.bridges.test_command.selection import runs_tests

_LISTERS = re.compile(
    r"(?:find|fd|fdfind|locate|ls|jq|yq|g?awk|sed|cat|head|tail|journalctl|sqlite3|psql|mysql|redis-cli|dig|ss|netstat)\b"
    r"|git (?:log|ls-files|ls-remote|ls-tree|tag|branch|rev-list|for-each-ref|stash|diff|status)\b"
    r"|(?!(?:test|\[\[?|[ef]?grep|rg|cmp|diff) )\S+(?: \S+)? (?:list|ls|ps|images|get|search|logs)(?![\w./])"
)
_DECIDES = re.compile(r"--(?:exit-code|exit-status|quiet|check|error-unmatch)|\bexit\b")
_FOUND_NOTHING = re.compile(r"(?:|null|\[\]|\{\}|\(nil\)|\(0 rows\)|-- No entries --|No resources found.*)", re.I)
_GOOD_STATUS = re.compile(r"^HTTP/[\d.]+ 2\d\d\b|\A2\d\d\Z", re.M)


def why_lenient(command: str, expect: str | None, output: str) -> str | None:
    """Returns why the command's success says nothing, if it rests on such programs alone. Raises UnreadableError."""
    words, printed = rough_words(command), output.strip()
    if "!" in words:
        negated = {words[at + 1] for at, word in enumerate(words[:-1]) if word == "!"}
        if any(argv[0] in negated and runs_tests(argv) for argv in simple_commands(command)):
            return "it passes however the tests fail, even if none can start; give the test command itself"
        return None
    commands = simple_commands(command)
    last = commands[-1] if commands else []

    def reason_of(argv: Sequence[str]) -> str | None:
        return _whatever_it_finds(argv, printed) or (_found_nothing(argv, printed) if list(argv) == last else None)

    if not any(map(reason_of, commands)):
        return None
    run = rehearse(command, lambda argv: not reason_of(argv))
    if run.ok and (not expect or expect in run.output.own):
        return next(filter(None, map(reason_of, (*run.looks, *commands))))
    return None


def _whatever_it_finds(argv: Sequence[str], printed: str) -> str | None:
    name = program_of(argv)
    if programs.asks_for_help(argv) or "--version" in argv:
        return "it shows only that the program starts; run the program, or `expect` the version or option that is new"
    if programs.is_rehearsal(argv):
        return "a dry run shows what would happen, and not what did; give a command that reads the result"
    checks_status = {"--fail", "--fail-with-body", "--check-status"} & set(argv) or _GOOD_STATUS.search(printed)
    if name in ("curl", "http", "https", "xh") and not (checks_status or programs.has_option(argv, "f")):
        return f"{name} exits 0 on a 404 too; send the address as `url` evidence, or add `expect` or `curl -f`"
    return None


def _found_nothing(argv: Sequence[str], printed: str) -> str | None:
    words = " ".join([program_of(argv), *programs.operands(argv)])
    decides = _DECIDES.search(" ".join(argv)) or (
        words.startswith("jq") and (programs.has_option(argv, "e") or "empty" in argv)
    )
    if _LISTERS.match(words) and not decides and _FOUND_NOTHING.fullmatch(printed):
        advice = 'add `expect` with what it should print, or for an absence use `test -z "$(...)"`'
        return f"it printed nothing, and exits 0 whether or not it finds anything; {advice}"
    return None
