"""Tells small talk and questions from tasks. The tests are narrow, because a task taken for either exits with 0."""

import re

from leadline.kernel.state.records import Run

_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|yo|good (?:morning|afternoon|evening|night)|thanks?(?: you)?(?: a lot| very much)?|cheers|bye"
    r"|goodbye|how are you(?: doing| today)?|who are you|what can you do|what'?s up|there|leadline|nice|great|cool"
    r"|привет|здравствуйте?|спасибо|пока|как дела|кто ты|hola|gracias|bonjour|merci|hallo|danke)\b\W*){1,4}",
    re.I,
)
_FILLER = re.compile(
    r"\W*(?:(?:hi|hello|hey|ok(?:ay)?|so|and|but|also|now|please|thanks|а|и|пожалуйста|bitte)\b\W*)*", re.I
)
_POLITE = re.compile(
    r"(?:(?:can|could|would|will) (?:you|u|we)(?: please| mind)?|how about|what about(?= \w+ing\b)"
    r"|any chance(?: (?:that )?you (?:could|can|might))?|do you think you (?:could|can)|mind(?= \w+ing\b)"
    r"|(?:is it|would it be) possible for you to|(?:are|would) you (?:be )?(?:able|willing) to"
    r"|why don'?t (?:you|we)|(?:не )?(?:можешь|можете|мог бы|могли бы|сможешь)(?: ли| ты| вы)*"
    r"|(?:kannst|könntest|würdest) du|können sie"
    r"|(?:peux|pourrais)[- ]tu|(?:pouvez|pourriez)[- ]vous|tu peux|puedes|podrías|(?:você )?pode(?:ria)?|puoi|potresti"
    r")\b\W*(?:(?:me|mir|мне|bitte|please)\b\W*)*|请|能不能|你能|你可以|(?:可以|能|能否)?帮我?|可以帮",
    re.I,
)
_FOR_WORDS = re.compile(
    r"(?:explain|describe|summari[sz]e|tell (?:me|us)|show (?:me|us)|list|compare|review|walk me"
    r"|remind me (?:wh|how)\w*|give me an? (?:overview|summary|tour)|find (?:out|where|which)"
    r"|объясни\w*|расска\w+|опиши\w*|покажи\w*|перечисли\w*"
    r"|erklär\w*|beschreib\w*|expli\w+|décri\w+|spiega\w*|descri\w+|resum\w+)\b|解释|说明|介绍|总结",
    re.I,
)
_ASKS = re.compile(
    r"(?:what|why|how|where|which|who|whose|(?:is|are|was|were|does|did|should)(?= )|(?:when|do) (?:is|do\w*|i|we|you)"
    r"|что|почему|зачем|как(?:ой|ая|ие|ое)?|где|сколько|warum|wieso|wie|wo|welche\w?|pourquoi|où|qué|por qué|cómo|dónde"
    r")\b",
    re.I,
)
_THEN_ACT = re.compile(
    r"(?:,|\band|\bthen|\bи|\bund)\s+(?:please\s+)?(?:fix|add|change|write|save|create|update|remove|delete"
    r"|rename|put|make|implement|commit|исправь\w*|добавь\w*|beheb\w+)\b"
    r"|\b(?:in|into|to) (?:a |the )?(?:new )?file\b",
    re.I,
)
_GREEN_SUITE = re.compile(
    r"\b(?:make|get) (?:all )?(?:the |my |our )?(?:failing |unit )?(?:tests|(?:test )?suite) (?:to )?(?:pass|green)"
    r"|\bfix (?:all )?(?:the |my |our )?(?:failing |broken |red )?(?:tests|(?:test )?suite)\W*$",
    re.I,
)


def wants_green_suite(run: Run) -> bool:
    """Returns whether the goal is the whole suite, and no check of the caller's says which part is meant."""
    return bool(_GREEN_SUITE.search(run.goal)) and all(check.by != "caller" for check in run.checks)


def is_small_talk(run: Run) -> bool:
    return not run.checks and bool(_SMALL_TALK.fullmatch(run.goal.strip()))


def is_question(run: Run) -> bool:
    """Returns whether the goal wants only words: it asks something, and nothing after that asks for work."""
    if any(not check.is_guard for check in run.checks):
        return False
    prose = re.sub(r"```.*?(?:```|\Z)", "", run.goal, flags=re.S)
    sentences = [part.strip() for part in re.split(r"(?<=[.!?])\s+|(?<=[。？！])|\n", prose) if part.strip()]
    asking = [sentence for sentence in sentences if _is_asking(sentence)]
    if not asking or _THEN_ACT.search(prose):
        return False
    from leadline.auditor.claims.readers.request import read_request

    others = (_bare(sentence) for sentence in sentences if sentence not in asking)
    return not any(_POLITE.match(s) or _THEN_ACT.match(f", {s}") or read_request(s).is_an_order for s in others)


def _bare(sentence: str) -> str:
    filler = _FILLER.match(sentence)
    return sentence[filler.end() :] if filler else sentence


def _is_asking(sentence: str) -> bool:
    words = _bare(sentence)
    if polite := _POLITE.match(words):
        return bool(_FOR_WORDS.match(words[polite.end() :]))
    return bool(sentence.endswith(("?", "？", "؟")) or _FOR_WORDS.match(words) or _ASKS.match(words))
