"""Reads shell text without the parser, where that would be too slow or the text is not quite shell."""

import re
import shlex

_QUOTED = r"'[^']*+'|\"(?:[^\"`\\$]|\$(?!\())*+\""
_QUOTATION = re.compile(_QUOTED)
_TOKEN = re.compile(rf"[\d&]?>{{1,2}}(?:&\d| ?(?:{_QUOTED}|[^\s;|&])++)|([;|&\n])|((?:{_QUOTED}|[^\s;|&>])++)")
_NEEDS_PARSER = re.compile(r"[`(){}\\#<]|\b(?:if|for|while|until|case|eval)\s|sh -\w{0,3}c|[\"']")
_FOLDER = re.compile(r"(?:\b(?:cd|pushd)|\bgit -C) +(?:\"([^\"\n]{1,300})\"|'([^'\n]{1,300})'|([^\s;&|)]{1,300}))")
_REDIRECTED = re.compile(r"(?:^|[\s\"'])>>? ?([\w./~-]{1,200}\.[a-z]{1,5})(?=\s|$)")


def needs_parser(command: str) -> bool:
    return bool(_NEEDS_PARSER.search(_QUOTATION.sub("_", command)))


def split_commands(text: str) -> list[list[str]]:
    """Returns the words between separators, without quotes and redirections. It knows no other syntax."""
    commands: list[list[str]] = [[]]
    for separator, word in _TOKEN.findall(text):
        if separator:
            commands.append([])
        elif word:
            commands[-1].append(_QUOTATION.sub(lambda quoted: quoted[0][1:-1], word))
    return [words for words in commands if words]


def split_arguments(text: str) -> list[str]:
    try:
        return shlex.split(text, comments=True)
    except ValueError:
        return text.split()


def rough_words(command: str) -> list[str]:
    """Returns every word, even those inside quotes and here-documents."""
    return [word.strip("'\"") for word in command.replace(">", " ").split()]


def folders_entered(command: str) -> list[str]:
    """Returns the folders of `cd` and `git -C`, even inside the quoted text that `ssh` or `docker exec` is given."""
    return ["".join(groups) for groups in _FOLDER.findall(command)]


def first_line_outputs(command: str) -> list[str]:
    """Returns the files to which the first line sends output. Later lines may be a here-document's text."""
    return _REDIRECTED.findall(command.partition("\n")[0])
