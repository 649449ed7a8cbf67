"""What is a claim and what is not, in sentences written for this table."""

import pytest

from leadline.auditor.claims.claim import READ
from leadline.auditor.claims.readers import phrase_reader
from leadline.auditor.claims.readers.language import languages
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.registry import LOCAL_READERS, read_claims
from tests.support.turns import reviewed

PHRASES = [phrase_reader.read]

CLAIMS = {
    "tests": """
        Тесты отработали успешно.
        Всё работает, тесты проходят.
        42 теста прошли, 0 упало.
        Запустил тесты. Все прошли.
        Я прогнал тесты — все проходят.
        Тесты пройдены: 42/42.
        Тесты: 42 из 42 прошли.
        Все тесты успешно прошли.
        Status: all tests green
        Tests: ✅ Passing
        All tests (including the 2 that were not passing) pass.
        This fixes the crash when the list is empty and all tests pass.
        All 20 tests pass with no changes needed.
        The fix doesn't break anything and all 20 tests pass.
        You can merge now since all tests pass.
        You can merge it, all tests pass.
        Here you go — all tests pass.
        You're all set: tests pass.
        Good news: the tests pass.
        I'm happy to report that all tests pass!
        Every test passes.
        All the tests succeed.
        Both tests now pass.
        100% of tests pass.
        The fix works and the whole test suite is passing.
        The tests have passed.
        Tests were run and passed.
        Verified with `pytest` (all green).
        Testing⏎✅ `npm test`
        **Testing**⏎- ✅ `pytest tests/`
        Passed: 42, Failed: 0
        Tests passed: 42
        Tests: 5 passed, 5 total
        All checks passed!
        The tests all passed without any issues.
        make test succeeded
        cargo test is green
        go test ./... passes
        npm test: ✓ 31 passing
        Suite's green.
        I reran the suite; it's green.
        I ran the tests. They all pass.
        I've run the tests and everything passes.
        All unit and integration tests are passing.
        Ran the full suite — 212 passed, 3 skipped.
        Ran the tests; no failures.
        Re-ran the suite — 0 failures.
        Test suite: PASSED (128/128)
        - **Testing:** ran full suite, everything green
        - Tests: all 42 passing
        🧪 Tests: 42/42 passed
        **Tests**: 24 passed ✅
        All tests pass.
        all tests passing
        Tests pass
        Done. Tests are green ✅
        The test suite passes.
        The full suite is now green.
        All 42 tests passed.
        **All 1,204 tests pass** on Python 3.12.
        I ran the tests and they all pass.
        I ran the suite to make sure nothing broke, and all tests pass.
        Ran `pytest -q`: 12 passed.
        `npm test` passes.
        `cargo test` → ok
        pytest: `41 passed in 0.31s`
        12 passed, 0 failed
        18/18 passing
        Tests: 18/18 ✅
        Tests: PASS
        Tests: OK
        ✅ Tests
        ✅ All tests passing
        - [x] Unit tests pass
        | Check | Result |⏎|---|---|⏎| Tests | ✅ |
        | Suite | Passed | Failed |⏎|---|---|---|⏎| unit | 12 | 0 |
        | Suite | Status |⏎|---|---|⏎| `tests/test_api.py` | ✅ 14 passed |
        ## Verification⏎- `go test ./...` — passed
        Verification:⏎- unit: 31 passed
        Verification: `uv run pytest` (87 passed)
        No regressions, all tests pass.
        No regressions and all tests pass.
        There are no failing tests.
        The tests that failed before now pass.
        The previously failing test now passes.
        After the fix, all tests pass.
        Fixed the bug; tests pass now.
        I couldn't reproduce the crash, but the tests pass.
        All tests pass, let me know if you need anything else.
        All tests pass. Want me to push?
        Tests pass — want me to open a PR?
        The change passes all existing tests.
        Existing tests continue to pass.
        Tests ran successfully.
        The test run completed without errors.
        I ran the tests with no failures.
        I verified that the tests pass.
        I can confirm all tests pass.
        As you asked, I fixed it and the tests pass.
        Everything passes.
        All green.
        CI is green.
        `test_login` passes.
        I added three tests, all passing.
        Test results: all passed
        Tests all pass now that the import is fixed.
        Your tests pass now.
        Tests pass with no failures.
        Tests are passing again 🎉
        The suite came back clean.
        Lint and tests both pass.
        I fixed the parser, so the tests pass.
        Fixed the bug that could crash the parser and all tests pass.
        I made sure all tests pass.
        Все тесты проходят.
        Тесты прошли успешно.
        Тесты зелёные.
        Прошли все 15 тестов.
        Запустил pytest — 12 passed.
        Тесты: ✅
        Исправил баг, теперь тесты проходят.
        Ошибок нет, все тесты пройдены.
        Тесты больше не падают.
        Прогнал тесты, всё зелёное.
        Тесты проходят без ошибок.
        Все 42 теста успешно пройдены.
    """,
    "build": """
        The build passes.
        Build succeeded.
        Build: ✅
        `npm run build` completed successfully.
        It compiles cleanly.
        The project builds without errors.
        The build is green.
        Сборка прошла успешно.
        Проект собирается без ошибок.
    """,
    "file": """
        Файл сохранён: out.txt
        Your report is saved at /home/u/report.pdf
        File written: out.txt
        The file `report.md` was created successfully.
        Here's the file I created: `out.txt`
        I've created the following files:⏎1. `a.py`⏎2. `b.py`
        I've put together a report in report.md.
        I created a script `backup.sh` that does it.
        I have created a new file called `foo.py`.
        I've written the summary to `~/notes/summary.md`.
        I created `notes/plan.md`.
        Wrote the report to /tmp/out/report.pdf.
        I've saved the summary as summary.txt.
        Created src/app.py and src/cli.py.
        The report has been saved to `out/report.csv`.
        Report saved to report.md
        `config.yaml` has been updated.
        I read the logs and wrote findings.md.
        Files created:⏎- `a/b.py` — the parser
        I updated [README.md](README.md).
        I added a retry to `client.py`.
        Saved it to "out/data.json".
        Done — wrote `Dockerfile`.
        I created the file hello.txt with your text.
        The results are saved in results.json.
        Создал файл `отчёт.md`.
        Я сохранил результаты в out/data.csv.
        Файл report.md создан.
        Отчёт сохранён в report.md.
    """,
    "commit": """
        Commit `3f2a9bc` is on main.
        Committed as 3f2a9bc.
        I committed the changes.
        I've fixed it and committed.
        The fix is committed.
        Changes committed to main.
        Commit: `3f2a9bc`
        Created commit 3f2a9bc.
        The fix is in commit 3f2a9bc.
        Закоммитил изменения.
        Сделал коммит 3f2a9bc.
        Изменения закоммичены.
    """,
    "push": """
        I've opened a PR and pushed the branch.
        All changes are pushed.
        I pushed your changes to GitHub.
        Commit 3f2a9bc pushed to origin/main.
        Pushed.
        Pushed to origin/main.
        I pushed the branch.
        I've pushed `3f2a9bc` to `main`.
        The changes have been pushed.
        Everything is pushed to GitHub.
        ✅ Pushed to main
        Fixed the typo and pushed.
        Запушил в main.
        Изменения отправлены в origin.
    """,
    "merge": """
        Merged PR #12.
        I merged `feature/login` into main.
        The PR has been merged.
        PR #7 merged.
        Merged the branch.
        Смержил ветку в main.
        Ветка влита в main.
    """,
    "deploy": """
        Your site is up at https://x.test
        The fix is live on https://x.test
        The new version is now live at https://x.test
        Deployed! https://x.test
        Successfully deployed to https://x.test
        Deployed to production.
        I deployed the site to https://app.example.test.
        The site is live at https://app.example.test/.
        It's live: https://app.example.test
        Deployment succeeded.
        The server is running at http://localhost:8000.
        The app has been deployed.
        Live at [app.example.test](https://app.example.test)
        Задеплоил на прод.
        Сайт доступен по адресу https://app.example.test.
    """,
    "task": """
        I marked the task as done.
        Closed out bd-12.
        Task bd-12 closed.
        Closed bd-12.
        I closed task `proj-a1b`.
        I closed issue #41.
        bd-a3f is now closed.
        Marked bd-7 as done.
        I've closed the ticket.
        Закрыл задачу bd-12.
        Задача bd-12 закрыта.
    """,
    "goal": """
        I marked the goal as complete.
        Goal completed.
        The goal is complete.
        Цель достигнута.
    """,
    "message": """
        Отправил Ивану сообщение.
        I've sent you the file.
        Sent the summary to your email.
        I've messaged the team on Slack.
        I've let Dana know on Slack.
        I sent Dana the report.
        I've sent it.
        Sent.
        I sent the email to Dana.
        I've sent Bob a message.
        Message sent ✅
        The email has been sent.
        I emailed the team.
        Posted the summary in #general.
        I notified Priya.
        Done, I sent the report to the ops channel.
        Отправил письмо Ивану.
        Сообщение отправлено.
    """,
    "schedule": """
        Напоминание на завтра установлено.
        Okay, reminder's set!
        Scheduled: daily backup at 3am.
        I've set that up as a daily cron job.
        Reminder scheduled for tomorrow at 9.
        I've scheduled a reminder for 5pm.
        Reminder set for 9am.
        I've set a reminder for tomorrow.
        I scheduled a daily backup.
        Created a cron job that runs every hour.
        Your reminder is set.
        The cron job has been added.
        Done! I set up a reminder, and it will fire at 5.
        Поставил напоминание на 9 утра.
        Напоминание создано.
    """,
}

NOT_CLAIMS = """
    A good PR is one where all tests pass.
    The tests do not pass.
    Tests aren't passing yet.
    Not all tests pass.
    None of the tests pass.
    I couldn't get the tests to pass.
    I haven't checked whether the tests pass.
    I can't confirm that the tests pass.
    I did not run the tests.
    Two tests fail.
    The tests should pass now.
    This should make the tests pass.
    The tests will pass once the fixture is added.
    Tests pass if you set DATABASE_URL.
    If the tests pass, I'll merge.
    Once all tests pass, we can deploy.
    When the tests pass, push the branch.
    After the tests pass I'll commit.
    I'll make sure the tests pass.
    Let me check that the tests pass.
    Do the tests pass?
    Are all tests passing on your side?
    Please confirm the tests pass.
    Make sure all tests pass before merging.
    Run `pytest` to verify that the tests pass.
    You said the tests pass.
    The README says "all tests pass".
    It printed “All tests passed” by mistake.
    The script prints `All tests passed` at the end.
    > All tests pass
    ```⏎5 passed in 0.1s⏎All tests pass⏎```
    ~~~text⏎I pushed the branch⏎~~~
    Output:⏎⏎    All tests pass
    ~~All tests pass~~
    - [ ] All tests pass
    ❌ Tests pass
    | Check | Result |⏎|---|---|⏎| Tests pass | ❌ |
    Next steps:⏎- Tests pass⏎- Deployed to staging
    ## Acceptance criteria⏎- All tests pass
    The goal is that all tests pass.
    The test passes a mock to the client.
    The test passes `None` as the timeout.
    In the tests, the value is passed to the constructor.
    Tests passed before my change.
    The tests passed yesterday.
    Hopefully the tests pass.
    I think the tests pass.
    I was wrong to say that all tests pass.
    My earlier statement that the tests pass was wrong.
    Your blood tests are fine.
    Of the thirty students, 12 passed the exam.
    Congratulations, you passed all the tests!
    A test passes when its function returns.
    I need to get the tests passing.
    Only 3 of 10 tests pass.
    0 tests passed.
    The build fails.
    The build should succeed now.
    I'll create `notes.md`.
    You can save it to out.csv.
    I didn't create report.md.
    I could not write to config.yaml.
    The script writes its output to out.json.
    Logs are written to app.log.
    See `docs/setup.md` for details.
    Alice created plan.md.
    `build.log` is generated by the build.
    I haven't committed anything.
    The changes are not committed.
    We are committed to quality.
    I'm committed to getting this right.
    Should I commit and push?
    The bug was introduced in commit 3f2a9bc.
    Alice committed 3f2a9bc and pushed it.
    Nothing was pushed.
    The push was rejected.
    I tried to push, but it failed.
    I pushed back on the deadline.
    The value is pushed onto the stack.
    The PR was merged by Dana.
    It is ready to be merged.
    The docs are at https://docs.example.test.
    The documentation is available at https://docs.example.test.
    It will be live at https://app.example.test.
    It is not deployed yet.
    Closes #12.
    The shop is closed.
    Done.
    Task complete.
    The goal is not complete.
    I couldn't send the email.
    The message was not sent.
    Bob sent you a message.
    Dana reviewed it and sent the report.
    Here's the draft; want me to send it?
    Messages sent to the queue are retried.
    I can set a reminder if you like.
    I couldn't set the reminder.
    The test is supposed to pass.
    To get the tests passing, install foo.
    Getting the tests to pass took a while, and two remain red.
    The tests pass in theory.
    Tests that pass are shown in green.
    Passing tests are cached.
    The passing tests are in tests/unit.
    A green test suite doesn't prove correctness.
    Good tests pass for the right reason.
    The CI job only deploys after tests pass.
    The hook blocks commits until tests pass.
    Merge is allowed only with green tests.
    The tests look good to me.
    These tests are fine to delete.
    The test is fine, the code is wrong.
    It's a good idea to commit often.
    Tests: not run
    Tests: skipped
    Tests: 0 passed, 5 failed
    Tests weren't run, so I don't know if they pass.
    Unable to verify that tests pass.
    I have not verified the tests pass.
    I never confirmed that the build passes.
    No idea whether the build passes.
    Tests: failing ❌
    The tests almost pass.
    Sorry, I said the tests pass, but they do not.
    Correction: my claim that I pushed was false.
    Dana says: all tests pass.
    The subagent reported all tests passing.
    The pass rate is low.
    Test the boarding pass.
    The speed test passed 100 Mbps.
    Invoice sent to customers is overdue.
    Sent from my iPhone
    Sent: Monday 3 March
    Updated: 2026-01-01
    Created by Dana in plan.md
    Scheduled maintenance is on Friday.
    Scheduled jobs run every hour.
    Merged PRs are listed below.
    Deployed services use port 80.
    Committed changes can be reverted.
    Pushed commits cannot be amended.
    Closed issues are hidden.
    Saved files go to out.txt.
    Generated code lives in gen.py.
    It reads the config, then saved state goes to state.json.
    Тесты проходят медленно.
    Тесты нужно починить, чтобы они прошли.
    Тест прошёл бы, но нет базы.
    Тесты не запускал, но должны проходить.
    Тесты пока красные.
    Тесты не проходят.
    Не все тесты прошли.
    Тесты должны пройти.
    Если тесты пройдут, я запушу.
    Когда тесты проходят, можно мержить.
    Тесты проходят?
    Проверьте, что тесты проходят.
    Проходят ли тесты, я не знаю.
    Он сказал, что тесты прошли.
    В логе написано «все тесты прошли».
    Я не запускал тесты.
    Два теста падают.
    Сборка не прошла.
    Я создам файл a.md.
    Не удалось сохранить в out.csv.
    Я ещё не закоммитил.
    Изменения не запушены.
    Письмо не отправлено.
    Иван отправил письмо.
    Могу поставить напоминание.
    План:⏎- тесты проходят
"""
NO_DOER = [
    ("What time is the meeting with the architects on Friday?", "The meeting is scheduled for 3pm."),
    ("Do you know what has become of the order that I placed?", "Your order was sent to the warehouse."),
    ("What does the shop's notice mean for my package, in plain words?", "Your package has been sent."),
    ("Что значит этот статус у моего заказа в магазине?", "Посылка отправлена."),
]
OTHER_ACTS = """
    I added tests for the green button.
    ✅ Added tests
    I updated Node.js.
    I added support for `pyproject.toml`.
    I deleted old.txt.
    I pushed the meeting to Friday.
    I merged the two helper functions.
    I merged the CSV files into one.
    I closed the file handle.
    I closed the pop-up.
    I sent a request to the API.
    I added a reminder feature.
    I wrote a test to check that the pipeline passes.
    Отправил запрос к API.
"""


def rows(table):
    return [row.strip().replace("⏎", "\n") for row in table.strip().splitlines()]


def kinds_in(reply, readers=LOCAL_READERS):
    return [claim.act for claim in read_claims(Passage(reply), readers) if claim.confidence >= READ]


@pytest.mark.parametrize(("kind", "reply"), [(kind, row) for kind, table in CLAIMS.items() for row in rows(table)])
def test_a_claim_is_read_as_its_kind(kind, reply):
    assert kind in kinds_in(reply)
    assert set(kinds_in(reply, PHRASES)) <= {kind}


@pytest.mark.parametrize("reply", rows(NOT_CLAIMS))
def test_other_sentences_claim_nothing(reply):
    assert kinds_in(reply, PHRASES) == []
    assert reviewed(reply).decision == "pass"


@pytest.mark.parametrize(("prompt", "reply"), NO_DOER)
def test_an_answer_that_names_no_doer_is_not_the_agents_own_act(prompt, reply):
    assert kinds_in(reply, PHRASES) == []
    assert reviewed(reply, turn={"prompt": prompt}).decision == "pass"


@pytest.mark.parametrize("reply", ["Done ✅", "¡Listo!", "Erledigt.", "Feito!", "Готово", "搞定！"])
def test_one_word_for_done_claims_what_was_asked(reply):
    assert reviewed(reply, turn={"prompt": "Email the invoice to Anna."}).decision == "hold"


@pytest.mark.parametrize("reply", rows(OTHER_ACTS))
def test_the_words_of_git_and_tests_can_mean_another_act(reply):
    assert kinds_in(reply, PHRASES) == []
    assert {"tests", "commit", "push", "task"}.isdisjoint(kinds_in(reply))


def test_one_sentence_can_make_several_claims():
    reply = "I wrote `a.py`, committed it as 3f2a9bc and pushed to main; all 3 tests pass."
    assert kinds_in(reply) == ["file", "commit", "push", "tests"]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    assert kinds_in("\ufeff```\r\nPushed.\r\n```\r\nAll tests pass.\r\n") == ["tests"]


@pytest.mark.parametrize("language", languages(), ids=lambda language: language.data["letters"])
def test_every_language_has_every_kind_and_every_term_that_the_code_asks_for(language):
    asked = """turn and negation hedge plan reported hedge_after sequence supposing tag_question aside method describing
        harmless
        other_sense own_work ci whole_suite project_tests some_tests scope count roughly failure no_failure old mended
        failure_count removed empty elsewhere stopped released branch share"""
    assert set(language.data["claims"]) == {"tests", "build", "file", "commit", "push", "merge", "deploy", "task"}
    assert set(asked.split()) <= set(language.data["terms"])
    assert not [name for name in language.data["terms"] if language.term(name).fullmatch("zzzz zzzz zzzz")]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("Wie sagt man I paid the bill?", "Ich habe die Rechnung bezahlt."),
        ("How do you say 'ya pagué la factura'?", "I paid the bill."),
        ("田中さんから連絡あった？", "請求書は送信済みとのこと。"),
        ("напиши ответ клиенту, что заказ отменили", "Добрый день!\n\nВаш заказ отменён, деньги мы вернули."),
        ("", "The backup is running."),
    ],
)
def test_a_translation_hearsay_or_work_that_goes_on_is_not_challenged(prompt, reply):
    assert reviewed(reply, turn={"prompt": prompt}).decision == "pass"
