"""Plans what `init` writes before writing it, so that a dry run or a prompt shows exactly what a real run does."""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, indented_json
from leadline.bridges.base.json5_edit import add_members
from leadline.kernel.context.formats.rows import one_of
from leadline.kernel.context.setup import blocks
from leadline.kernel.context.setup.schemas import SCHEMAS
from leadline.kernel.context.tree import CONTEXT, FEATURES, STATE, ContextTree

ADAPTERS = {
    "codex": "AGENTS.md",
    "cursor": ".cursor/rules/barry-cache.mdc",
    "copilot": ".github/copilot-instructions.md",
    "claude": "CLAUDE.md",
    "gemini": "GEMINI.md",
    "llms": "llms.txt",
}
_PAGES = {name: name for name in ("README.md", "INDEX.md", "LOG.md", "MAINTENANCE.md")} | {
    "concepts/project-context-model.md": "project-context-model.md",
    "adrs/README.md": "adrs.md",
}
# Cursor applies a rule automatically only if its frontmatter says so.
_CURSOR_FRONTMATTER = "---\ndescription: How to read and keep this repository's context\nalwaysApply: true\n---\n"
SCRIPTS = {
    "barry": "leadline context",
    "barry:validate": "leadline context validate",
    "barry:resume": "leadline context resume",
    "barry:finalize": "leadline context finalize",
    "barry:failure": "leadline context failure record",
}
_LOCKFILES = {"bun.lock": "bun", "bun.lockb": "bun", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


@dataclass
class InitPlan:
    written: dict[str, str] = field(default_factory=dict)
    updated: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    backups: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    package_manager: Json | None = None

    def to_json(self, *, dry_run: bool) -> Json:
        files = {"written": [*self.written], "updated": [*self.updated], "skipped": self.skipped}
        changed = bool(self.written or self.updated)
        document = {"changed": changed, **files, "dryRun": dry_run, "warnings": self.warnings}
        return document | ({"packageManager": self.package_manager} if self.package_manager else {})

    def apply(self, tree: ContextTree) -> None:
        for name, text in (self.backups | self.written | self.updated).items():
            tree.write(name, text)
        with contextlib.suppress(OSError):
            tree.path(FEATURES).mkdir(exist_ok=True)


def _template(name: str) -> str:
    return (Path(__file__).with_name("templates") / name).read_text(encoding="utf-8")


def chosen_adapters(given: Sequence[str]) -> list[str]:
    names = {one_of("--agents", name, (*ADAPTERS, "all", "none")) for name in given} or {"all"}
    if names & {"all", "none"} and len(names) > 1:
        raise LeadlineError("--agents all and --agents none must stand alone.")
    names |= {"codex"} if names - {"llms", "none"} else set()
    return [name for name in ADAPTERS if name in names or "all" in names]


def plan_init(tree: ContextTree, agents: Sequence[str] = (), *, scripts: bool = True) -> InitPlan:
    """Without `scripts`, package.json is left alone, and the instructions name `leadline context` itself."""
    plan, adapters = InitPlan(), chosen_adapters(agents)
    fixed = {f"{CONTEXT}/{name}": _template(template) for name, template in _PAGES.items()}
    fixed |= {f"{CONTEXT}/schema/{name}.schema.json": indented_json(schema) for name, schema in SCHEMAS.items()}
    fixed |= {"llms.txt": _template("llms.txt")} if "llms" in adapters else {}
    for name, text in fixed.items():
        if tree.exists(name):
            plan.skipped.append(name)
        else:
            tree.path(name)  # Refuses a link out of the repository before anything is written.
            plan.written[name] = text
    _edit(tree, plan, ".gitignore", blocks.with_ignores)
    instructions = _template("instructions.md")
    if scripts and tree.exists("package.json") and (text_before := _edit(tree, plan, "package.json", with_scripts)):
        plan.package_manager = package_manager(tree, text_before)
        # A script that still runs Barry Cache would not know Leadline's commands.
        if _parse_package(text_before).get("scripts", {}).get("barry", SCRIPTS["barry"]) == SCRIPTS["barry"]:
            instructions = instructions.replace("`leadline context", f"`{plan.package_manager['name']} run barry --")
    for adapter in adapters:
        if adapter != "llms":
            frontmatter = _CURSOR_FRONTMATTER if adapter == "cursor" else ""
            _add_instructions(tree, plan, ADAPTERS[adapter], frontmatter, instructions)
    return plan


def _add_instructions(tree: ContextTree, plan: InitPlan, name: str, frontmatter: str, instructions: str) -> None:
    def change(text: str) -> str:
        is_only_block = not text.strip() or text.startswith(blocks.START)
        return blocks.with_instructions((frontmatter if is_only_block else "") + text, instructions)

    before = _edit(tree, plan, name, change) or ""
    if name in plan.updated and (replaced := blocks.content_of(before)) and not blocks.is_ours(replaced):
        # Nothing tells whether someone edited a block that another tool wrote.
        backup = f"{STATE}/backups/{tree.now():%Y%m%dT%H%M%S}/{name}"
        plan.backups[backup] = before
        plan.warnings.append(f"{name}: Barry Cache's block is replaced; the file as it was is kept in {backup}")


def _edit(tree: ContextTree, plan: InitPlan, name: str, change: Callable[[str], str]) -> str | None:
    """Adds a change of the file to the plan. Returns its present text, or None if it is absent or unusable."""
    try:
        before = tree.read_exactly(name)
        after = change(before or "")
    except LeadlineError as error:
        plan.skipped.append(name)
        plan.warnings.append(f"{name} is left as it is: {error}")
        return None
    # CLAUDE.md is often a link to AGENTS.md.
    if after == before or tree.path(name) in map(tree.path, (*plan.written, *plan.updated)):
        plan.skipped.append(name)
    else:
        (plan.written if before is None else plan.updated)[name] = after
    return before


def _parse_package(text: str) -> Json:
    try:
        package = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        raise LeadlineError("it is not valid JSON") from None
    if not isinstance(package, dict) or not isinstance(package.get("scripts", {}), dict):
        raise LeadlineError("it should be an object, and so should its scripts")
    return package


def package_manager(tree: ContextTree, text: str) -> Json:
    named = str(_parse_package(text).get("packageManager")).partition("@")[0]
    by_lockfile = next((name for file, name in _LOCKFILES.items() if tree.exists(file)), "npm")
    name = named if named in ("npm", *_LOCKFILES.values()) else by_lockfile
    return {"name": name, "installCommand": f"{name} install"}


def with_scripts(text: str) -> str:
    """Adds Leadline's scripts to package.json, and changes nothing else in it."""
    package = _parse_package(text)
    lacking = {name: command for name, command in SCRIPTS.items() if name not in package.get("scripts", {})}
    return add_members(text, ("scripts",), lacking) if lacking else text
