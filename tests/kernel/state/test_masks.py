from hypothesis import given
from hypothesis import strategies as st

from leadline.kernel.state.masks import Masker
from tests.support.kernel import shell
from tests.support.model import call

TOKEN = "ghp_" + "a1B2" * 9
PASSWORD = "hunter2" * 2


@given(st.lists(st.sampled_from([TOKEN, f"password={PASSWORD}", "[secret]", "\n", " ", "é", "x = 1"])))
def test_taking_the_masks_off_gives_the_text_back(pieces):
    masker, text = Masker("salt"), " ".join(pieces)
    masked = masker.mask(text)
    assert TOKEN not in masked
    assert PASSWORD not in masked
    assert (masker.unmask(masked), masker.mask(masked)) == (text, masked)


def test_a_secret_reaches_neither_the_model_nor_the_store_and_edits_keep_it(rig):
    (rig.workspace / ".env").write_text(f"GITHUB={TOKEN}\nPORT=1\n")
    run = rig.run(call("read", path=".env"), shell("cat .env"), call("search", text="github"), budget={"steps": 3})
    seen = rig.calls(run)[0].result
    rig.configure()  # As a new process, which has never seen the file.
    rig.resume(run, call("edit", path=".env", old=seen, new=seen.replace("PORT=1", "PORT=2")), call("list"), "Done.")
    assert (rig.workspace / ".env").read_text() == f"GITHUB={TOKEN}\nPORT=2\n"
    assert TOKEN not in str(rig.model.requests)
    assert not any(TOKEN.encode() in path.read_bytes() for path in rig.app.home.glob("ledger.db*"))


def test_a_secret_can_be_replaced_by_its_mask(rig):
    (rig.workspace / ".env").write_text(f"GITHUB={TOKEN}\n")
    rig.results(call("edit", path=".env", old=rig.kernel.masker.mask(TOKEN), new="REDACTED"))
    assert (rig.workspace / ".env").read_text() == "GITHUB=REDACTED\n"


def test_a_secret_in_the_goal_is_masked_and_can_still_be_written(rig):
    rig.results(call("write", path="key", content=rig.kernel.masker.mask(TOKEN)), goal=f"Save {TOKEN} in key")
    assert (TOKEN in rig.prompt(), (rig.workspace / "key").read_text()) == (False, TOKEN)


def test_a_secret_that_was_found_is_not_sent_in_an_address(rig):
    [result] = rig.results(call("fetch", url=f"{rig.model.url}/{rig.kernel.masker.mask(TOKEN)}"))
    assert "may not be sent out" in result


def test_the_shell_does_not_get_the_providers_key(rig, monkeypatch):
    monkeypatch.setenv("LOCAL_API_KEY", "a-key-of-this-test")
    rig.results(shell("env > seen"))
    assert "a-key-of-this-test" not in (rig.workspace / "seen").read_text()
