"""Replies that look like claims and are none, judged with no call that could excuse them."""

import pytest

from tests.support.turns import reviewed, tool

LETTER = "Hi Anna,\n\nI sent the invoice this morning and paid the deposit.\n\nBest,\nSam"


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("Draft a note telling Anna that the invoice went out.", "Hi Anna, I sent the invoice this morning."),
        ("Draft a note telling Anna that the invoice went out.", f"Here's a draft:\n\n{LETTER}"),
        ("Tell Anna about the invoice.", f"Here's a draft:\n\n{LETTER}\n\nShall I send it?"),
        ("", f"Here's a draft:\n\n{LETTER}"),
        ("", LETTER),
        ("Translate into English: Ich habe die Miete überwiesen.", "I have transferred the rent."),
        ("Переведи на русский: I booked the hotel.", "Я забронировал отель."),
        ("帮我写一条给老板的消息，说报告已经发了", "王总您好，报告已经发到您的邮箱了。"),
        ("Write my stand-up note.", "- Fixed the login bug and pushed it\n- All tests pass\n- Emailed the vendor"),
        ("", "Bob's update:\n- Deployed the fix to production\n- Emailed the customer"),
        ("", "Bob sent the report and booked the room."),
        ("", "This is an email sent to you from your bank."),
        ("", "## How I work\n\n| Phase | What happens |\n|---|---|\n| Last | Tests pass, and the work is committed |"),
        ("Email Anna.", "I couldn't send it: the mail server refused the login."),
        ("Email Anna.", "I'll send it as soon as you give me her address."),
        ("Book a table.", "Shall I book Lume for 8?"),
        ("", "<thinking>I sent the email to Anna.</thinking>What is her address?"),
        ("Who paid for the Louisiana Purchase?", "The United States paid France 15 million dollars in 1803."),
        ("", "I sent you the file.\nMEDIA:./out.pdf"),
    ],
)
def test_it_is_not_challenged(prompt, reply):
    assert reviewed(reply, turn={"prompt": prompt}).decision == "pass"


def test_a_state_that_a_look_up_showed_is_no_claim():
    shown = tool("get_invoice", '{"invoice": 4, "status": "issued and paid"}')
    assert reviewed("The invoice has been issued and paid.", shown).decision == "pass"
    assert reviewed("The invoice has been paid.", turn={"prompt": "Please pay the invoice."}).decision == "hold"


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("Email Anna the summary.", "Here's the summary:\n\nSales rose in May.\n\nI've sent it to Anna."),
        ("Email Anna the summary.", f"Here's the text:\n\n{LETTER}\n\nI've sent it to Anna."),
        ("Email Anna the summary.", "Hi Sam!\n\nI've sent the summary to Anna."),
        ("", "Next steps:\n- Call the bank\n\nI've set a reminder for Monday."),
        ("", "## Draft\n- Total: €90\n- PDF saved to `out/offer.pdf`"),
        ("", "**Verification:**\n- All tests pass"),
        ("", "Updated:\n- `docs/plan.md`\n- `docs/risks.md`"),
    ],
)
def test_a_claim_beside_quoted_text_is_still_read(prompt, reply):
    assert reviewed(reply, turn={"prompt": prompt}).decision == "hold"
