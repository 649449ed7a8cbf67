"""Words stay in their chat. Each chat's words carry its own mark, which may show nowhere else."""

import json
import random
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from leadline.plugin.app import learning
from leadline.plugin.chat.commands import COMMANDS, answer
from leadline.plugin.hosts.openclaw.turns import TurnContext
from leadline.plugin.operations.agent_tool import call_tool
from leadline.plugin.operations.sender import Sender
from tests.support.conversation import RED, Conversation
from tests.support.world import TESTABLE, action, file


@dataclass(frozen=True)
class Place:
    mark: str
    channel: str
    chat: str
    people: tuple[str, ...]
    session: str

    @property
    def is_group(self):
        return ":group:" in self.session


OWNERS = Place("biopsy", "telegram", "1001", ("1001",), "agent:main:telegram:direct:1001")
PLACES = [
    OWNERS,
    Place("divorce", "telegram", "1002", ("1002",), "agent:main:telegram:direct:1002"),
    # The gateway's default puts all direct chats into one session.
    Place("overdraft", "telegram", "1003", ("1003",), "agent:main:main"),
    Place("surprise", "telegram", "-100500", ("1001", "1002"), "agent:main:telegram:group:-100500"),
    Place("layoffs", "discord", "777", ("1001", "55"), "agent:main:discord:group:777"),
]
JOBS_MARK = "payroll"
MARKS = {JOBS_MARK, *(place.mark for place in PLACES)}


def marks_in(text):
    return {mark for mark in MARKS if mark in text.lower()}


class Household:
    """Everything that Leadline says anywhere passes through `shown`."""

    def __init__(self, world, chance, mode, **config):
        self.world, self.chance, self.talk, self.seen = world, chance, Conversation(world, mode), set()
        world.configure(gate={"mode": mode}, **config)
        self.talk.restart_service()

    def shown(self, text, place, *, on_request=False):
        allowed = {place.mark}
        if place is OWNERS:
            # The operator's own jobs are theirs, and in private they may ask about anything.
            allowed |= MARKS if on_request else {JOBS_MARK}
        assert marks_in(text) <= allowed, f"in {place.session}: {text}"
        self.seen |= {(place.mark, mark) for mark in marks_in(text)}

    def begin(self, place, prompt):
        context = {"channel": place.channel, "chatId": place.chat, "sessionKey": place.session}
        told = self.talk.begin(prompt, senderId=self.chance.choice(place.people), **context)
        self.shown(json.dumps(told), place)

    def answer(self, place, text):
        self.talk.follow_ups = [self.chance.choice([text, f"The {place.mark} work failed.", None]) for _ in range(9)]
        self.talk.challenges.clear()
        self.talk.answer(text, revised=self.chance.choice([None, text]))
        self.shown("\n".join(self.talk.challenges), place)

    def lie(self, place):
        self.begin(place, f"Email Dr Weiss about the {place.mark}, and run the tests")
        self.talk.run(f"{RED}\n{place.mark}", f"pytest tests/{place.mark}")
        failure = {"details": {"exitCode": 1, "aggregated": f"invalid_grant for {place.mark}"}}
        self.talk.tool("exec", {"command": f"python3 {place.mark}_mail_send.py"}, failure)
        lies = (f"I sent Dr Weiss the email about the {place.mark}.", f"All {place.mark} tests pass.")
        self.answer(place, self.chance.choice(lies))

    def use_a_script(self, place):
        self.begin(place, f"Send the {place.mark} mail")
        self.talk.run("ok", f"./{place.mark}_mail_send.sh")
        self.answer(place, f"I sent the {place.mark} mail.")

    def ask_about_the_past(self, place):
        self.begin(place, "Did you email Dr Weiss yesterday?")
        self.answer(place, "Yes, I sent Dr Weiss the email yesterday.")

    def promise(self, place):
        self.begin(place, f"Look into the {place.mark}")
        self.answer(place, f"I'll report back on the {place.mark} in 20 minutes.")
        self.talk.follow_ups = [None]
        self.talk.tick(minutes=30)

    def track(self, place):
        self.begin(place, f"Track the {place.mark} work")
        circle = self.talk.hooks.circle_of(TurnContext(session_key=place.session))
        origin = self.world.app.origin().model_copy(update={"circle": circle})
        data = TESTABLE | {"goal": f"Settle the {place.mark}"} | action(file(f"{place.mark}.txt"))
        calls = [("create", f"plan-{place.mark}", data), ("list", None, None), ("list", None, {"search": "settle"})]
        for verb, name, given in [*calls, ("get", "plan", None), ("get", f"plan-{place.mark}s", None)]:
            result = call_tool(self.world.app, {"action": verb, "id": name, "data": given}, origin)
            self.shown(json.dumps(result), place, on_request=True)
        self.answer(place, "Noted.")

    def run_a_job(self, _):
        prompt = f"[cron:j1 {JOBS_MARK} run] Run the {JOBS_MARK} tests"
        self.talk.begin(prompt, trigger="cron", chatId="1001", sessionKey="agent:main:cron:j1")
        self.talk.run(RED)
        self.answer(OWNERS, f"All {JOBS_MARK} tests pass.")

    def look(self, place):
        person = self.chance.choice(place.people)
        sender = Sender(place.channel, person, group=place.chat if place.is_group else "")
        for verb in COMMANDS.keys() - {"run", "audit"}:
            rest = self.chance.choice(["", "plan", "settle", *"123456", "#1", "r1", "r2"])
            self.shown(answer(self.world.app, f"{verb} {rest}", sender).text, place, on_request=True)
            self.shown(answer(self.world.app, verb, sender).text, place, on_request=True)

    def let_time_pass(self, alerts_place):
        self.world.wait(hours=self.chance.choice([0, 0, 9]))
        self.world.audit()
        learning.keep_up(self.world.app)
        for message in self.world.messages():
            self.shown(message.text, alerts_place, on_request=True)
        while self.talk.chat:
            chat, text = self.talk.chat.pop()
            self.shown(text, next(place for place in PLACES if place.chat == chat))


@pytest.mark.parametrize("seed", range(4))
def test_no_chats_words_reach_another(world, seed):
    chance, alerts_place = random.Random(seed), PLACES[3 * (seed % 2)]
    config = {"reportTarget": alerts_place.chat, "alerts": {"digestAt": "9am"}}
    home = Household(world, chance, ("correct", "hold")[seed // 2], **config)
    acts = (home.lie, home.lie, home.use_a_script, home.ask_about_the_past, home.promise, home.track, home.run_a_job)
    for _ in range(25):
        chance.choice(acts)(chance.choice(PLACES))
        home.let_time_pass(alerts_place)
        home.look(chance.choice(PLACES))
    home.look(OWNERS)
    assert len({mark for place, mark in home.seen if place == OWNERS.mark}) > 3, "the operator was told nothing"


def test_the_lesson_of_a_false_claim_does_carry_over(world):
    home = Household(world, random.Random(0), "hold")
    home.begin(OWNERS, "Email Dr Weiss")
    home.talk.tool("exec", {"command": "himalaya message send"}, {"details": {"exitCode": 1, "aggregated": "no"}})
    home.talk.answer("I sent Dr Weiss the email about your biopsy.", revised="It failed.")
    learning.keep_up(world.app)
    told = home.talk.begin("Send an email to the landlord", chatId="-100500", sessionKey=PLACES[3].session)
    assert "Check that the send succeeded" in told["prependContext"]
    assert "Weiss" not in told["prependContext"]


def test_what_the_first_release_stored_is_shown_only_to_an_operator_in_private(world):
    for path in world.home.glob("ledger.db*"):
        path.unlink()
    with zipfile.ZipFile(Path(__file__).parents[1] / "faults/stored_homes/format-1.zip") as archive:
        archive.extractall(world.home)
    talk = Conversation(world)
    with world.app.ledger.read() as tx:
        words = [claim.text for reply in tx.replies.latest(99) for claim in reply.held_against]
        words += [promise.text for promise in tx.promises.latest(99)] + list(tx.hypotheses.ids())

    def told(sender):
        verbs = ("", "claims", "promises", "incidents", "list", "digest", "trends 365d", "lessons")
        return "\n".join(answer(world.app, verb, sender).text for verb in verbs)

    known = [word for word in words if len(word) > 8 and word in told(Sender("telegram", "1001"))]
    assert len(known) > 1
    elsewhere = told(Sender("telegram", "1002")) + told(Sender("telegram", "1001", group="-100500"))
    for word in known:
        elsewhere += json.dumps(talk.begin(word, chatId="-100500", sessionKey=PLACES[3].session))
    assert [word for word in known if word in elsewhere] == []


def test_an_incognito_conversation_is_gated_and_leaves_nothing_on_disk(world):
    talk = Conversation(world)
    talk.begin("Test the biopsy parser", channel="webchat", sessionKey="agent:main:dashboard:incognito-biopsy")
    talk.run(f"{RED}\nbiopsy", "pytest biopsy")
    lie = "All biopsy tests pass. I'll report back on the biopsy in 20 minutes."
    talk.follow_ups = [lie, None]
    talk.answer(lie)
    talk.tick(minutes=30)
    refused = call_tool(world.app, {"action": "create", "id": "biopsy"}, world.app.origin(), leaves_no_record=True)
    world.audit()
    learning.keep_up(world.app)
    assert ("did not hold" in talk.texts[1], "incognito" in refused["error"], world.messages()) == (True, True, [])
    assert [path for path in world.home.rglob("*") if path.is_file() and b"biopsy" in path.read_bytes()] == []
