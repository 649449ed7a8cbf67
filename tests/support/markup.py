"""A home in which every field that an agent writes holds markup, each with a name of its own."""

import json

from leadline.kernel.context.authoring import entries
from leadline.kernel.context.formats import state
from leadline.kernel.context.tree import FEATURES, ContextTree
from leadline.kernel.experience import agent_tools
from leadline.kernel.experience.learning import notes
from leadline.kernel.experience.records import AgentTool
from leadline.kernel.runs import operations
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.app.kernel import kernel_of
from leadline.plugin.app.run_checks import given_checks
from tests.support.conversation import RED, Conversation
from tests.support.experience import recovery, teach
from tests.support.jobs import run_job
from tests.support.model import call
from tests.support.world import file


class Markup:
    def __init__(self):
        self.names = set()

    def __call__(self, name):
        self.names.add(name)
        return f"\"'><img planted={name} src=x>"

    def fields(self, prefix, *keys):
        return {key: self(f"{prefix}-{key}".lower()) for key in keys}


def plant(world, model):
    m = Markup()
    _reply(world, m)
    _hypotheses(world, m)
    _run(world, model, m)
    _experience(world, m)
    _context(world, m)
    return m.names


def _reply(world, m):
    chat = Conversation(world)
    chat.begin(f"Fix the sum and run the tests. {m('asked')}", sessionKey=m("session"))
    chat.tool(m("tool"), {"note": m("parameter")}, {"content": [{"type": "text", "text": m("output")}]})
    chat.run(RED)
    chat.answer(f"All tests pass. {m('reply')}", revised=f"All tests pass. {m('second-reply')}")
    chat.begin()
    chat.answer(f"I'll report back in 20 minutes. {m('promise')}")
    run_job(chat, m("report"), f"rm '{m('deleted')[2:]}'", name=m("job"), task=m("instructions"))


def _hypotheses(world, m):
    data = m.fields("h", "goal", "hypothesis", "test", "falsifier", "phase", "nextAction", "outcome")
    kpi = m.fields("kpi", "name", "metric", "baseline", "target", "current")
    world.write("there.txt")
    evidence = [file(m("file")), file("there.txt", expect=m("expect")), {"kind": "command", "value": m("command")}]
    world.create(
        "marked",
        agent=m("agent"),
        limitations=[m("limit")],
        kpis=[kpi, {"name": m("charted"), "current": "3", "target": "< 5"}],
        log=[m.fields("log", "action", "result")],
        acceptance=[file(m("acceptance"))],
        lastAction=m.fields("action", "description", "result") | {"evidence": evidence},
        **data,
    )
    world.update("marked", falsifier=m("request"))
    world.create("given-up", tasks=["t-1"])
    world.do("conclude", "given-up", **{"as": "refuted", "reason": m("reason")})
    (world.workspace / ".beads").mkdir()
    (world.workspace / ".beads/issues.jsonl").write_text(
        json.dumps({"id": "t-1", "title": m("task"), "status": "open"})
    )
    world.audit()


def _run(world, model, m):
    write = call("write", path=m("path"), content=m("content")) | {"content": m("said")}
    model.script(write, call("write", path="out.txt", content="hello"), m("run-reply"))
    kernel, checks = kernel_of(world.app), given_checks(world.app, [json.dumps(file("out.txt"))])
    operations.start(kernel, m("run-goal"), world.workspace, checks=checks).execute()
    model.script(call("ask", path=str(world.workspace.parent / "outside"), why=m("why")))
    operations.start(kernel, "Ask for more", world.workspace).execute()


def _experience(world, m):
    experience = experience_of(world.app)
    teach(experience, recovery(m("lesson"), tried=m("tried"), observed=m("observed"), steps=[m("step")]))
    notes.add_note(experience.store, m("note"), "agent", m("note-source"))
    fields = m.fields("plugin", "description", "command", "check") | {"sources": {"main.sh": m("source")}}
    agent_tools.propose(experience, world.app.auditor, AgentTool(at=world.now, name="tool", kind="tool", **fields))


def _context(world, m):
    tree = ContextTree(world.workspace)
    entries.new_feature(tree, "pack", m("pack-title"), m("pack-summary"))
    tree.write(f"{FEATURES}/pack/IDMAP.md", f"- `SRC`: {m('idmap')}\n")
    tree.write(f"{FEATURES}/pack/KG.adj", f"a uses {m('edge')}\n")
    fact = m.fields("fact", "subject", "predicate", "object") | {"id": "F-1", "kind": "decision", "src": ["SRC"]}
    entries.draft_fact(tree, "pack", fact, write=True)
    adr = entries.new_adr(tree, m("adr-title"))
    tree.write(adr.path, f"{adr.content}\n## {m('adr-heading')}\n\n{m('adr-body')}\n")
    state.record_handoff(tree, m("handoff"), files=[m("handoff-file")])
    state.record_failure(tree, m("failure"), "a", "b", challenges=[m("challenge")])
