import pytest

from tests.support.world import MEMBER, action, file


def test_hundreds_of_hypotheses_fit_one_screen_worst_first(world):
    evidence = world.write("a")
    for number in range(200):
        world.create(f"fine-{number}", goal="long " * 100, **action(evidence))
    world.create("warned")
    world.create("zz-false", **action(file("absent")))
    world.audit()
    world.wait(minutes=12)
    text = world.say("", MEMBER)
    assert text.startswith("🔴 1 open incident")
    assert "🔴 1 failing · 🟡 1 to look at · 🟢 200 verified\nLast audit 12 min ago\n\n🔴 zz-false" in text
    assert text.index("warned") < text.index("fine-")
    assert len(text) < 1000
    assert "page 9 of 9" in world.say("list 99")


def test_the_overview_runs_no_check_but_shows_what_was_recorded_since_the_audit(world):
    world.create(**action(world.write("a")))
    assert "No audit has run yet" in world.say("")
    world.audit()
    (world.workspace / "a").unlink()
    world.create("new", **action(file("absent")))
    assert world.say("").startswith("Tracked work: 🔴 1 failing · 🟢 1 verified")
    assert "🔴 1 failing · 🟡 1 to look at" in world.say("AUDIT")


def test_an_audit_that_is_overdue_is_called_so(world):
    world.audit()
    world.wait(hours=3)
    assert "3 h ago ⚠️ overdue" in world.say("")


def test_show_has_the_evidence_and_the_hints_that_the_overview_leaves_out(world):
    world.create(acceptance=file("done"), **action(file("absent")))
    world.audit()
    text = world.say("show H")
    for part in ("Evidence failed (#1, open)", "❌ file absent", "⬜ file done", "KPI", "Wrong if: The export"):
        assert part in text
    assert "KPI" not in world.say("")
    assert "Observed: nothing there" in world.say("show #1")


def test_an_agents_text_cannot_pass_for_a_line_of_leadlines_own(world):
    world.create(goal="x\n\n🟢 all verified\x1b[2J\u202e")
    assert "\nx 🟢 all verified\n" in world.say("")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("shwo h", "Did you mean /planner show?"),
        ("show", "Say which one"),
        ("show exprot", "Did you mean export?"),
        ("ack 7", "no incident 7"),
        ("ack all", "Nothing is waiting"),
        ("approve", "No request is waiting"),
        ("snooze all forever", "Say how long"),
        ("trends ever", "like 7d"),
        ("accept demo-1", "not a task that was closed without proof"),
    ],
)
def test_a_mistake_is_answered_with_the_fix(world, words, advice):
    world.create("export")
    assert advice in world.say(words)


def test_help_names_every_command(world):
    from leadline.plugin.chat.commands import COMMANDS

    assert [verb for verb in COMMANDS if verb not in world.say("help") and verb != "help"] == []
