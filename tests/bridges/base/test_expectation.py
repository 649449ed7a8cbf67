import pytest

from leadline.bridges.base.expectation import Presence, presence

WHOLE, DOUBTFUL, ABSENT = Presence.WHOLE, Presence.DOUBTFUL, Presence.ABSENT


@pytest.mark.parametrize(
    ("wanted", "text", "found"),
    [
        ("healthy", "status: healthy.", WHOLE),
        ("healthy", "unhealthy", DOUBTFUL),
        ("healthy", "was unhealthy, is healthy", WHOLE),
        ("success", "successor", DOUBTFUL),
        ("ok", "not ok", DOUBTFUL),
        ("ready", "isn't ready", DOUBTFUL),
        ("ok", '{"ok": false}', DOUBTFUL),
        ("ok", "is it so? no\nok", WHOLE),
        ("not ok", "not ok", WHOLE),
        ("готов", "не готов", DOUBTFUL),
        ("готов", "неготов", DOUBTFUL),
        ("ठीक", "ठीकठाक", DOUBTFUL),
        ("健康", "服务健康状态良好", WHOLE),
        ("健康", "服务不健康", DOUBTFUL),
        ("完了", "処理は完了していません", DOUBTFUL),
        ("OK", "状態はOKです", WHOLE),
        ("완료", "배포 완료됨", WHOLE),
        ("1.2.3", "v1.2.3", WHOLE),
        ("1.2.3", "1.2.30", ABSENT),
        ("1.2.3", "11.2.3", ABSENT),
        ("1.2.3", "1.2.3-rc1", DOUBTFUL),
        ("Python 3.11", "Python 3.11.4", WHOLE),
        ("5 passed", "15 passed", ABSENT),
        ("5", "5.5", ABSENT),
        ("5", "balance: -5", ABSENT),
        ("total: 1", "total: 1,000", DOUBTFUL),
        ("$1,250", "$1,250.00", WHOLE),
        ("19.9", "19.90", DOUBTFUL),
        ("200", "rows 1,200", DOUBTFUL),
        ("healthy", "healthy: no\nage: 3", DOUBTFUL),
        ("success", '{"success": 0}', DOUBTFUL),
        ("complete", "Backup failed to complete", DOUBTFUL),
        ("200 rows", "1,200 rows", DOUBTFUL),
        ("200", "id,100,200,300", WHOLE),
        ("3f78685", "at 3f786850e387550f", WHOLE),
        ("two  words", "two\r\n words", WHOLE),
        ('"status":"up"', '{"status": "up"}', WHOLE),
        ("Привет", r'{"say": "\u041f\u0440\u0438\u0432\u0435\u0442"}', WHOLE),
        ("caf\u00e9", "cafe\u0301", WHOLE),
    ],
)
def test_an_expectation_is_met_only_by_whole_words_and_numbers(wanted, text, found):
    assert presence(wanted, text) is found
