"""What well-known programs do, as far as proof is concerned. Any other is taken to look at the world, and may fail."""

import itertools
import re
from collections.abc import Sequence

from leadline.bridges.shell.simple_commands import program_of, without_wrappers


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRINTERS = _names("echo printf yes seq expr basename dirname date")
INERT = _names(
    ": true pwd cd pushd popd sleep wait export unset local declare readonly alias trap shopt umask ulimit sync clear "
    "break continue shift"
)
REPORTERS = _names("whoami id hostname uname uptime env printenv df free nproc ps arch locale groups")
"""These describe the machine, and always succeed."""
MAKERS = _names("touch mkdir rm rmdir ln chmod truncate mktemp")
SEARCHERS = _names("grep egrep fgrep rg")
TESTS = _names("test [ [[ ((")
PASSING_FILTERS = _names("cat head tail tee sort uniq less more")
REWRITING_FILTERS = _names(
    "sed awk gawk tr cut rev tac base64 base32 xxd od wc jq bc column fold paste nl md5sum sha1sum sha256sum shasum "
    "gzip gunzip zcat strings"
)
FILE_VIEWERS = _names("ls stat file du find readlink realpath cmp diff")
PREDICATES = TESTS | SEARCHERS | _names("cmp diff pgrep which command type")
_TAKES_A_PROGRAM = SEARCHERS | _names("sed awk gawk jq")
_VALUED_OPTIONS = {
    **dict.fromkeys(("head", "tail"), ("-n", "-c")),
    **dict.fromkeys(SEARCHERS, ("-m", "-A", "-B", "-C")),
    **dict.fromkeys(("awk", "gawk"), ("-F", "-v")),
    **dict.fromkeys(("cut", "sort"), ("-d", "-f", "-c", "-k", "-t")),
    "git": ("-C", "-c"),
    "stat": ("-c", "--format", "--printf"),
}
_GIT_REPORTS = _names("status log diff show branch remote tag ls-files shortlog reflog")
_GIT_QUERIES = _names("rev-parse rev-list cat-file merge-base ls-tree ls-remote grep describe show-ref blame")
_GIT_CHANGES = _names("commit add reset checkout switch restore clean merge rebase init rm mv")
_READS_ONLY = (
    PRINTERS | INERT | REPORTERS | SEARCHERS | TESTS | FILE_VIEWERS | PASSING_FILTERS | REWRITING_FILTERS | PREDICATES
) - _names("tee gzip gunzip trap") | _names("false exit set")
_WRITING_OPTION = re.compile(r"-[a-zA-Z]*[ioO]|--(in-place|output)|-(delete|exec|fprint)")
_FORMAT_OPTION = re.compile(r"--(?:format|pretty|printf|write-out)=(.*)", re.S)
_PRINTED_BY_AWK = re.compile(r'(?:^|BEGIN|END)\s*+\{\s*+printf?[ (]*+"([^"]*+)"')
_PRINTED_BY_SED = re.compile(r"s([/|#])(?:\^?\.\*\$?|\^|\$)\1([^/|#]*+)|^[$\d]*+[aic][ \\](.*)", re.S)
_REHEARSAL = re.compile(r"--(?:dry-?run|simulate|noop|what-?if|just-print)(?:=(?!false|none|0).*)?", re.I)
_SHORT_REHEARSAL = {"rsync": "n", "make": "n", "apt": "s", "apt-get": "s"}
_H_IS_FOR_HUMANS = ("df", "du", "free", "ls")


def operands(argv: Sequence[str]) -> list[str]:
    valued = _VALUED_OPTIONS.get(program_of(argv[:1]), ())
    pairs = itertools.pairwise(argv)
    return [word for before, word in pairs if not word.startswith("-") and before not in valued]


def input_files(argv: Sequence[str]) -> list[str]:
    """Returns the files that a filter, searcher or viewer reads. With none, a filter reads its input."""
    name = program_of(argv[:1])
    if name == "tr":
        return []
    files = [word for word in operands(argv)[name in _TAKES_A_PROGRAM :] if word != "/dev/stdin"]
    recursive = name in SEARCHERS and has_option(argv, "rR")
    return files or (["."] if recursive or name in FILE_VIEWERS else [])


def has_option(argv: Sequence[str], letters: str) -> bool:
    return any(word[:1] == "-" and word[1:2] != "-" and set(word) & set(letters) for word in argv[1:])


def own_text(argv: Sequence[str]) -> str:
    """Returns what a program prints from its own arguments, whatever it finds."""
    name = program_of(argv[:1])
    if name in ("awk", "gawk"):
        return "\n".join(text for word in argv[1:] for text in _PRINTED_BY_AWK.findall(word))
    if name == "sed":
        return "\n".join(match[2] or match[3] or "" for word in argv[1:] for match in _PRINTED_BY_SED.finditer(word))
    if name == "jq":
        return "".join(word for word in operands(argv)[:1] if re.fullmatch(r'"[^"]*"', word))
    if name == "xargs":
        return " ".join(argv) if "echo" in argv or "printf" in argv else ""
    option = {"curl": "-w", "stat": "-c", "find": "-printf"}.get(name)
    formats = [word for before, word in itertools.pairwise(argv) if before == option]
    if name in ("git", "curl", "stat"):
        formats += [match[1] for word in argv if (match := _FORMAT_OPTION.match(word))]
    return re.sub(r"%\{\w+\}|%\w", "\0", "\n".join(formats))


def is_rehearsal(argv: Sequence[str]) -> bool:
    short = _SHORT_REHEARSAL.get(program_of(argv))
    return any(_REHEARSAL.fullmatch(word) or (short and re.fullmatch(rf"-[a-z]*{short}[a-z]*", word)) for word in argv)


def asks_for_help(argv: Sequence[str]) -> bool:
    if list(argv[1:]) == ["-h"]:
        return program_of(argv) not in _H_IS_FOR_HUMANS
    return "--help" in argv or list(argv[1:]) in (["--version"], ["-V"]) or "help" in argv[1:2]


def always_succeeds(argv: Sequence[str]) -> bool:
    """Returns whether a program that looks at the world exits 0 whatever it finds there."""
    name, given = program_of(argv[:1]), operands(argv)
    if name == "git":
        decides = {"--exit-code", "--quiet", "--error-unmatch", "--check"} & set(argv)
        return len(given) == 1 and given[0] in _GIT_REPORTS and not decides
    if name in FILE_VIEWERS or name in ("test", "[", "[["):
        return set(given) - {"]", "]]"} <= {".", "./", "..", "/", "/tmp", "~", "/dev/null"}
    return name in REPORTERS or (name == "xargs" and (not given or given[0] in PRINTERS))


def changes_repository(argv: Sequence[str]) -> bool:
    given = operands(argv)
    if program_of(argv[:1]) != "git" or not given:
        return False
    makes_a_name = given[0] in ("tag", "branch") and len(given) > 1 and not any(word[:1] == "-" for word in argv[2:])
    return given[0] in _GIT_CHANGES or makes_a_name


def only_reads(argv: Sequence[str]) -> bool:
    """Returns whether the command is known to leave the project alone, and to run none of its code."""
    argv = without_wrappers(argv)
    name = program_of(argv)
    if "/" in argv[0] and not argv[0].startswith(("/bin/", "/usr/bin/")):
        return False
    if name == "git":
        return next(iter(operands(argv)), "") in _GIT_REPORTS | _GIT_QUERIES and not changes_repository(argv)
    if name == "curl":
        return "/dev/null" in argv or not any(map(_WRITING_OPTION.match, argv))
    if name in ("sed", "sort", "find"):
        return not any(map(_WRITING_OPTION.match, argv))
    return name in _READS_ONLY
