"""The table of commands. A row's flags are both its usage line and what is parsed; those in brackets are optional."""

import re
from dataclasses import dataclass

_WHERE = "[--workspace SLUG] [--paths A,B]"
_BUDGET = "[--budget TOKENS] [--expand IDS|all]"
_CHECKS = "[--run-commands] [--fetch]"
_VALIDATE = f"[--strict] [--stale-after DAYS] {_CHECKS}"
_FLAG = re.compile(r"(\[?)--([a-z-]+)(?: (?![\[-])([^\s\]]+))?")


@dataclass(frozen=True)
class ContextCommand:
    name: str
    handler: str
    """A function in a module of this package, imported only when the command runs."""
    flags: str
    about: str

    @property
    def usage(self) -> str:
        return f"leadline context {self.name} {self.flags} [--json]".replace("  ", " ")

    @property
    def placeholders(self) -> dict[str, str]:
        """Maps each flag to the word that stands for its value, which is empty for a switch."""
        return {name: value for _, name, value in _FLAG.findall(self.flags)}

    @property
    def required(self) -> list[str]:
        return [name for optional, name, _ in _FLAG.findall(self.flags) if not optional]


COMMANDS = [
    ContextCommand(
        "init", "authoring.init", "[--agents A,B] [--yes] [--dry-run]", "Set up docs/context and agents' instructions"
    ),
    ContextCommand(
        "draft",
        "drafting.draft",
        "[--yes] [--accept IDS|all] [--reject IDS|all] [--paths A,B] [--limit N] [--model] [--agents A,B]",
        "Set up, and draft facts from the code and its docs",
    ),
    ContextCommand(
        "resume",
        "retrieval.resume_task",
        f"--task TEXT {_WHERE} {_BUDGET} [--read-all]",
        "Show the facts and notes that a task needs",
    ),
    ContextCommand("route", "retrieval.route", f"--task TEXT {_WHERE}", "Rank the packs of facts for a task"),
    ContextCommand("search", "retrieval.search", f"--query TEXT {_WHERE} [--limit N]", "Find facts, packs and ADRs"),
    ContextCommand("load", "retrieval.load_pack", f"--route PACK [--task TEXT] {_BUDGET}", "Show one pack of facts"),
    ContextCommand("workspace list", "retrieval.list_workspaces", "", "List a large repository's workspaces"),
    ContextCommand(
        "workspace infer", "retrieval.infer_workspace", f"[--task TEXT] {_WHERE}", "Find a task's workspace"
    ),
    ContextCommand(
        "finalize",
        "authoring.finalize",
        "--summary TEXT [--status success|partial|blocked|failed] [--files A,B] [--tests A,B] [--fixes IDS]",
        "Leave a handoff for the next turn",
    ),
    ContextCommand(
        "failure record",
        "authoring.record_failure",
        "--summary TEXT --expected TEXT --actual TEXT [--status open|fixed|wontfix] [--reporter NAME] [--files A,B] "
        "[--challenges IDS] [--fixes IDS]",
        "Record that finished work does not hold",
    ),
    ContextCommand("validate", "reports.validate", _VALIDATE, "Check formats, drift and evidence"),
    ContextCommand("doctor", "reports.validate", _VALIDATE, "The same as validate"),
    ContextCommand(
        "feature new", "authoring.new_feature", "--slug SLUG --title TEXT --summary TEXT [--dry-run]", "Start a pack"
    ),
    ContextCommand(
        "fact draft",
        "authoring.draft_fact",
        "--route PACK [--subject TEXT] [--predicate TEXT] [--object TEXT] [--src A,B] [--id ID] [--prefix ABC] "
        "[--status STATUS] [--kind KIND] [--confidence low|medium|high] [--tags A,B] [--supersedes IDS] "
        "[--evidence JSON] [--write]",
        "Print a fact or a row to fill in, or add a fact with --write",
    ),
    ContextCommand(
        "fact confirm", "authoring.confirm_facts", f"--id IDS [--route PACK] {_CHECKS}", "Say that a fact still holds"
    ),
    ContextCommand(
        "adr new",
        "authoring.new_adr",
        "--title TEXT [--status active|superseded|deprecated] [--supersedes IDS] [--tags A,B]",
        "Start a decision record",
    ),
    ContextCommand("adr list", "retrieval.list_adrs", "", "List the decision records"),
    ContextCommand(
        "changelog",
        "authoring.changelog",
        "[--write] [--rewrite] [--since YYYY-MM-DD] [--file PATH]",
        "Write a changelog from the implemented facts",
    ),
    ContextCommand("stats", "reports.show_stats", "[--since 7d|all|YYYY-MM-DD]", "Estimate the tokens that were saved"),
    ContextCommand(
        "bench run", "reports.run_bench", "[--budget TOKENS] [--allow-invalid]", "Measure recall on your tasks"
    ),
    ContextCommand("bench seed", "reports.seed_bench", "[--write]", "Make benchmark tasks from handoffs"),
    ContextCommand(
        "import",
        "authoring.import_packs",
        "--source pulpcut-kb --from DIR [--dry-run]",
        "Import facts in PulpCut's format",
    ),
    ContextCommand("review", "reports.review", "[--port N] [--open]", "Browse the facts, decisions and timeline"),
    ContextCommand("kb sharing status", "kb.status", "", "Show whether lessons may be shared"),
    ContextCommand("kb sharing set", "kb.set_mode", "local-only|preview-only|share-enabled", "Turn sharing on or off"),
    ContextCommand(
        "kb harvest",
        "kb.draft_lessons",
        "[--source context|body] [--summary TEXT] [--kind success|failure] [--expected TEXT] [--actual TEXT] "
        "[--files A,B]",
        "Draft lessons from past work",
    ),
    ContextCommand(
        "kb propose lesson",
        "kb.propose",
        "--title TEXT --problem TEXT --applies-when A,B --recommendation TEXT --why TEXT --avoid-when A,B --tags A,B "
        "[--kind lesson|anti_pattern|decision_pattern] [--confidence low|medium|high] [--dry-run]",
        "Queue a lesson",
    ),
    ContextCommand("kb search", "kb.search", "--source cq --query TEXT [--domains A,B]", "Search shared lessons"),
    ContextCommand("kb contribute", "kb.contribute", "[--dry-run] [--resend]", "Send the queued lessons"),
    ContextCommand(
        "kb cq login", "kb.log_in", "[--api-key KEY] [--url URL] [--domains A,B]", "Connect to cq, to share lessons"
    ),
    ContextCommand("kb cq status", "kb.cq_status", "", "Show the connection"),
    ContextCommand("kb cq logout", "kb.log_out", "", "Forget the key, and stop sharing"),
]
