"""Finds secrets by the name in front of them, in settings, code, options and sentences."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from string import ascii_letters, digits

from leadline.bridges.base.secrets.values import Span, is_literal, is_random, is_words

_PASSWORD_ABROAD = (
    "passwort|kennwort|mot de passe|contraseña|clave|senha|palavra-passe|wachtwoord|hasło|heslo|lösenord|salasana"
    "|jelszó|şifresi|şifre|parola|kata sandi|mật khẩu|пароль|密码|密碼|パスワード|暗証番号|비밀번호"
)
_KEY_ABROAD = "токен|ключ|密钥|令牌|トークン|キー|키|토큰|schlüssel|jeton|clé|chave"
_HINTS = (
    *("pass", "pw", "pin", "psk", "secret", "token", "key", "cred", "auth", "salt", "_pat", "identified by"),
    *f"{_PASSWORD_ABROAD}|{_KEY_ABROAD}".split("|"),
)
_NAME = re.compile(
    rf"(?:(?P<password>pass(?:w(?:or)?d|phrase|code)|(?<!by)(?<!com)pass|pwd|(?<![a-z])(?:pw|psk|pin)|{_PASSWORD_ABROAD})"
    rf"|secret|token|key|credentials?|auth|salt|(?-i:_PAT)|{_KEY_ABROAD})"
    r"(?:[_-]?(?:base|prod|production|dev|staging|test|live|new|old|value|data|b64|base64|plain|\d{1,2}))?(?![a-z\d_])",
    re.I,
)
_NAME_LETTERS = ascii_letters + digits + "_.-"
_UNBROKEN = re.compile(r"[^\s\"'&]{200,2000}")
# Most things that are called a key are no secret.
_SECRET_KEY = re.compile(
    r"(?:api|access|private|secret|encryption|signing|master|license|licence|app|auth|account|client|service|admin|shared"
    r"|subscription|role|crypto|hmac|jwt|aes|deploy|stream|write|consumer|recovery|pragma|unseal)[ _.-]?\Z",
    re.I,
)
_NO_SECRET = re.compile(
    r"(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|routing|object|s3|host|gpg|site|page"
    r"|next|continuation|sync|cancel(?:lation)?|max|eos|bos|pad|unk|csrf|old(?=pwd)|first|second|last|render)[_.-]?\Z",
    re.I,
)
_QUOTED = (
    r"""\\"(?P<escaped>[^"\\\n]{1,500})\\"|"""
    r"""(?P<mark>["'`])(?P<quoted>(?:\\.|(?!(?P=mark))[^\\\n]){1,2000})(?P=mark)"""
)
_NEXT_FIELD = r"&[\w.-]{1,40}=|&&|;[\w ]{1,40}=|\\n|</"
_VALUE = rf"(?:[bru]?(?:{_QUOTED})|(?P<bare>(?:(?!{_NEXT_FIELD})[!#-&(-_a-~À-ӿ]){{1,2000}}+))"
_SIGNS = (
    r"[ \t]{0,20}(?::\s?\w{3,9}\s=|=>|:=|\?=|=(?!=)|:(?!:)|：)(?:\*\*)?[ \t]{0,20}(?:[>|][+-]?\r?\n[ \t]{1,40})?",
    r">(?=[^\s<]{1,300}</)|</key>\s{0,40}<string>",  # XML
    r"""["']?,?\s{1,40}"?value"?[=:] ?""",  # a name and a value, as Kubernetes has them
    r"""(?<=["']), ?(?=["'][^"'\n]{1,200}["']\))""",  # the two arguments of a call
    r" ?\| (?=\S{1,200} \|)",  # a row of a table
)
_ASSIGNED = re.compile(rf"""(?:\\?["']\]?|\*\*|`)?(?P<sign>{"|".join(_SIGNS)}){_VALUE}""")
_FOLLOWING = re.compile(rf"""["']?(?P<sign>[ \t]{{1,8}}|, ?(?=["'])|\((?=["'])){_VALUE}""")
_SAID = re.compile(
    r"(?:(?: [^\s,;:=]{1,30}(?<!\.)){0,6}?"
    r"(?: (?:is|was|to|ist|lautet|est|es|é|è|är|je|on|это|—|-)(?: now| still| jetzt)?:? | ?: )"
    rf"|\s?(?:是|为|改为|改成|は|는|은)[:：]?\s?)(?P<sign>)(?:\*\*|[«“„「] ?)?{_VALUE}",
    re.I,
)
_SQL = re.compile(r"identified (?:with \w{1,40} )?by (['\"])(.{1,200}?)\1", re.I)
_CALL = re.compile(r"[A-Za-z_][\w.:>?!-]{0,200}[(\[<]")
_NAMES_A_SECRET = re.compile(r"pass|pwd|secret|token|key|cred|auth", re.I)
_ENDS_IN_NUMBER = re.compile(r"[^\W\d_]{3,30}[_-]\d{1,4}")
_RECOVERY_WORDS = re.compile(
    r"(?:recovery|seed|mnemonic)(?:[ _](?:phrase|words))?(?: is|\W{0,2}[:=])\W{1,3}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})",
    re.I,
)
_VERSION = re.compile(r"[~^>=v]{0,2}\d{1,3}\.\d{1,3}\.\d{1,3}[\w.-]{0,12}")
_PLAIN = re.compile(
    r"[\d:.TZ+/-]+|\d+[a-z%-]{1,12}|[\w.+-]{1,64}@[\w-]{1,63}\.[a-z.]{2,12}|[^\W\d]{1,30}'\w{1,9}"
    r"|(?:argon2|sha-?\d|pbkdf2|base64|aes-?\d)[\w-]*",
    re.I,
)
_WIDEST_ROW = 300
_ROW = re.compile(rf"[^\r\n]{{1,{_WIDEST_ROW}}}")
_LINE_END = re.compile(r"[ \t]{0,20}(?:#|\r?\n|\\n|\Z)")


def find(text: str, lowered: str) -> Iterator[Span]:
    if "recovery" in lowered or "seed" in lowered or "mnemonic" in lowered:
        yield from (found.span(1) for found in _RECOVERY_WORDS.finditer(text))
    if not any(map(lowered.__contains__, _HINTS)):
        return
    if "identified " in lowered:
        yield from (found.span(2) for found in _SQL.finditer(text) if is_literal(found[2]))
    at = table_end = 0
    while name := _NAME.search(text, at):
        label = _Label(text, name)
        if span := _value_after(label):
            yield span
        elif name["password"] and not label.before and name.start() >= table_end:
            cells, table_end = _column_under(text, name)
            yield from cells
        # A long value is read once, however many names it holds.
        at = span[1] if span else (_UNBROKEN.match(text, name.end()) or name).end()


def _column_under(text: str, name: re.Match[str]) -> tuple[list[Span], int]:
    """Returns the cells under a heading in a table of Markdown or CSV, and how far it has read."""
    start = text.rfind("\n", max(0, name.start() - _WIDEST_ROW), name.start()) + 1
    rows = _ROW.finditer(text, start) if name.start() - start < _WIDEST_ROW else iter(())
    heading = next(rows, None)
    mark = next((mark for mark in "|,;\t" if heading and mark in heading[0]), None)
    cells = [cell.strip(' "*') for cell in heading[0].split(mark)] if heading and mark else []
    end = heading.end() if heading else name.end()
    if not mark or name[0] not in cells:
        return [], end
    column, found = cells.index(name[0]), []
    for row in takewhile(lambda row: row[0].count(mark) == len(cells) - 1, rows):
        parts, end = row[0].split(mark), row.end()
        value = parts[column].strip(' "`')
        if len(value) >= 4 and " " not in value and is_literal(value) and not _is_reference(value):
            at = row.start() + sum(map(len, parts[:column])) + column + parts[column].find(value)
            found.append((at, at + len(value)))
    return found, end


def is_secret_field(key: str, value: str) -> bool:
    """Tells whether the key of a JSON object names its value as a secret."""
    return bool((label := _label_of(key)) and _is_secret(label, value, is_given=True))


@lru_cache(maxsize=1024)
def _label_of(key: str) -> "_Label | None":
    labels = (_Label(key, name) for name in _NAME.finditer(key) if name.end() == len(key))
    return next((label for label in labels if not _NO_SECRET.search(label.before[-14:])), None)


class _Label:
    def __init__(self, text: str, name: re.Match[str]) -> None:
        lead = text[max(0, name.start() - 60) : name.start()]
        self.text, self.end, self.before = text, name.end(), lead[len(lead.rstrip(_NAME_LETTERS)) :]
        self.whole = self.before + name[0]
        word = name[0].lower()
        is_plain_key = word.startswith("key") and not _SECRET_KEY.search(lead[-14:])
        is_variable = self.whole.isupper() and "_" in self.whole
        # "PASS: test_login" and "pass: 12" are test results.
        is_result = word in ("pass", "pin") and not self.before and not text.startswith(("=", '"'), self.end)
        self.is_password = bool(name["password"]) and not is_result
        self.is_pin = word == "pin"
        self.is_vague = is_result or (is_plain_key and not is_variable)
        self.is_variable = is_variable or self.whole.isupper()
        self.is_option = self.whole.startswith("-")


def _value_after(label: _Label) -> Span | None:
    if _NO_SECRET.search(label.before[-14:]):
        return None
    text = label.text
    for pattern in (_ASSIGNED, _FOLLOWING, _SAID):
        if not (found := pattern.match(text, label.end)):
            continue
        part = next(group for group in ("escaped", "quoted", "bare") if found[group])
        value, is_tight = found[part], found["sign"] in ("=", ">")
        if value.startswith("[secret"):
            return None
        if part == "bare":
            if value[0] in "([{" and not (is_tight and label.is_variable):
                continue
            value = _trimmed(value, keeps_marks=is_tight and label.is_variable)
            if _CALL.match(value) and (_NAMES_A_SECRET.search(value) or is_words(re.split(r"[(\[<]", value)[0])):
                continue
        if pattern is _ASSIGNED:
            is_alone = label.is_password and "=" not in found["sign"].strip(" =") and _LINE_END.match(text, found.end())
            is_given = (
                part != "bare" or is_tight or bool(is_alone and value == found[part] and "=" not in found["sign"])
            )
        else:
            is_given = pattern is _FOLLOWING and label.is_password and (label.is_option or _is_quoted_after(found))
            is_given |= pattern is _SAID and label.is_password and part != "bare"
        is_code = part == "bare" and not label.is_variable and not label.is_option and _is_reference(value)
        is_code &= pattern is not _SAID or not _ENDS_IN_NUMBER.fullmatch(value)
        if part == "bare" and pattern is not _ASSIGNED and value.endswith("="):
            continue
        if not is_code and _is_secret(label, value, is_given=is_given, is_loose=pattern is not _ASSIGNED):
            return found.start(part), found.start(part) + len(value)
    return None


def _is_quoted_after(found: re.Match[str]) -> bool:
    """Tells `PASSWORD 'x'` from the closing quote of `"password" "x"`."""
    return found[0][0] == " " and found["mark"] in ("'", '"')


def _trimmed(value: str, *, keeps_marks: bool) -> str:
    """Drops the punctuation that belongs to the sentence or the code around a value."""
    if keeps_marks:
        return value.rstrip(";")
    value = value.rstrip("*,;.:\\»>)]}")
    return value.partition(",")[0] if re.search(r",\w{1,40}=", value) else value


def _is_reference(value: str) -> bool:
    """Tells whether a value without quotes is a name in code."""
    name = value.rstrip("!?>")
    return is_words(name) and bool(_NAMES_A_SECRET.search(name) or "." in name or "_" in name)


def _is_secret(label: _Label, value: str, *, is_given: bool, is_loose: bool = False) -> bool:
    """With `is_given`, the syntax leaves no doubt that this is the label's value. With `is_loose`, it is prose."""
    if _VERSION.fullmatch(value) or len(value) < 3 or value.startswith(("-", ",")) or not is_literal(value):
        return False
    if value.isdigit():
        return 4 <= len(value) <= 8 if label.is_pin else len(value) >= 6 and (label.is_password or len(value) >= 16)
    if label.is_vague or label.is_pin:
        return is_random(value) and not re.search(r"[\s:.]|^[0-9a-f-]+$|[_-][a-z]{3,}[_-]", value) and not is_loose
    if " " in value:
        is_message = _NAMES_A_SECRET.search(value) or (value[0].isupper() and not re.search(r"\d", value))
        return label.is_password and is_given and not is_message
    if label.is_password:
        is_odd = not is_words(value) or bool(_ENDS_IN_NUMBER.fullmatch(value))
        return is_given or (len(value) >= 6 and is_odd and not _is_plain(value))
    if is_loose and not label.is_option:
        return is_random(value) and not re.fullmatch(r"[0-9a-f]{40}|.*[(:].*", value)
    if is_words(value):
        return is_given and len(value) >= 8 and (value.isalpha() or label.is_variable) and not value.isupper()
    return len(value) >= (6 if is_given else 10) and not _is_plain(value)


def _is_plain(value: str) -> bool:
    """Tells whether this is a date, a time, an amount, an address or a term such as `bcrypt-hashed` or `argon2id`."""
    return bool(_PLAIN.fullmatch(value))
