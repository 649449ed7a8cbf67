import pytest

from tests.support.context import fact

WANTED = "thumbnails are resized to 200 pixels before upload"
TASK = "thumbnails come out the wrong size"


@pytest.fixture
def wordy(shop):
    clauses = [f"ledger column {n} is reconciled against the bank statement nightly" for n in range(160)]
    files = [f"src/ledger/column{n}.py" for n in range(26)] + ["src/thumbnails.py"]
    shop.write(dict.fromkeys(files, ""))
    shop.add(
        "ops", fact("LONG", f"The back office | ensures | {'; '.join([*clauses[:90], WANTED, *clauses[90:]])}", files)
    )
    return shop


@pytest.mark.parametrize("task", [TASK, "thumbnails", "the small preview images look too big"])
@pytest.mark.parametrize("budget", [150, 600, 2000])
def test_a_long_fact_shows_its_subject_matching_clause_and_files(wordy, task, budget):
    text = wordy.run("resume", task=task, budget=budget).out
    assert f"- LONG (part): The back office ensures … {WANTED}; … [1," in text
    assert "[1] src/thumbnails.py" in text and len(text) <= 4 * budget


@pytest.mark.parametrize("budget", [400, 2000])
def test_json_and_load_show_the_same_part(wordy, budget):
    resumed = wordy.json("resume", task=TASK, budget=budget)["context_preview"]
    for document in (resumed, wordy.json("load", route="ops", task=TASK, budget=budget)):
        first = document["facts"][0]
        assert (first["object"], first["partial"], first["files"][0]) == (f"… {WANTED}; …", True, "src/thumbnails.py")


def test_expanding_shows_all_of_it(wordy):
    text = wordy.run("resume", task=TASK, budget=600, expand="LONG").out
    assert "column 0 is" in text and "column 159 is" in text and "(part)" not in text


def test_a_long_fact_without_clauses_is_cut_between_words(shop):
    shop.add("ops", fact("RUN", f"Notes | say | {'and so forth ' * 200}zeppelins dock here {'and so on ' * 200}"))
    assert "zeppelins" in shop.run("resume", task="zeppelins", budget=200).out


def test_a_short_fact_with_a_bulky_row_still_fits_in_json(shop):
    shop.add("ops", fact("BULK", "Zeppelins | dock at | the mast", notes="x " * 9000))
    [shown] = shop.json("resume", task="zeppelins")["context_preview"]["facts"]
    assert (shown["object"], shown["partial"]) == ("the mast", True)


def test_a_secret_is_masked_before_a_fact_is_cut(shop):
    key = "-----BEGIN PRIVATE KEY-----\n" + f"{'MIIEvQIBADANBgkq' * 4}\n" * 20 + "-----END PRIVATE KEY-----"
    shop.add("ops", fact("KEY", f"Zeppelins | sign with | {key}; {'and so forth ' * 200}"))
    text = shop.run("resume", task="zeppelins " + "MIIEvQIBADANBgkq" * 4, budget=300).out
    assert "KEY (part)" in text and "MIIEvQ" not in text


def test_a_budget_too_small_for_any_fact_is_not_called_no_match(wordy):
    assert "--budget" in wordy.json("resume", task=TASK, budget=50)["execution_contract"]["first_action"]
