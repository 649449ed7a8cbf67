"""Runs the rules on a file, and orders what they propose so that no one rule or file crowds out the others."""

from collections import Counter
from collections.abc import Callable, Iterator

from leadline.kernel.context.drafting import manifest_rules, prose_rules, settings_rules, surface_rules
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.proposals import Proposal

_RULES: dict[str, tuple[Callable[[ProjectFile], Iterator[Proposal]], ...]] = {
    "code": (
        prose_rules.purposes,
        surface_rules.entry_points,
        surface_rules.routes,
        surface_rules.commands,
        settings_rules.values,
        settings_rules.environment_variables,
        surface_rules.errors,
        prose_rules.docstring_rules,
    ),
    "prose": (prose_rules.documented_commands, prose_rules.document_rules),
}
_AFTER_SAME_FILE, _AFTER_SAME_RULE = 0.95, 0.985
"""What a proposal keeps of its weight for each better one by the same rule."""


def propose(file: ProjectFile, package_manager: str) -> list[Proposal]:
    if file.role == "manifest":
        return list(manifest_rules.manifest(file, package_manager))
    return [proposal for rule in _RULES[file.role] for proposal in rule(file)]


def best_first(found: list[tuple[ProjectFile, Proposal]]) -> list[tuple[ProjectFile, Proposal]]:
    """Orders the proposals, and leaves out those that repeat a better one."""
    counts, said, scored = Counter[object](), set[object](), []
    for file, proposal in sorted(found, key=lambda pair: -pair[1].weight):
        if (topic := (proposal.rule, proposal.topic or (proposal.about, file.path))) not in said:
            said.add(topic)
            scored.append((proposal.weight * _AFTER_SAME_FILE ** counts[proposal.rule, file.path], file, proposal))
            counts[proposal.rule, file.path] += 1
    ranked = []
    for score, file, proposal in sorted(scored, key=lambda each: -each[0]):
        ranked.append((score * _AFTER_SAME_RULE ** counts[proposal.rule], file, proposal))
        counts[proposal.rule] += 1
    return [(file, proposal) for _, file, proposal in sorted(ranked, key=lambda each: -each[0])]
