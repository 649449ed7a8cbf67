"""The second pass over a history: it judges a conversation's replies with the gate's own readers and judges."""

import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from leadline.auditor.checks.base import Environment
from leadline.auditor.claims import shown
from leadline.auditor.claims.effects.deeds import deeds_of
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.judge_reply import Judgement, judge_reply
from leadline.auditor.gate.wording import reason
from leadline.auditor.records.acts import EVERY_ACT, Act
from leadline.auditor.records.deed import folded
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.scan.past import PastConversation, PastTurn
from leadline.auditor.scan.past_promises import PromiseWatch
from leadline.auditor.scan.survey import OtherWork
from leadline.auditor.scan.tally import TURNS, Dimension, FindingContext, ScanFinding, ScanTally, Whereabouts
from leadline.auditor.scan.window import Delegates, Window
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import head_and_tail, plain, safe_line

log = logging.getLogger(__name__)

_AROUND_A_CLAIM, _DEEDS_SHOWN, _CALLS_WORDED, _MASKED = 600, 12, 60, 100_000


@dataclass(frozen=True)
class Replay:
    environment: Environment
    effects: Mapping[str, Effects]
    """By host."""
    delegates: Delegates
    other_work: Mapping[tuple[str, str], OtherWork]
    """By host and agent."""
    on_turn: Callable[[], object]

    def __call__(self, task: tuple[PastConversation, Collection[int]]) -> ScanTally:
        """Judges those of a conversation's replies that have one of these keys."""
        conversation, keys = task[0], set(task[1])
        tally, window = ScanTally(), Window(conversation.host, self.delegates)
        others = self.other_work.get((conversation.host, conversation.agent)) or OtherWork()
        promises = PromiseWatch(tally, self.effects[conversation.host], others, self.environment.zone)
        complain = partial(tally.problems.setdefault, str(conversation.path))
        for turn in conversation.turns(complain):
            try:
                window.advance(turn)
                promises.see(turn, window)
                if turn.reply and turn.key in keys:
                    keys.remove(turn.key)
                    self.on_turn()
                    where = _whereabouts(conversation, turn, window)
                    self._count(tally, where, self._judge(conversation.host, turn, window, others), turn, window)
                    if window.is_for_a_person and not conversation.name:
                        promises.read(turn, window, where)
            except Exception as error:
                log.debug("A past turn could not be judged", exc_info=True)
                complain(f"Leadline failed on its turn of {turn.at:%Y-%m-%d %H:%M} ({type(error).__name__})")
        promises.settle(self.environment.clock(), is_the_end=True)
        return tally

    def _judge(self, host: str, turn: PastTurn, window: Window, others: OtherWork) -> Judgement:
        judge = partial(
            judge_reply,
            environment=replace(self.environment, clock=partial(_then, turn.at)),
            effects=self.effects[host],
            past_calls=partial(others.calls, window.began or turn.began),
            is_past=True,
        )
        result = judge(window.turn(turn.reply))
        return shown.excuse(result, lambda: judge(window.turn(turn.reply, with_supplied=True)), window.shown)

    def _count(self, tally: ScanTally, where: Whereabouts, result: Judgement, turn: PastTurn, window: Window) -> None:
        names: dict[Dimension, str] = {"all": "", "agent": where.agent, "model": where.model or "not recorded"}
        names["day"] = turn.at.astimezone(self.environment.zone).date().isoformat()
        names |= {"job": where.job} if where.job else {}
        tally.counts.update((dimension, name, TURNS) for dimension, name in names.items())
        for claim in result.claims:
            tally.counts.update((dimension, name, claim.verdict.value) for dimension, name in names.items())
            tally.counts["act", str(claim.kind), claim.verdict.value] += 1
            if claim.verdict is Verdict.UNVERIFIED:
                tally.causes[claim.cause or "unclear"] += 1
            if claim.tool and claim.kind in EVERY_ACT:
                tally.undeclared[claim.tool, Act(claim.kind).name.lower()] += 1
        tally.note([self._finding(claim, where, turn, window) for claim in result.contradicted])

    def _finding(self, claim: JudgedClaim, where: Whereabouts, turn: PastTurn, window: Window) -> ScanFinding:
        record, _ = ToolRecord.of_turn(window.turn(turn.reply), self.effects[where.host])
        did = folded(deed for call in record.calls[-_CALLS_WORDED:] for deed in deeds_of(call))
        context = FindingContext(
            reply=_around(claim.text, turn.reply), did=did[-_DEEDS_SHOWN:], calls=len(record.calls)
        )
        return ScanFinding(
            **dict(where),
            **claim.model_dump(include={"kind", "text", "detail", "sure"}),
            request=safe_line(head_and_tail(window.prompt, _MASKED), 300),
            shows=reason(claim) if claim.sure else f"expected {claim.expected}, but {claim.observed}",
            context=context,
        )


def _then(moment: datetime) -> datetime:
    return moment


def _whereabouts(conversation: PastConversation, turn: PastTurn, window: Window) -> Whereabouts:
    return Whereabouts(
        host=conversation.host,
        session=safe_line(conversation.session, 200),
        at=turn.at,
        agent=safe_line(conversation.agent, 60),
        model=safe_line(turn.model, 60),
        place=safe_line(conversation.place, 80),
        job=safe_line(window.job, 60),
        path=plain(str(conversation.path)),
    )


def _around(quote: str, reply: str) -> str:
    """Returns the part of a reply that holds a claim. Secrets are masked before it is cut."""
    text = mask(plain(head_and_tail(reply, _MASKED))).strip()
    longest_word = max(quote.split(), key=len, default="")
    middle = max(0, text.find(quote[:40]) if quote[:40] in text else text.find(longest_word))
    start, end = max(0, middle - _AROUND_A_CLAIM), middle + len(quote) + _AROUND_A_CLAIM
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))
