"""Parses architecture decision records (ADRs). Their frontmatter looks like YAML, but is only `key: value` lines."""

import re
from dataclasses import asdict, dataclass, field, replace

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.kernel.context.formats import markdown
from leadline.kernel.context.formats.rows import Issue, parse_time
from leadline.kernel.context.tree import ADRS, ContextTree

STATUSES = ("active", "superseded", "deprecated")
FILE_NAME = re.compile(r"(ADR-([0-9]{4}))-.*\.md")
_NUMBER = re.compile(r"(?:ADR-|^|,)([0-9]{1,4})(?![0-9])", re.I)
_FIELD = re.compile(r"([A-Za-z0-9_-]+)\s*:(.*)")


@dataclass(frozen=True)
class Adr:
    id: str
    title: str
    status: str
    date: str
    supersedes: list[str]
    tags: list[str]
    path: str
    content: str
    superseded_by: list[str] = field(default_factory=list)
    """The IDs of the records that name this one in `supersedes`. With one, `status` is `superseded`."""

    @property
    def standing(self) -> str:
        return f"superseded by {', '.join(self.superseded_by)}" if self.superseded_by else self.status

    @property
    def body(self) -> str:
        return re.split(r"(?m)^[ \t]*---[ \t]*$", self.content, maxsplit=2)[-1].strip()

    @property
    def summary(self) -> str:
        """Returns the start of the Decision section, or else the record's first paragraph."""
        decision = markdown.section(self.body, "Decision")
        opening = markdown.summary(decision)
        return " ".join(decision.split()) if opening.endswith(":") else opening or markdown.summary(self.body)

    def to_json(self) -> Json:
        return asdict(self)


def adr_files(tree: ContextTree) -> list[str]:
    return [f"{ADRS}/{name}" for name in tree.names_in(ADRS) if FILE_NAME.fullmatch(name)]


def read_adrs(tree: ContextTree, issues: list[Issue]) -> list[Adr]:
    """Returns the valid ADRs, and adds the problems of the others to `issues`. Two ADRs may share an ID."""
    adrs = []
    for path in adr_files(tree):
        try:
            adr = parse_adr(tree.read(path) or "", path, issues)
        except LeadlineError as error:
            issues.append(Issue(path, str(error)))
            continue
        adrs += [adr] if adr else []
    return _with_successors(adrs)


def _with_successors(adrs: list[Adr]) -> list[Adr]:
    """Marks the records that others supersede, since nobody goes back to edit the older file."""
    older = {adr.id: {f"ADR-{int(n):04}" for n in _NUMBER.findall(",".join(adr.supersedes))} for adr in adrs}
    successors: dict[str, list[str]] = {}
    for newer, names in older.items():
        # Of two that name each other, the later one stands.
        for name in (name for name in names if newer > name or newer not in older.get(name, ())):
            successors.setdefault(name, []).append(newer)
    return [replace(a, status="superseded", superseded_by=successors[a.id]) if a.id in successors else a for a in adrs]


def paths_by_name(adrs: list[Adr]) -> dict[str, str]:
    return {name: adr.path for adr in reversed(adrs) for name in (adr.id, adr.path.rpartition("/")[2])}


def parse_adr(text: str, path: str, issues: list[Issue]) -> Adr | None:
    lines = [line.strip() for line in text.split("\n")]
    if lines[0] != "---" or "---" not in lines[1:]:
        problem = "should start with a --- line" if lines[0] != "---" else "is not closed by a --- line"
        issues.append(Issue(path, f"the ADR's frontmatter {problem}", 1))
        return None
    before, fields = len(issues), {}
    for number, line in enumerate(lines[1 : lines.index("---", 1)], 2):
        if pair := _FIELD.fullmatch(line):
            fields[pair[1]] = _unquote(pair[2])
        elif line:
            issues.append(Issue(path, "malformed frontmatter line; write key: value, with lists on one line", number))
    issues += [Issue(path, message) for message in _schema_errors(fields, path)]
    if len(issues) > before:
        return None
    supersedes, tags = (_parse_list(fields.get(key, "")) for key in ("supersedes", "tags"))
    return Adr(fields["id"], fields["title"], fields["status"], fields["date"], supersedes, tags, path, text)


def _schema_errors(fields: dict[str, str], path: str) -> list[str]:
    found = [f"the ADR's {key} is missing" for key in ("id", "title", "status", "date") if not fields.get(key)]
    number = path.rpartition("/")[2][: len("ADR-0000")]
    if fields.get("id") and fields["id"] != number:
        found.append(f"the ADR's id should be {number}, as in its file name")
    if fields.get("status") and fields["status"] not in STATUSES:
        found.append(f"the ADR's status should be one of {', '.join(STATUSES)}")
    if fields.get("date") and ("T" in fields["date"] or not parse_time(fields["date"])):
        found.append("the ADR's date should be YYYY-MM-DD")
    return found


def _unquote(value: str) -> str:
    return re.sub(r"""^["']|["']$""", "", value.strip())


def _parse_list(value: str) -> list[str]:
    return [item for part in value.removeprefix("[").removesuffix("]").split(",") if (item := _unquote(part))]
