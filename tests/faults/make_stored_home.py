"""Make a small home through the real operations, and keep it as a backup for later versions to open.

    python -m tests.faults.make_stored_home

Run it once for each format of the ledger. The file of a released format is never made again.
"""

import os
import shutil
import tempfile
from pathlib import Path

from leadline.auditor.hypotheses.intake.evidence import read_evidence
from leadline.auditor.ledger.migrations import MIGRATIONS
from leadline.bridges.base.clock import stamp
from leadline.bridges.models.providers import Provider
from leadline.kernel.runs import operations
from leadline.plugin.app.kernel import kernel_of, providers_of
from leadline.plugin.app.learning import learn_from_ledger
from leadline.plugin.operations.backup.save import back_up
from tests.support.beads import record, write_export
from tests.support.conversation import RED, Conversation
from tests.support.model import ScriptedModel, call
from tests.support.world import World, action, file

STORED = Path(__file__).with_name("stored_homes")


def fill(world):
    talk = Conversation(world)
    commit = {"kind": "commit", "value": world.repo.commit({"export.py": "ROWS = 1000\n"})}
    world.create("export", acceptance=[file("orders.csv")], tasks=["shop-1"], log="Began", **action(commit))
    world.update("export", **action(file("orders.csv"), description="Wrote the orders"))
    world.write("orders.csv")
    world.create("notes", **action(file("notes.md")))
    world.create("cache", kpis=[{"name": "p95", "target": "< 200"}])
    world.do("conclude", "cache", **{"as": "refuted", "reason": "Größere Caches sind langsamer"})
    write_export(world.workspace, [record("shop-1", status="closed", closed_at=stamp(world.now), close_reason="Done")])
    world.audit()
    world.do("conclude", "export", **{"as": "confirmed"})

    talk.run(RED)
    talk.follow_ups = ["One test still fails. I'll report back in 20 minutes."]
    talk.answer("All tests pass.")
    with ScriptedModel() as model:
        providers_of(world.app).add(Provider(name="local", host=model.url, model="scripted"))
        providers_of(world.app).use("local")
        model.script(call("write", path="out.txt", content="hello"), "Done.")
        checks = [read_evidence(file("out.txt", expect="hello"), "check")]
        operations.start(kernel_of(world.app), "Put hello in out.txt", world.workspace, checks=checks).execute()
    learn_from_ledger(world.app)

    world.app.attach_gateway(None)
    world.create("limits", acceptance=[file("a"), file("b")])
    world.update("limits", acceptance=[file("a")])


def main():
    with tempfile.TemporaryDirectory(prefix="leadline-", dir="/tmp") as folder:
        # With git alone on the path, tasks are read from their file.
        Path(folder, "git").symlink_to(shutil.which("git"))
        os.environ.update(
            PATH=folder, HOME=folder, OPENCLAW_STATE_DIR=f"{folder}/state", LEADLINE_HOME=f"{folder}/home"
        )
        fill(world := World(folder))
        print(back_up(world.app, STORED / f"format-{len(MIGRATIONS)}.zip"))


if __name__ == "__main__":
    main()
