"""Finds secrets by their place in a command or a call, where no name gives them away."""

import re
from collections.abc import Iterator
from functools import cache

from leadline.bridges.base.secrets.values import SHELL_WORD, WEAK_PASSWORDS, Span, is_literal, is_words, unquoted

_GAP = r"(?:[ \t]|\\\n){1,20}+"
_LOGIN = ":"
# Each row has programs, the option whose value holds the secret, and the mark that ends a user's name in that value.
_OPTIONS = (
    ("curl", r"(?:-[a-zA-Z]{0,6}[uU] ?|--(?:proxy-)?user[ =])", _LOGIN),
    ("curl", r"-b ", "="),
    ("http|https|xh|ab", r"(?:-[aA] |--auth[ =])", _LOGIN),
    ("mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z|7za|rar|unrar", r"-h?p(?=\S)", ""),
    ("sshpass", r"(?<=sshpass )-p ?", ""),
    ("redis-cli|valkey-cli", r"(?:-a|AUTH|auth) ", ""),
    ("mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|login|twine", r"-p ", ""),
    ("sqlcmd|bcp|ipmitool|mosquitto_pub|mosquitto_sub|zip|unzip", r"-P ?", ""),
    ("ldapsearch|ldapadd|ldapmodify|ldapwhoami|add-generic-password", r"-w ", ""),
    ("smbclient|rpcclient", r"(?:-U ?|--user[ =])", "%"),
    ("lftp", r"-u ", ","),
    ("sqlplus|expdp|impdp", r"(?=\w{1,60}/)", "/"),
    ("openssl", r"(?:-[kK] |(?=[\"']?pass:))", "pass:"),
    ("ssh-keygen", r"-[NP] ", ""),
    ("htpasswd", r"-\w{0,4}b\w{0,4} (?:\S{1,200} ){1,2}(?=\S{1,200}[ \t]*(?:$|[\n;&|]))", ""),
    ("secret set|secrets set|secret create", r"(?:-b |--(?:body|value)[ =])", ""),
    ("wpa_passphrase|add_user|change_password", r"\S{1,80} ", ""),
    ("vault login|add-authtoken|ConvertTo-SecureString", r"(?!-)", ""),
    ("snmpwalk|snmpget|snmpset", r"-[cAX] ", ""),
    ("net use", r"/user:\S{1,80} (?!/)", ""),
)
_PROGRAMS = re.compile(rf"(?<![\w.-])(?:{'|'.join(programs for programs, _, _ in _OPTIONS)})(?=[ \t])")
_FIRST_WORDS = frozenset(name.split()[0] for programs, _, _ in _OPTIONS for name in programs.split("|"))
_WORD = re.compile(r"[\w-]+")
_READS_A_PASSWORD = (
    r"sudo -\w{0,3}S|(?:sudo )?(?:chpasswd|passwd|kinit)|[^\n|;]{0,200}--(?:password-stdin|with-token|passphrase-fd)"
)
_PIPED = re.compile(rf"\b(?:echo|printf) (?:-n |['\"]?%s(?:\\n)?['\"]? )?({SHELL_WORD}) ?\| ?({_READS_A_PASSWORD})")
_IN_CODE = re.compile(
    r"""(?:auth ?= ?|\.login|BasicAuth|Credentials?|getConnection|jwt\.(?:sign|encode))"""
    r"""\((?:[^,()\n]{1,100}, ?){1,2}(["'])([^"'\n]{1,200})\1\)"""
)
# Any program's `-u NAME:PASSWORD`, which `docker run -u 1000:1000` and `-u www:www` are not.
_USER_OPTION = re.compile(r"""(?<!\S)(?:-u|--user|--login|--auth|--creds)[ =]["']?[\w.@-]{1,80}:([^\s"']{6,200})""")
_PGPASS = re.compile(r"(?<![\w.:/-])[\w.*-]{1,100}:(?:5432|6432|\*):[\w*-]{1,63}:[\w*-]{1,63}:([^\s'\"]{3,200})")


def find(text: str, lowered: str) -> Iterator[Span]:
    for program in () if _FIRST_WORDS.isdisjoint(_WORD.findall(text)) else _PROGRAMS.finditer(text):
        for pattern, mark in _patterns_of(program[0]):
            if found := pattern.match(text, program.end()):
                yield from _after(mark, text, found.span(1))
    if " -" in text:
        yield from (login.span(1) for login in _USER_OPTION.finditer(text) if _is_password(login[1]))
    if "|" in text:
        for piped in _PIPED.finditer(text):
            yield from _after(_LOGIN if "chpasswd" in piped[2] else "", text, piped.span(1))
    if '")' in text or "')" in text:
        yield from (call.span(2) for call in _IN_CODE.finditer(text) if is_literal(call[2]))
    if "432:" in text or ":*:" in text:
        yield from (line.span(1) for line in _PGPASS.finditer(text) if is_literal(line[1]))


@cache
def _patterns_of(program: str) -> list[tuple[re.Pattern[str], str]]:
    arguments = rf"(?:{_GAP}(?!&&|{program} ){SHELL_WORD}){{0,40}}?{_GAP}"
    rows = (row for row in _OPTIONS if program in row[0].split("|"))
    return [(re.compile(rf"{arguments}{option}({SHELL_WORD})"), mark) for _, option, mark in rows]


def _is_password(value: str) -> bool:
    return is_literal(value) and not is_words(value) and not value.isdigit() and not value.startswith("//")


def _after(mark: str, text: str, word: Span) -> Iterator[Span]:
    start, end = unquoted(text, *word)
    at = text.find(mark, start, end)
    if at >= 0:
        # Some services take the key as the user's name, with no password.
        start, end = (start, at) if mark == _LOGIN and at == end - 1 else unquoted(text, at + len(mark), end)
    elif mark != "pass:":
        return
    value = text[start:end]
    if len(value) >= 3 and not value.startswith("-") and (is_literal(value) or value in WEAK_PASSWORDS):
        yield start, end
