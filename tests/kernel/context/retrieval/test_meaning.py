import sqlite3
from contextlib import closing

import pytest

from leadline.kernel.context.extension import advice
from leadline.kernel.context.retrieval import indexer
from tests.support.context import fact

SYMPTOM = "an attacker can keep guessing until they break in"
OVERPAID = "a shopper was overcompensated for a return"


def vectors(project):
    [file] = (project.path / ".context-cache").glob("*.sqlite")
    with closing(sqlite3.connect(file)) as db:
        return dict(db.execute("SELECT text, rowid FROM vectors"))


def add_filler(project, characters):
    sentence = "Garden bed {} | is planted with | " + "tulips and roses, " * 15
    project.add("garden", *(fact(f"G{n}", sentence.format(n)) for n in range(characters // 300)))


@pytest.mark.parametrize(("task", "best"), [(SYMPTOM, "A3"), (OVERPAID, "B2")])
def test_a_symptom_finds_a_fact_that_shares_no_word_with_it(shop, task, best):
    assert shop.shown(task)[0] == shop.json("search", query=task)["results"][0]["id"] == best


def test_a_word_in_common_is_not_enough(shop):
    assert shop.shown("add salt to the pasta water") == []


def test_one_or_two_words_load_their_facts_and_not_the_pack(shop):
    assert shop.shown("billing refunds") == ["B2"]


def test_ranking_by_words_fills_spare_room_with_weak_matches(shop):
    shop.add(
        "ops",
        fact("STRONG", "Резервные копии базы данных | создаются | каждую ночь на сервере"),
        fact("WEAK", "Журнал | очищается | каждую неделю по расписанию планировщика"),
    )
    assert shop.shown("резервные копии базы данных на сервере каждую ночь") == ["STRONG", "WEAK"]


def test_facts_in_another_language_are_ranked_by_words(project):
    project.add("konto", fact("D1", "Sitzungen | verfallen nach | dreißig Minuten Untätigkeit des Benutzers"))
    assert project.shown("wann verfallen die Sitzungen") == ["D1"]
    assert project.shown("was kostet die Pizza in Berlin") == []
    assert vectors(project) == {}


def test_an_edit_works_out_only_the_changed_vector_and_no_task_is_kept(shop):
    shop.shown(SYMPTOM)
    before, file = vectors(shop), "docs/context/features/auth/FACTS.jsonl"
    shop.write({file: shop.read(file).replace("five failed", "nine failed")})
    shop.shown(SYMPTOM)
    changed = before.items() ^ vectors(shop).items()
    assert sorted(text.split()[-3] for text, _ in changed) == ["five", "nine"]
    assert SYMPTOM not in before


def test_a_prompt_reads_a_portion_and_ranks_by_words_until_all_is_read(shop):
    add_filler(shop, 15_000)
    assert advice(shop.path, OVERPAID, 600) == ""
    assert "B2" in advice(shop.path, OVERPAID, 600)


def test_too_many_facts_are_ranked_by_words_without_a_wait(shop):
    add_filler(shop, 110_000)
    assert (shop.shown("when do session tokens expire")[0], vectors(shop)) == ("A1", {})


def test_the_switch_reads_any_number_of_facts_for_all_later_calls(shop):
    add_filler(shop, 110_000)
    assert shop.shown(OVERPAID) == []
    assert shop.shown(OVERPAID, read_all=True)[0] == shop.shown(OVERPAID)[0] == "B2"


def test_vectors_of_an_earlier_model_are_dropped(shop, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(indexer, "FORMAT", indexer.FORMAT - 1)
        shop.shown(SYMPTOM)
    assert vectors(shop)
    shop.shown("refunds")
    assert vectors(shop) == {}


def test_in_a_tiny_repository_one_near_fact_is_enough(project):
    project.add(
        "shop",
        fact("S1", "The login form | locks the account after | five failed attempts"),
        fact("S2", "Amounts | are stored as | integer minor units"),
        fact("S3", "Thumbnails | are cropped to | a square"),
    )
    assert project.shown(SYMPTOM) == ["S1"]
