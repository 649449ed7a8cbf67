"""The commands. A row's flags are both its usage line and what is parsed; those in brackets are optional."""

import re
from dataclasses import dataclass

_WHERE = "[--workspace SLUG] [--paths A,B]"
_BUDGET = "[--budget TOKENS] [--expand IDS|all]"
_CHECKS = "[--run-commands] [--fetch]"
_VALIDATE = f"[--strict] [--stale-after DAYS] {_CHECKS}"
_FLAG = re.compile(r"(\[?)--([a-z-]+)(?: (?![\[-])([^\s\]]+))?")


@dataclass(frozen=True)
class Command:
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
        """For each flag, what stands for its value; empty for a switch."""
        return {name: value for _, name, value in _FLAG.findall(self.flags)}

    @property
    def required(self) -> list[str]:
        return [name for optional, name, _ in _FLAG.findall(self.flags) if not optional]


COMMANDS = [
    Command(
        "init", "writing.init", "[--agents A,B] [--yes] [--dry-run]", "Set up docs/context and agents' instructions"
    ),
    Command("resume", "reading.resume", f"--task TEXT {_WHERE} {_BUDGET}", "Facts, handoff and failures for a task"),
    Command("route", "reading.route", f"--task TEXT {_WHERE}", "The packs that a task is about"),
    Command("search", "reading.search", f"--query TEXT {_WHERE} [--limit N]", "Find facts, packs and ADRs"),
    Command("load", "reading.load", f"--route PACK [--task TEXT] {_BUDGET}", "One pack, within a budget"),
    Command("workspace list", "reading.list_workspaces", "", "The workspaces of a large repository"),
    Command("workspace infer", "reading.infer_workspace", f"[--task TEXT] {_WHERE}", "Which one a task belongs to"),
    Command(
        "finalize",
        "writing.finalize",
        "--summary TEXT [--status success|partial|blocked|failed] [--files A,B] [--tests A,B] [--fixes IDS]",
        "Leave a handoff for the next turn",
    ),
    Command(
        "failure record",
        "writing.record_failure",
        "--summary TEXT --expected TEXT --actual TEXT [--status open|fixed|wontfix] [--reporter NAME] [--files A,B] "
        "[--challenges IDS] [--fixes IDS]",
        "Record that finished work does not hold",
    ),
    Command("validate", "checking.validate", _VALIDATE, "Check formats, drift and evidence"),
    Command("doctor", "checking.validate", _VALIDATE, "The same as validate"),
    Command(
        "feature new", "writing.new_feature", "--slug SLUG --title TEXT --summary TEXT [--dry-run]", "Start a pack"
    ),
    Command(
        "fact draft",
        "writing.draft_fact",
        "--route PACK --subject TEXT --predicate TEXT --object TEXT --src A,B [--id ID] [--prefix ABC] "
        "[--status STATUS] [--kind KIND] [--confidence low|medium|high] [--tags A,B] [--supersedes IDS] "
        "[--evidence JSON] [--write]",
        "Print a fact, or add it with --write",
    ),
    Command(
        "fact confirm", "writing.confirm_facts", f"--id IDS [--route PACK] {_CHECKS}", "Say that a fact still holds"
    ),
    Command(
        "adr new",
        "writing.new_adr",
        "--title TEXT [--status active|superseded|deprecated] [--supersedes IDS] [--tags A,B]",
        "Start a decision record",
    ),
    Command("adr list", "reading.list_adrs", "", "The decision records"),
    Command(
        "changelog",
        "writing.changelog",
        "[--write] [--rewrite] [--since YYYY-MM-DD] [--file PATH]",
        "A changelog from the implemented facts",
    ),
    Command("stats", "checking.stats", "[--since 7d|all|YYYY-MM-DD]", "Tokens that budgets have saved"),
    Command("bench run", "checking.run_bench", "[--budget TOKENS] [--allow-invalid]", "Measure recall on your tasks"),
    Command("bench seed", "checking.seed_bench", "[--write]", "Make benchmark tasks from handoffs"),
    Command("import", "writing.import_packs", "--source pulpcut-kb --from DIR [--dry-run]", "Import a PulpCut base"),
    Command("review", "checking.review", "[--port N] [--open]", "Everything, joined up"),
    Command("kb sharing status", "sharing.status", "", "Whether lessons may be shared"),
    Command("kb sharing set", "sharing.set_mode", "local-only|preview-only|share-enabled", "Choose that"),
    Command(
        "kb harvest",
        "sharing.harvest",
        "[--source context|body] [--summary TEXT] [--kind success|failure] [--expected TEXT] [--actual TEXT] "
        "[--files A,B]",
        "Draft lessons from past work",
    ),
    Command(
        "kb propose lesson",
        "sharing.propose",
        "--title TEXT --problem TEXT --applies-when A,B --recommendation TEXT --why TEXT --avoid-when A,B --tags A,B "
        "[--kind lesson|anti_pattern|decision_pattern] [--confidence low|medium|high] [--dry-run]",
        "Queue a lesson",
    ),
    Command("kb search", "sharing.search", "--source cq --query TEXT [--domains A,B]", "Search shared lessons"),
    Command("kb contribute", "sharing.contribute", "[--dry-run] [--resend]", "Send the queued lessons"),
    Command("kb cq login", "sharing.log_in", "[--api-key KEY] [--url URL] [--domains A,B]", "Connect to cq"),
    Command("kb cq status", "sharing.cq_status", "", "Show the connection"),
    Command("kb cq logout", "sharing.log_out", "", "Forget the key, and stop sharing"),
]
