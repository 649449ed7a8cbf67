from leadline.auditor.reports.briefing import OPEN_INCIDENTS
from leadline.plugin.hosts.openclaw.briefings import Briefings
from leadline.plugin.hosts.openclaw.events import HookCall


class Turns:
    def __init__(self):
        self.briefing = "One hypothesis."
        self.briefings = Briefings()

    def __call__(self, run, step="tell", deadline=None, **context):
        context = {"sessionKey": "main", "sessionId": "first", "runId": run} | context
        call = HookCall.model_validate({"context": context, "deadline": deadline})
        return (self.briefings.tell(call, self.briefing) if step == "tell" else self.briefings.forget(call)) or None


def test_an_open_incident_is_in_every_prompt():
    turn = Turns()
    turn.briefing = OPEN_INCIDENTS
    assert [turn("1"), turn("2")] == [OPEN_INCIDENTS] * 2


def test_a_briefing_is_repeated_only_when_it_changes():
    turn = Turns()
    assert [turn("1"), turn("2"), turn("3")] == ["One hypothesis.", None, None]
    turn.briefing = ""
    assert turn("4") is None
    turn.briefing = "One hypothesis."
    assert turn("5") == "One hypothesis."


def test_a_retry_a_reset_a_compaction_and_another_session_are_each_briefed():
    turn = Turns()
    assert all([turn("1"), turn("1"), turn("2", sessionKey="other"), turn("3", sessionId="second")])
    turn("4", "forget")
    assert turn("5", sessionId="second")


def test_a_briefing_that_came_too_late_is_given_again():
    turn = Turns()
    assert [turn("1", deadline=0), turn("2")] == [None, "One hypothesis."]
