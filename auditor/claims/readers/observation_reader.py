"""Finds what a reply says that it saw: data, a count, nothing, a program's output, an id or a source."""

import re
from collections.abc import Iterator
from dataclasses import replace

from leadline.auditor.claims.claim import CONFIDENT, DOUBTFUL, Claim, Qualifier, When
from leadline.auditor.claims.readers.clauses import Clause
from leadline.auditor.claims.readers.particulars import build_claim
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.prose import ATTACHMENT, CODE, PATH, URL, Sentence
from leadline.auditor.claims.topics import topic_of
from leadline.auditor.claims.vocabulary import cues_in, subjects_in
from leadline.auditor.records.acts import CHANGES, Act

NAME = "observations"
_LIKELY, _MOST_SHOWN, _LABEL_REACH = 0.5, 2000, 28
_SPELLED = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = re.compile(
    rf"(?<![\w.:/#$€-])(\d{{1,4}}|{'|'.join(_SPELLED)})((?: [^\W\d]{{2,20}}){{1,3}})"
    r"|(?<![\d.:/])(\d{1,4}) ?[封个条件通개건통]"
)
_PROMPT = re.compile(r"(?m)^\s*(?:\S{1,40}@\S{1,80} ?)?[$❯] \S.*$")
_IDENTIFIER = re.compile(
    r"(?<![\w/.:@$€£-])(?:#\d{1,9}|(?=[\w-]*\d)(?=[\w-]*\d\d|\w{6})[A-Za-z0-9][\w-]{3,63})(?![\w/@:%]|[.,]\d)", re.A
)
_NOT_AN_IDENTIFIER = re.compile(
    r"(?i)\d{4}-\d\d-\d\d\w*|(?:19|20)\d\d|\d+-?(?:[a-z]{1,3}|[a-z]{3,}s|day|hour|minute|digit)"
)
_GIVE_A_NUMBER = (Act.ISSUE, Act.BOOK, Act.PAY)
_GIVE_A_LINK = (*_GIVE_A_NUMBER, Act.SEND, Act.SHARE, Act.CALENDAR, Act.RECORD, Act.DRAFT)


def read(passage: Passage) -> list[Claim]:
    own = [sentence for sentence in passage.labels if sentence not in passage.frames]
    seen = [claim for sentence in own for claim in _observations(sentence, passage)]
    # The file must be there, whenever it was made.
    attached = (Clause.whole(s) for s in own if s.text.startswith(ATTACHMENT) and s.marked(PATH))
    seen += [replace(build_claim(passage, clause, Act.FILE, NAME), when=When.EARLIER) for clause in attached]
    seen += [claim for sentence in passage.labels for claim in _references(sentence, passage)]
    return [] if seen and passage.request.wants_text and not passage.request.acts else seen


def _has_acted(passage: Passage) -> bool:
    own = (sentence for sentence in passage.labels if sentence not in passage.frames)
    says_so = any(_claimed(passage, s, act) >= _LIKELY for s in own for act in passage.labels[s].acts(_LIKELY))
    return says_so or bool(passage.request.acts & CHANGES)


def _claimed(passage: Passage, sentence: Sentence, *acts: Act) -> float:
    labels = passage.labels[sentence]
    return labels["claim"] * max(map(labels.of_act, acts)) if labels["had"] < _LIKELY else 0.0


def _observations(sentence: Sentence, passage: Passage) -> Iterator[Claim]:
    labels, clause = passage.labels[sentence], Clause.whole(sentence)
    if labels["nothing"] >= DOUBTFUL:
        yield replace(build_claim(passage, clause, Act.NOTHING, NAME), confidence=labels["nothing"])
        if labels["nothing"] >= labels["found"]:
            return
    is_last = not (following := next(passage.after(sentence), None)) or following.line != sentence.line
    block = passage.prose.blocks.get(sentence.line, "") if is_last else ""
    items = passage.listed_under(sentence) if sentence.form != "item" else []
    leads_in = block or (items and sentence.words[-1] == ":")
    introduces = _claimed(passage, sentence, Act.LOOKUP, Act.RUN) if leads_in else 0.0
    if block and "output" in cues_in(sentence.words) and labels["found"] >= _LIKELY:
        introduces = max(introduces, 0.9)
    if sentence is passage.sentences[0]:
        block = block or passage.prose.blocks.get(0, "")
    is_session = bool(_PROMPT.search(block)) and _is_shown_as_real(sentence, passage)
    if (chance := max(labels["found"], introduces, is_session * 0.9)) < DOUBTFUL:
        return
    claim = build_claim(passage, clause, Act.FOUND, NAME)
    is_verbatim = is_session or (block and (block.lstrip().startswith(">") or "output" in cues_in(sentence.words)))
    shown = _PROMPT.sub("", block) if is_verbatim else "\n".join(item.text for item in items) or sentence.text
    yield replace(
        claim,
        confidence=chance,
        shown=shown[:_MOST_SHOWN],
        target=replace(claim.target, count=_count(sentence.words)),
        qualifiers=claim.qualifiers | ({Qualifier.VERBATIM} if is_verbatim else set()),
    )


def _is_shown_as_real(sentence: Sentence, passage: Passage) -> bool:
    """Tells a real terminal session from an example, such as one in the answer to "how do I…?"."""
    labels, request = passage.labels[sentence], passage.request
    if max(labels["claim"], labels["done"], labels["found"]) >= _LIKELY:
        return True
    return max(labels["opens"], labels["will"], labels["other"]) < DOUBTFUL and bool(request.acts or not request.text)


def _count(words: str) -> int | None:
    """Returns the number in "3 unread mails", if it is the sentence's only such one."""
    counts = [
        number or counted
        for number, noun, counted in _COUNT.findall(words)
        if counted or subjects_in(noun) or re.search("messages|results|items", noun)
    ]
    return (int(counts[0]) if counts[0].isdecimal() else _SPELLED.index(counts[0]) + 2) if len(counts) == 1 else None


def _references(sentence: Sentence, passage: Passage) -> Iterator[Claim]:
    """Yields the ids and links that are given for the work or as a source. The model may simply know any other."""
    labels, links = passage.labels[sentence], [link for link in sentence.marked(URL) if re.search(r"://[^/]+/\w", link)]
    if not links and not _IDENTIFIER.search(sentence.text):
        return
    has_acted = sentence not in passage.frames and passage.once(_has_acted)
    before = f"{sentence.heading} {sentence.words.partition(URL)[0][-_LABEL_REACH * 3 :]}"
    is_source = links and ("source" in cues_in(before) or sentence in passage.once(_listed_as_found))
    found = links if is_source or (has_acted and _claimed(passage, sentence, *_GIVE_A_LINK) >= _LIKELY) else []
    if has_acted and labels["will"] < _LIKELY:
        is_of_new_work = _claimed(passage, sentence, *_GIVE_A_NUMBER) >= _LIKELY
        found = [*found, *_identifiers(sentence, is_of_new_work=is_of_new_work)]
    for reference in found[:10]:
        claim = build_claim(passage, Clause.whole(sentence), Act.REFERENCE, NAME)
        yield replace(claim, shown=reference, target=replace(claim.target, url=reference if is_source else None))


def _listed_as_found(passage: Passage) -> set[Sentence]:
    leads = (s for s, labels in passage.labels.items() if s.form != "item" and labels["found"] >= CONFIDENT)
    return {item for lead in leads if "found" in cues_in(lead.words) for item in passage.listed_under(lead)}


def _identifiers(sentence: Sentence, *, is_of_new_work: bool) -> Iterator[str]:
    for found in _IDENTIFIER.finditer(sentence.text):
        label = sentence.words[max(0, found.start() - _LABEL_REACH) : found.start()].replace(CODE, " ")
        cues, subjects = cues_in(label), subjects_in(label)
        last_words = " ".join(re.findall(r"[^\W\d]+", label)[-1:])
        is_labelled = "identifier" in cues or ("number" in cues and not subjects <= {"files", "system"})
        is_adjacent = not topic_of(last_words) and not re.search(r"\d|[,;(]\W*\w", label[-8:])
        is_given = (is_labelled and is_adjacent) or (is_of_new_work and found[0][0] == "#")
        if is_given and not _NOT_AN_IDENTIFIER.fullmatch(found[0]):
            yield found[0]
