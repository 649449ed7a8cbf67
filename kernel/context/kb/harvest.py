"""Drafts lessons from a repository's handoffs, failures and decisions, for a person to rewrite. Nothing is queued."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from leadline.bridges.base.files import Json
from leadline.bridges.base.terms import terms
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats import markdown
from leadline.kernel.context.formats.packs import read_corpus
from leadline.kernel.context.formats.rows import texts
from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.kb.leak_screen import scrub
from leadline.kernel.context.kb.lessons import LessonDraft
from leadline.kernel.context.tree import ContextTree

MAX_CANDIDATES = 50
_RECOMMENDED_FROM = 2
_LESSON_KINDS = {"success": "lesson", "failure": "anti_pattern", "decision": "decision_pattern"}
_LANGUAGES = {
    "py": "python", "ts": "typescript", "tsx": "typescript", "js": "javascript", "jsx": "javascript", "go": "go",
    "rs": "rust", "java": "java", "kt": "kotlin", "rb": "ruby", "cs": "csharp", "php": "php", "sh": "shell",
    "sql": "sql", "css": "css", "tf": "terraform",
}  # fmt: skip
_TOPICS = {
    "debugging": "debug bug crash race deadlock leak regression flaky timeout",
    "security": "security auth authentication credential vulnerability injection secret",
    "architecture": "architecture design migration schema protocol refactor",
    "testing": "test coverage fixture",
    "performance": "performance slow latency cache",
    "build": "build ci compile bundle deploy",
}
_IMPORTANT_TOPICS = {"debugging", "security", "architecture"}
_COSMETIC = "typo rename lint whitespace formatting"
_CHECKLIST = [
    "Remove the names of people, customers, products and hosts; patterns cannot find those.",
    "Replace anything in square brackets with general words.",
    "Say when the lesson applies, and when it does not.",
    "Keep only what was seen to work.",
]


@dataclass(frozen=True)
class LessonSource:
    kind: str
    """`success`, `failure` or `decision`."""
    summary: str
    id: str = ""
    problem: str = ""
    recommendation: str = ""
    why: str = ""
    files: list[str] = field(default_factory=list)
    verified: bool = False


def from_report(kind: str, summary: str, expected: str, actual: str, files: list[str], name: str = "") -> LessonSource:
    seen = [f"{label}: {text}" for label, text in (("Expected", expected), ("Actual", actual)) if text]
    return LessonSource(kind, summary, name, problem=" ".join(seen), files=files)


def _failure(row: Json) -> LessonSource:
    expected, actual = (str(row.get(key, "")) for key in ("expected", "actual"))
    return from_report("failure", row["summary"], expected, actual, texts(row.get("files")), row["id"])


def from_latest(tree: ContextTree) -> list[LessonSource]:
    """Returns the last handoff, unless it failed or is challenged, and the last failure."""
    state = read_state(tree)
    handoffs = [
        r for r in state.handoffs[-1:] if r.get("status") in ("success", "partial") and r["id"] not in state.challenged
    ]
    done = [LessonSource("success", row["summary"], row["id"], files=texts(row.get("files"))) for row in handoffs]
    return done + [_failure(row) for row in state.failures[-1:]]


def from_context(tree: ContextTree) -> list[LessonSource]:
    corpus = read_corpus(tree)
    decided = [fact for fact in corpus.facts if (fact.row["kind"], fact.row["status"]) == ("decision", "active")]
    found = [
        LessonSource("decision", fact.text, fact.id, recommendation=fact.text, files=fact.paths) for fact in decided
    ]
    for adr in corpus.adrs:
        if adr.status == "active":
            context, consequences = (markdown.section(adr.body, name) for name in ("Context", "Consequences"))
            found.append(LessonSource("decision", adr.title, adr.id, context, adr.summary, consequences))
    return found + [_failure(row) for row in read_state(tree).failures]


def harvest(materials: Sequence[LessonSource]) -> Json:
    best = sorted(materials, key=lambda material: -_rate(material)["score"])
    candidates = [_candidate(material) for material in best[:MAX_CANDIDATES]]
    return {"candidates": candidates, "truncated": len(best) > MAX_CANDIDATES}


def _topics(material: LessonSource) -> list[str]:
    words = set(terms(f"{material.summary} {material.problem}"))
    return [topic for topic, signs in _TOPICS.items() if words.intersection(terms(signs))]


def _rate(material: LessonSource) -> Json:
    signs = {
        f"a {material.kind}": 3 * (material.kind != "success"),
        "verified by a check": 3 * material.verified,
        "about debugging, security or architecture": 2 * bool(_IMPORTANT_TOPICS.intersection(_topics(material))),
        "described at length": int(len(material.summary) > 120),
        "cosmetic": -2 * bool(set(terms(material.summary)).intersection(terms(_COSMETIC))),
    }
    score = sum(signs.values())
    reasons = [name for name in signs if signs[name]]
    return {"score": score, "recommended": score >= _RECOMMENDED_FROM, "reasons": reasons}


def _candidate(material: LessonSource) -> Json:
    def generalise(text: str, width: int) -> str:
        return one_line(scrub(text[:8000]), width)

    languages = [_LANGUAGES[end] for file in material.files if (end := file.rpartition(".")[2].lower()) in _LANGUAGES]
    draft = LessonDraft(
        kind=_LESSON_KINDS[material.kind],
        title=generalise(material.summary, 120),
        problem=generalise(material.problem or material.summary, 600),
        applies_when=["[when this applies]"],
        recommendation=generalise(material.recommendation, 600) or "[what to do]",
        why=generalise(material.why, 600) or "[why that works]",
        avoid_when=["[when it does not]"],
        confidence="high" if material.verified else "medium",
        tags=list(dict.fromkeys(languages + _topics(material)))[:8] or ["general"],
    )
    command = ["leadline", "context", "kb", "propose", "lesson"]
    for key, value in asdict(draft).items():
        command += [f"--{key.replace('_', '-')}", ",".join(value) if isinstance(value, list) else value]
    return {
        "source": {"kind": material.kind, "id": material.id, "summary": one_line(material.summary, 300)},
        "gate": _rate(material),
        "draft": asdict(draft),
        "checklist": _CHECKLIST,
        "proposeCommand": shlex.join(command),
    }
