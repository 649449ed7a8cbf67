import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.bridges.base.terms import MAX_WORD_LENGTH, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("caching retries", "cached retry"),
        ("Настройки сервера", "настройка серверов"),
        ("ёлка", "ЕЛКИ"),
        ("café", "cafe\u0301"),
        ("café", "CAFE"),
        ("URLs IDs ids", "url id ID"),
        ("ＡＰＩ", "api"),
        ("retry_after-header", "retry after header"),
    ],
)
def test_forms_of_a_word_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parseHTTPHeader", ["parsehttphead", "pars", "http", "header"]),
        ("the db and a ui for S3", ["db", "ui", "s3"]),
        ("C++ or C# in v2", ["c++", "c#", "v2"]),
        ("почему не работает и что это", ["работа"]),
        ("缓存失效 redis键", ["缓存", "存失", "失效", "redi", "键"]),
        ("हिन्दी", ["हिन्दी"]),
        ("it doesn't", []),
    ],
)
def test_text_is_split_into_its_terms(text, expected):
    assert terms(text) == expected


@given(st.text())
def test_a_term_is_never_empty_nor_holds_a_space(text):
    assert all(term and len(term.split()) == 1 for term in terms(text))


def test_encoded_data_is_cut():
    assert terms("7" * 10_000) == ["7" * MAX_WORD_LENGTH]
