from leadline.plugin.service.hooks import HookCall, Hooks


class Turns:
    def __init__(self):
        self.briefing = "One incident."
        self.hooks = Hooks(lambda agent: self.briefing)

    def __call__(self, run, hook="before_prompt_build", deadline=None, **context):
        context = {"sessionKey": "main", "sessionId": "first", "runId": run} | context
        result = self.hooks.handlers[hook](HookCall.model_validate({"context": context, "deadline": deadline}))
        return result and result["prependContext"]


def test_a_briefing_is_repeated_only_when_it_changes():
    turn = Turns()
    assert [turn("1"), turn("2"), turn("3")] == ["One incident.", None, None]
    turn.briefing = ""
    assert turn("4") is None
    turn.briefing = "One incident."
    assert turn("5") == "One incident."


def test_a_retry_a_reset_a_compaction_and_another_session_are_each_briefed():
    turn = Turns()
    assert all([turn("1"), turn("1"), turn("2", sessionKey="other"), turn("3", sessionId="second")])
    turn("4", "after_compaction")
    assert turn("5", sessionId="second")


def test_a_briefing_that_came_too_late_is_given_again():
    turn = Turns()
    assert [turn("1", deadline=0), turn("2")] == [None, "One incident."]
