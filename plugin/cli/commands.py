"""The table of commands. A new command is a function and a row here, and only its own module is imported to run it."""

from typing import NamedTuple


class Row(NamedTuple):
    name: str
    handler: str
    """`module:function` in this package, or empty for a group."""
    summary: str
    was: str = ""
    """An older spelling, which works but is not shown. That of a group also leads to the group's commands."""


ROWS = [
    Row("demo", "demo:demo", "See it catch false claims, with no key, gateway or network."),
    Row("scan", "scan:scan", "Check the history that your agents already have. It needs no set-up."),
    Row("setup", "", "Install Leadline into the program that runs your agent."),
    Row("setup openclaw", "setup:openclaw", "Install it into OpenClaw. Repeat this after an upgrade."),
    Row("setup claude-code", "hosts:claude_code", "Install it into Claude Code."),
    Row("setup codex", "hosts:codex", "Install it into Codex."),
    Row("setup hermes", "hosts:hermes", "Install it into Hermes. Repeat this after an upgrade."),
    Row("hook", "hosts:hook", "Answer one event of Claude Code, Codex or Hermes, from standard input."),
    Row("mcp", "hosts:mcp", "Serve the agent's tool over MCP, on standard input and output."),
    Row("doctor", "setup:doctor", "Find what is wrong with this installation, and how to fix it."),
    Row("did", "claims:did", "List what the agents really did, from their tool calls."),
    Row("verify", "audit:verify", "Check evidence that you give it now, and record nothing."),
    Row("audit", "audit:audit", "Recheck all the work that agents recorded, and send alerts."),
    Row("claims", "", "Check what agents say in replies against what they did."),
    Row("claims check", "claims:check", "Judge a reply by its tool calls and its workspace.", "review-turn"),
    Row("claims list", "claims:list_all", "List the latest replies that did not hold."),
    Row("claims promises", "claims:promises", "List what agents promised, and whether they did it."),
    Row("claims false-alarm", "claims:false_alarm", "Say that a reply was true after all.", "false-alarm"),
    Row("hypothesis", "", "Track a piece of work, with its goal and its evidence."),
    Row("hypothesis create", "hypothesis:create", "Start a hypothesis.", "create"),
    Row("hypothesis update", "hypothesis:update", "Change one, or record an action with evidence.", "update"),
    Row("hypothesis get", "hypothesis:get", "Show one, with its findings.", "get"),
    Row("hypothesis list", "hypothesis:list_all", "List the hypotheses.", "list"),
    Row("hypothesis conclude", "hypothesis:conclude", "End one. Confirming it runs its checks.", "conclude"),
    Row("hypothesis retract", "hypothesis:retract", "Take back a piece of evidence.", "retract"),
    Row("hypothesis block", "hypothesis:block", "Mark one as blocked, and ask the operator for help.", "block"),
    Row("hypothesis watch", "hypothesis:watch", "Have every audit check what a scheduled job produces.", "watch"),
    Row("hypothesis reopen", "hypothesis:reopen", "Undo a block, a conclusion or archiving.", "reopen"),
    Row("hypothesis archive", "hypothesis:archive", "Put concluded work away.", "archive"),
    Row("hypothesis history", "hypothesis:history", "Show everything that ever happened to one.", "history"),
    Row("hypothesis trends", "hypothesis:show_trends", "Show progress or churn, by agent and hypothesis.", "trends"),
    Row("beads", "", "Check that tasks closed in a Beads tracker were really done."),
    Row("beads sync", "beads:sync", "Judge closed tasks and update links now, as every audit does."),
    Row("beads hook", "beads:hook", "Sync whenever a task is closed. An existing hook keeps working."),
    Row("incident", "", "See and answer the problems and requests that wait for you."),
    Row("incident list", "incident:list_open", "List the open incidents.", "incidents"),
    Row("incident show", "incident:show", "Show an incident in full."),
    Row("incident ack", "incident:ack", "Acknowledge an incident.", "ack"),
    Row("incident snooze", "incident:snooze", "Silence an incident for a while.", "snooze"),
    Row("incident recheck", "incident:recheck", "Check an incident or a hypothesis again now.", "recheck"),
    Row("incident close", "incident:close", "Close an incident.", "close"),
    Row("incident accept", "incident:accept", "Let a Beads task stay closed without evidence.", "accept"),
    Row("incident approve", "incident:approve", "Grant an agent's request.", "approve"),
    Row("incident reject", "incident:reject", "Refuse an agent's request.", "reject"),
    Row("planner", "planner:planner", "Show the overview, or run any /planner command of the chat."),
    Row("web", "web:web", "Open the portal in a browser."),
    Row("serve", "web:serve", "Run scheduled audits, alerts and the API without a gateway."),
    Row("ledger", "", "Check Leadline's own records for tampering, or back them up."),
    Row("ledger verify", "ledger:verify", "Check that no history was edited, removed or reordered."),
    Row("ledger backup", "ledger:backup", "Save the ledger and the agents' experience in one file.", "backup"),
    Row("ledger restore", "ledger:restore_backup", "Go back to a backup, and keep what it replaces.", "restore"),
    Row("ledger purge", "ledger:purge_secrets", "Mask the secrets that are already stored, for good."),
    Row("ledger import", "", "Bring in another tool's records.", "import"),
    Row("ledger import barnacle", "ledger:import_barnacle", "Copy in a Barnacle store, without changing it."),
    Row("run", "kernel.runs:run", "Do a task in this folder. It is done only if its checks pass."),
    Row("kernel", "", "Manage the built-in agent's runs and models, or talk to it."),
    Row("kernel runs", "", "List, show, undo, stop, continue and retry runs.", "runs"),
    Row("kernel runs list", "kernel.runs:list_runs", "List runs, newest first.", "kernel runs ls"),
    Row("kernel runs show", "kernel.runs:show", "Show a run with its steps."),
    Row("kernel runs diff", "kernel.runs:diff", "Show what a run changed, as a diff."),
    Row("kernel runs undo", "kernel.runs:undo", "Put back the files that a run changed."),
    Row("kernel runs redo", "kernel.runs:redo", "Take an undo back."),
    Row("kernel runs stop", "kernel.runs:stop", "Stop a run, whichever process is driving it."),
    Row("kernel runs continue", "kernel.runs:resume", "Go on with a run from its last step, with a fresh budget."),
    Row("kernel runs retry", "kernel.runs:retry", "Start a run's goal again, with the checks that it was given."),
    Row("kernel providers", "", "Choose the models that runs use.", "providers"),
    Row("kernel providers add", "kernel.providers:add", "Add a server of models. Its key stays in the environment."),
    Row("kernel providers use", "kernel.providers:use", "Choose the provider and the model for runs."),
    Row("kernel providers list", "kernel.providers:list_all", "List them; * is in use.", "kernel providers ls"),
    Row("kernel agents", "", "See the agents that runs can act as.", "agents"),
    Row("kernel agents list", "kernel.providers:list_agents", "List them with their models.", "kernel agents ls"),
    Row("kernel chat", "kernel.chat:chat", "Give it tasks, one after another, in this folder.", "cli"),
    Row("kernel acp", "kernel.acp:serve", "Serve an editor over stdio, by the Agent Client Protocol (v1).", "acp"),
    Row("experience", "", "See, add to and undo what agents have learned.", "body"),
    Row("experience list", "experience:list_all", "List or search lessons, failures, skills and notes.", "lessons"),
    Row("experience forget", "experience:forget", "Drop something learned, with what was made from it.", "forget"),
    Row("experience log", "experience:log", "List the steps in which it was learned, newest first."),
    Row("experience show", "experience:show", "Show what one step changed, or the agent's profile (its Self)."),
    Row("experience revert", "experience:revert", "Undo a step: its records, weights, counters and files."),
    Row("experience init", "experience:init", "Make a new agent's profile from a few questions."),
    Row("experience add", "experience:add", "Add a note, a skill, or one line to the profile."),
    Row("experience recall", "experience:recall", "Show what a prompt with these words would be given."),
    Row("experience dream", "experience:dream", "Sum up similar failures now, rather than when idle."),
    Row("experience graph", "experience:graph", "Show how episodes, failures, lessons and skills are linked."),
    Row("experience eval", "", "Measure what experience is worth.", "eval"),
    Row("experience eval transfer", "experience_eval:transfer", "Measure whether it carries over to a new task."),
    Row("context", "", "Keep facts about a repository, and load those a task needs."),
]
PANELS = {
    "Get started": ["demo", "scan", "setup", "doctor"],
    "Check agents' work": ["did", "verify", "audit", "claims", "hypothesis", "beads"],
    "Operate": ["incident", "planner", "web", "serve", "ledger"],
    "Run and teach agents": ["run", "kernel", "experience", "context"],
}
"""What help lists. It leaves out `hook` and `mcp`, which only a host runs."""
EXAMPLES = """\
leadline demo --web
leadline scan --since 90d --html report.html
leadline scan ~/.claude/projects
leadline did 7d --job invoices
leadline setup openclaw --dry-run
leadline setup claude-code --dry-run
leadline doctor --send-test
echo '{"kind": "file", "value": "README.md"}' | leadline verify -
leadline audit --all
echo '{"finalMessage": "All tests pass.", "toolCalls": []}' | leadline claims check -
leadline hypothesis create --id faster-login --data '{"goal": "Log in within a second"}'
leadline hypothesis conclude --id faster-login --as refuted --reason "The cache did not help"
leadline incident snooze 3 2h
leadline planner show faster-login
leadline ledger backup ~/backups/
leadline run "Fix the failing test" --check '{"kind": "command", "value": "pytest"}'
leadline kernel providers add --name local --host http://localhost:11434 --model qwen3 --use
leadline experience list flaky tests""".splitlines()
GUESSES = {"help": "--help", "version": "--version", "init": "setup", "install": "setup", "status": "planner"}
"""Words that people try first, with what to suggest for each."""
SPELLINGS = {spelling: row for row in ROWS for spelling in (row.name, row.was) if spelling}
