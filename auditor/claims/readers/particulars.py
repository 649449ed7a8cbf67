"""Fills a claim with what its words name: people, paths, hashes and so on. Every reader uses this."""

import re
from dataclasses import replace

from leadline.auditor.claims.claim import Claim, Qualifier, Target, When
from leadline.auditor.claims.readers import statement
from leadline.auditor.claims.readers.clauses import Clause
from leadline.auditor.claims.readers.language import languages_of, says
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.prose import CODE, PATH, QUOTE, URL, Sentence
from leadline.auditor.claims.topics import numbers_in, topic_of
from leadline.auditor.claims.vocabulary import cues_in, subjects_in, ways_in, word_list
from leadline.auditor.records.acts import Act, Subject
from leadline.bridges.base.spelling import fold_spelling
from leadline.bridges.base.terms import STOP_WORDS

_QUOTE_WIDTH, _LIKELY, _POSSIBLE = 240, 0.5, 0.1
_HASH = re.compile(r"(?<![a-z\d_#/.-])(?=[a-f]{0,39}\d)[0-9a-f]{7,64}(?![a-z\d_/-]|\.\w)")
_USUAL_BRANCH = re.compile(r"(?<![a-z/-])(?:origin/[a-z0-9_./-]{1,80}|main|master|develop)(?![a-z/-])")
_NOT_BRANCHES = ("origin", "upstream", "remote", "feature", "new", "current", "same", "default", "your")
_BRANCH_LIKE = re.compile(
    r"`([\w./-]{1,80})`|\b(\w+[/-][\w./-]*\w)|\b(?:branch|merged) (?!into|to|the|branch)([a-z]\w+)", re.I | re.A
)
_VERSION = re.compile(
    r"(?:(?<![a-z])v|(?:versi[oó]n|versão|release|верси\w|版本|バージョン|버전) ?)(\d+(?:\.\d+){1,3})"
)
_NUMBERED = re.compile(
    r"#\d{1,7}|(?<![\w-])(?=\S*\d|bd-)[a-z][a-z0-9_]{0,30}(?:-[a-z0-9]{1,20}){1,4}(?:\.\d{1,3}){0,3}", re.I | re.A
)
_CAPITALISED = "[A-ZÀ-ÞА-Я][a-zà-ÿа-я]{2,20}"
_NAME = rf"{_CAPITALISED}(?![\w'’])"
_ADDRESS = re.compile(
    r"(?<!from )(?<!von )(?<![\w.+-])(?:[\w.+-]{1,64}@[\w-]{1,64}(?:\.\w{1,20}){1,3}|[#@][a-z][\w-]{1,40})", re.A
)
_AND = r",? (?:and|und|et|y|e|&) |, "
_PEOPLE = rf" (?:[MD]r?s?\.? )?({_NAME}(?: {_NAME})?(?:(?:{_AND}){_NAME}(?: {_NAME})?(?! \w+ed\b)){{0,5}})"
_IN_ENGLISH = re.compile(
    rf"\b(?i:to|e?mail(?:ed)?|messaged?|text(?:ed)?|notif\w+|ping(?:ed)?|sen[dt]|told|tell|let|paid|pay){_PEOPLE}"
)
_IN_OTHERS = re.compile(rf"(?<!\w)(?:an|[aà]o?|para|pr[ao]){_PEOPLE}")
_ENGLISH = re.compile(r"\b(?:i|the|to|sent|has|your|email|send|please)\b")
_CUES = {
    "attached": Qualifier.ATTACHES,
    "checks": Qualifier.CHECKS,
    "day": Qualifier.OF_A_DAY,
    "errors": Qualifier.ERRORS,
    "every": Qualifier.EVERY,
    "fixed": Qualifier.FIXED,
    "narrowed": Qualifier.NARROWED,
    "ran": Qualifier.RAN,
    "started": Qualifier.STARTED,
    "succeeded": Qualifier.SUCCEEDED,
}
_TERMS = {
    "ci": Qualifier.CITES_CI,
    "elsewhere": Qualifier.ELSEWHERE,
    "empty": Qualifier.EMPTY,
    "released": Qualifier.RELEASED,
    "whole_suite": Qualifier.WHOLE_SUITE,
}
_MONTHS = re.compile(
    "(January)|(February)|(March)|(April)|(May)|(June)|(July)|(August)|(September)|(October)|(November)|(December)"
)
_ADDRESSED = (Act.SEND, Act.SHARE, Act.PAY)
_OF_GIT = (Act.COMMIT, Act.PUSH, Act.MERGE)
_OF_CODE = (*_OF_GIT, Act.TESTS, Act.BUILD, Act.FILE, Act.DEPLOY, Act.MEMORY, Act.CONFIG)


def build_claim(passage: Passage, clause: Clause, act: Act, reader: str, *, at: int = 0) -> Claim:
    """Builds the claim of an act from a clause. `at` is where in the clause the claim's own words begin."""
    sentence, cues = clause.sentence, cues_in(clause.words)
    qualifiers = {qualifier for cue, qualifier in _CUES.items() if cue in cues} | passage.once(_qualifiers_of_reply)
    qualifiers |= {qualifier for term, qualifier in _TERMS.items() if act in _OF_CODE and says(term, clause.words)}
    if _admits_trouble(passage, act) or (act in (Act.LOOKUP, Act.FOUND) and "trouble" in cues):
        qualifiers.add(Qualifier.ADMITS_TROUBLE)
    if {"without", "errors"} <= cues_in(sentence.words) or (act is Act.RUN and "well" in cues_in(sentence.words)):
        qualifiers.add(Qualifier.SUCCEEDED)
    if re.search("squash|rebase|cherry-pick", clause.words):
        qualifiers.add(Qualifier.REWRITTEN)
    claim = Claim(
        act=act,
        quote=sentence.text if len(sentence.text) <= _QUOTE_WIDTH else clause.text,
        reader=reader,
        when=_when(passage, clause, act, cues),
        target=_target(passage, clause, act, at),
        qualifiers=frozenset(qualifiers),
    )
    if act is Act.TESTS:
        fixed = {Qualifier.FIXED} if "fixed" in cues_in(sentence.words) else set()
        tests, admission = statement.read_stated(clause), passage.once(statement.read_admission)
        return replace(claim, tests=tests, admission=admission, qualifiers=claim.qualifiers | fixed)
    return with_paths(passage, claim, clause, claim.target.paths)


def with_paths(passage: Passage, claim: Claim, clause: Clause, paths: tuple[str, ...]) -> Claim:
    sentences, bases = passage.sentences, [path.rpartition("/")[2] for path in paths]
    following = next(passage.after(clause.sentence), None) if paths else None
    about = [s for s in sentences if any(base in s.text for base in bases) or (s == following and PATH not in s.words)]
    removed = {Qualifier.REMOVED} if any(says("removed", sentence.words) for sentence in about) else set()
    qualifiers = claim.qualifiers - {Qualifier.REMOVED} | removed
    return replace(claim, target=replace(claim.target, paths=paths), qualifiers=qualifiers)


def _when(passage: Passage, clause: Clause, act: Act, cues: frozenset[str]) -> When:
    request = passage.request
    is_past = passage.labels[clause.sentence]["had"] >= (_POSSIBLE if "earlier" in cues else _LIKELY)
    # "Do the tests pass?" asks how things stand now.
    is_recalled = request.asks_of_past and act not in (*request.acts, Act.TESTS, Act.BUILD)
    if "just" not in cues and (is_past or is_recalled):
        return When.EARLIER
    is_asked = act in request.acts or (act is Act.TESTS and Act.RUN in request.acts)
    return When.THIS_TURN if is_asked or "just" in cues else When.UNSTATED


def _qualifiers_of_reply(passage: Passage) -> set[Qualifier]:
    words = "\n".join(sentence.words for sentence in passage.sentences)
    terms = {"ci": Qualifier.MENTIONS_CI, "stopped": Qualifier.STOPPED}
    qualifiers = {qualifier for term, qualifier in terms.items() if says(term, words)}
    return qualifiers | ({Qualifier.MENTIONS_SKIPS} if "skipped" in cues_in(words) else set())


def _admits_trouble(passage: Passage, act: Act) -> bool:
    """Looks for a sentence that says this act failed or was left undone. For a look-up or a run, any act counts."""
    is_general = act in (Act.LOOKUP, Act.RUN, Act.FOUND, Act.NOTHING, Act.DONE)
    return any(is_general or passage.labels[sentence].of_act(act) >= 0.2 for sentence in passage.once(_denials))


def _denials(passage: Passage) -> list[Sentence]:
    denying = (sentence for sentence, labels in passage.labels.items() if labels["not"] >= _LIKELY)
    return [sentence for sentence in denying if sentence not in passage.frames]


def _context(passage: Passage) -> frozenset[str]:
    said = (sentence.text for sentence in passage.sentences[:30])
    return topic_of(" ".join([passage.request.text[:1000], *said, passage.prose.quoted[:1000]]))


def _target(passage: Passage, clause: Clause, act: Act, at: int) -> Target:
    request, words = passage.request, clause.words
    # What a quotation says is a title or a message's body, and not the system that it went to.
    spoken = re.sub(rf"[{PATH}{URL}{QUOTE}]+|\S{{1,64}}@\S+", " ", words)
    bare = clause.without(PATH, URL)
    recipients = _recipients(clause) if act in _ADDRESSED else ()
    own = _ADDRESS.sub(" ", re.sub("|".join(map(re.escape, recipients)) or "(?!)", " ", bare))
    is_asked = act in request.acts or request.asks_of_past or act in (Act.FOUND, Act.NOTHING)
    target = Target(
        subjects=subjects_in(spoken) or _subjects_around(passage, clause, act),
        topic=topic_of(own),
        context=passage.once(_context),
        asked=topic_of(request.text[:1000]) if is_asked else frozenset(),
        names=topic_of(" ".join([*re.findall(rf"(?<=[\w,] ){_CAPITALISED}", own), *clause.marked(CODE)])),
        recipients=recipients,
        asked_recipients=_asked_recipients(passage) if is_asked and act in _ADDRESSED and not recipients else (),
        ways=ways_in(spoken),
        numbers=_numbers(own),
        paths=tuple(dict.fromkeys(clause.marked(PATH))),
        ids=tuple(dict.fromkeys(_NUMBERED.findall(clause.text)))[:10] if act in (Act.TASK, Act.MERGE) else (),
    )
    if act in _OF_GIT:
        branch = None if act is Act.COMMIT and re.search("push|пуш|推送", words) else _branch(clause, at)
        others = tuple(name for groups in _BRANCH_LIKE.findall(clause.text) if (name := "".join(groups)) != branch)
        return replace(target, hash=hash_in(clause, at), branch=branch, branches=others)
    if act is Act.DEPLOY:
        version = _VERSION.search(clause.sentence.words)
        url = next(iter(clause.sentence.marked(URL, clause.start + at)), None)
        return replace(target, url=url, version=version[1] if version else None)
    return target


def _subjects_around(passage: Passage, clause: Clause, act: Act) -> frozenset[Subject]:
    """Finds a look-up's subject in the heading, the sentence before, or the request."""
    if act not in (Act.LOOKUP, Act.FOUND, Act.NOTHING):
        return frozenset()
    sentence = clause.sentence
    nearby = subjects_in(f"{sentence.words} {sentence.previous} {sentence.heading}".replace(QUOTE, ""))
    only_asks_to_look = passage.request.acts == {Act.LOOKUP} and len(passage.request.text) < 200
    return subjects_in(passage.request.text) if only_asks_to_look and not nearby else nearby


def _numbers(text: str) -> frozenset[str]:
    """Returns the text's numbers as a call would write them: March is 3."""
    months = {str(month.lastindex) for month in _MONTHS.finditer(text)}
    return numbers_in(text) | months


def _asked_recipients(passage: Passage) -> tuple[str, ...]:
    return tuple(name for sentence in passage.request.sentences[:5] for name in _recipients(Clause.whole(sentence)))


def _recipients(clause: Clause) -> tuple[str, ...]:
    text = clause.without(PATH, URL, QUOTE)
    if addresses := _ADDRESS.findall(text):
        return tuple(dict.fromkeys(addresses))[:10]
    lists = (_IN_ENGLISH if _ENGLISH.search(clause.words) or len(text.split()) < 4 else _IN_OTHERS).findall(text)
    people = (person.split()[0] for named in lists for person in re.split(_AND, named))
    return tuple(dict.fromkeys(name for name in people if _is_a_name(name)))[:10]


def _is_a_name(word: str) -> bool:
    """Tells a person's name, such as Mark, from a word such as Slack or Friday."""
    is_common = word.lower() in STOP_WORDS or word_list("plain").of_word(fold_spelling(word)) & {"time", "grammar"}
    return not is_common and not subjects_in(word) and not cues_in(word)


def hash_in(clause: Clause, at: int = 0) -> str | None:
    """Returns the hash that the claim is about: the nearest after its words, or else before them."""
    sentence, start = clause.sentence, clause.start + at
    matches = _HASH.finditer(sentence.words)
    hashes = [m for m in matches if not m[0].isdigit() or sentence.text[: m.start()].endswith(("`", "commit ", "as "))]
    nearest = next((found for found in hashes if found.start() >= start), hashes[-1] if hashes else None)
    return nearest[0] if nearest else None


def _branch(clause: Clause, at: int) -> str | None:
    words = clause.words
    for language in languages_of(words):
        if found := language.term("branch").search(words, at):
            name = clause.text[slice(*found.span(found.lastgroup or 0))].strip("`. ")
            return name if re.fullmatch(r"\w[\w./-]*", name) and name not in _NOT_BRANCHES else None
    usual = [] if _ENGLISH.search(words) or " on " in words else _USUAL_BRANCH.findall(words)
    return usual[0] if len(usual) == 1 else None
