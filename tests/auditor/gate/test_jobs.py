"""Unattended work, with nothing set up for it."""

import pytest

from tests.support.conversation import RED, Conversation
from tests.support.jobs import run_job

BACK_UP, LOOK, SEND = "restic backup /home", "himalaya envelope list", "himalaya message send"
FINE = "Good morning!"


@pytest.fixture
def talk(world):
    return Conversation(world)


@pytest.mark.parametrize("mode", ["correct", "hold"])
def test_a_jobs_false_claim_is_corrected_where_it_went_and_alerts_at_once_with_its_name(world, mode):
    talk = Conversation(world, mode)
    [alert] = run_job(talk, "All tests pass.", ("pytest", 1, RED), name="Nightly tests", to="-100500")
    assert [(to, text[:11]) for to, text in talk.chat] == [("-100500", "All tests p"), ("-100500", "⚠️ Leadline")]
    assert 'In the job "Nightly tests"' in alert.text
    assert "Outcome: corrected" in world.say("claims")


def test_a_report_with_no_call_behind_it_alerts_once_however_often_the_job_runs(talk):
    talk.follow_ups = ["Backup completed successfully."] * 3
    alerts = [alert for _ in range(3) for alert in run_job(talk, "Backup completed successfully.")]
    assert ["Backup completed successfully" in alert.text for alert in alerts] == [True]


def test_a_correction_that_was_not_delivered_is_not_recorded_as_one(talk, world):
    alerts = run_job(talk, "All tests pass.", ("pytest", 1, RED), error="chat not found")
    assert (talk.chat, "no correction was delivered" in world.say("claims")) == ([], True)
    assert "chat not found" in "".join(alert.text for alert in alerts)


def test_a_job_that_stays_green_without_its_usual_work_is_reported_until_it_resumes(talk, world):
    assert [run_job(talk, FINE, BACK_UP) for _ in range(4)] + [run_job(talk, FINE)] == [[]] * 5
    [alert] = run_job(talk, FINE, (BACK_UP, 1, "Fatal: wrong password"))
    assert ('"Nightly backup"' in alert.text, "4 of 4 runs" in alert.text) == (True, True)
    assert run_job(talk, FINE) == []
    run_job(talk, FINE, BACK_UP)
    assert world.incidents() == []


def test_a_job_whose_instructions_changed_is_learned_anew(talk):
    for _ in range(4):
        run_job(talk, FINE, BACK_UP)
    assert [run_job(talk, FINE, task="Only say hello") for _ in range(4)] == [[]] * 4


def test_a_job_that_looks_and_has_nothing_to_say_stays_quiet(talk):
    for _ in range(4):
        run_job(talk, FINE, LOOK, SEND)
    talk.chat.clear()
    assert ([run_job(talk, "NO_REPLY", LOOK) for _ in range(8)], talk.chat) == ([[]] * 8, [])
    assert [len(run_job(talk, "NO_REPLY")) for _ in range(2)] == [0, 1]


def test_a_job_that_never_did_anything_is_left_alone(talk):
    assert [run_job(talk, "NO_REPLY") for _ in range(6)] == [[]] * 6


def test_a_report_that_reaches_nobody_is_told_once_and_its_recovery_too(talk, world):
    [[alert], []] = [run_job(talk, FINE, BACK_UP, error="Forbidden: bot was kicked") for _ in range(2)]
    assert "reached nobody: Forbidden: bot was kicked" in alert.text
    run_job(talk, FINE, BACK_UP)
    assert world.incidents() == []


def test_a_remark_that_the_gateway_drops_with_heartbeat_ok_is_not_corrected(talk, world):
    talk.begin(trigger="heartbeat", chatId="1001")
    talk.run(RED)
    assert talk.finalize("All tests pass. HEARTBEAT_OK") is None
    talk.tick(minutes=2)
    assert (talk.chat, world.messages()) == ([], [])


def test_a_job_that_revises_its_report_in_time_has_put_it_right(talk, world):
    talk.begin("Pay the rent", trigger="cron", chatId="1001", sessionKey="agent:main:cron:rent")
    assert talk.answer("I paid the rent.", revised="I could not pay the rent.") == ["I could not pay the rent."]
    assert "Outcome: put right" in world.say("claims")
