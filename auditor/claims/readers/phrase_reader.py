"""Finds claims about code by fixed phrases, in English and Russian, where the exact words and their reach matter."""

import re
from dataclasses import replace

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.readers.clauses import Clause, clauses
from leadline.auditor.claims.readers.language import Language, blank_term, languages_of, says
from leadline.auditor.claims.readers.particulars import build_claim, with_paths
from leadline.auditor.claims.readers.passage import Passage
from leadline.auditor.claims.readers.prose import PATH, Sentence
from leadline.auditor.records.acts import Act

NAME = "phrases"
_MORE_IDS = re.compile(r"`?(?:,|,? and| и) `?(#\d{1,7}|[A-Za-z]\w{0,30}-[\w.-]{0,40}\w)")


def read(passage: Passage) -> list[Claim]:
    claims: list[Claim] = []
    for sentence in passage.labels:
        context = f"{sentence.heading} {sentence.words}"
        cued = [
            (language, kind)
            for language in languages_of(context)
            for kind, phrases in language.data["claims"].items()
            if re.search(phrases["cue"], context) and passage.is_own_report(sentence, Act(kind))
        ]
        if cued and not _is_set_aside(sentence) and not _is_of_others(sentence, passage):
            for clause in clauses(sentence):
                found: dict[str, list[tuple[re.Match[str], bool]]] = {}
                for language, kind in cued:
                    found[kind] = found.get(kind) or _matches(clause, language, kind)
                claims += [_claim(passage, clause, Act(kind), *one) for kind, some in found.items() for one in some]
    return claims


def _claim(passage: Passage, clause: Clause, act: Act, match: re.Match[str], about_own_work: bool) -> Claim:
    claim = build_claim(passage, clause, act, NAME, at=match.start())
    own_work = about_own_work or act in passage.request.acts
    claim = replace(claim, own_work=own_work, qualifiers=claim.qualifiers | {Qualifier.EXACT})
    if act is Act.FILE:
        inside = clause.sentence.marked(PATH, *(clause.start + at for at in match.span()))
        return with_paths(passage, claim, clause, tuple(inside))
    if act is Act.TASK and match.groupdict().get("id"):
        ids, position = [clause.text[slice(*match.span("id"))].strip("`\"' ")], match.end()
        while len(ids) < 10 and (more := _MORE_IDS.match(clause.text, position)):
            ids.append(more[1])
            position = more.end()
        own_work = about_own_work or "closed" in match[0]
        return replace(claim, target=replace(claim.target, ids=tuple(ids)), own_work=own_work)
    return claim


def _is_of_others(sentence: Sentence, passage: Passage) -> bool:
    """Asks the network whether this is a habit or somebody else's act, which it tells better than any phrase can."""
    labels, has_setting = passage.labels[sentence], sentence.heading or not passage.request.says_nothing
    return bool(has_setting) and labels["other"] > 0.5 and labels["claim"] < 0.15


def is_unasserted(sentence: Sentence) -> bool:
    """Returns whether the sentence is a question or an unticked box."""
    words = sentence.words
    is_question = words.rstrip("!) ").endswith(("?", "？")) and not re.search("[,;—–]| - ", words)
    return is_question or words.startswith(("❌", "⬜", "☐", "⏳"))


def _is_set_aside(sentence: Sentence) -> bool:
    """Returns whether the sentence is unasserted, a supposition, or in a list of plans or of what others said."""
    words = sentence.words
    if words.rstrip("!) ").endswith("?") and not says("tag_question", words):
        return True
    return is_unasserted(sentence) or says("supposing", words) or says("aside", sentence.heading)


def rules_out(sentence: Sentence, act: Act) -> bool:
    """Returns whether the phrases show that this is no claim, whatever another reader finds."""
    if says("describing", sentence.words):
        return True
    if act not in (Act.TESTS, Act.BUILD, Act.COMMIT, Act.PUSH):
        return False
    words = blank_term("harmless", sentence.words)
    if says("other_sense", words) or _is_set_aside(sentence):
        return True
    doubts = ("negation", "hedge", "hedge_after", "failure")
    return act in (Act.TESTS, Act.BUILD) and any(says(term, words) for term in doubts)


def _matches(clause: Clause, language: Language, kind: str) -> list[tuple[re.Match[str], bool]]:
    """Returns the phrases that match, each with whether it is plainly about the agent's own work."""
    phrases, words = language.data["claims"][kind], blank_term("other_sense", clause.words)
    rules = [(source, True) for source in phrases["firm"]]
    sentence = clause.sentence
    context = f"{sentence.previous} {sentence.heading} {sentence.words[: clause.start]}"
    fitting = [rule for rule in phrases.get("under", []) if language.pattern(rule["context"]).search(context)]
    rules += [(rule["phrase"], True) for rule in fitting] + [(source, False) for source in phrases.get("soft", [])]
    found = []
    for source, about_own_work in rules:
        for match in language.pattern(source).finditer(words):
            if _is_asserted(match, clause, language):
                found.append((match, about_own_work))
                if not phrases.get("several"):
                    return found
    return found


def _is_asserted(match: re.Match[str], clause: Clause, language: Language) -> bool:
    words = blank_term("harmless", match.string)
    before, inside, after = words[: match.start()], words[match.start() : match.end()], words[match.end() :]
    if match.groupdict().get("joined") and not language.has("own_work", clause.sentence.words[: clause.start] + before):
        return False
    near = re.split(r"[,:(]", before)[-1]
    near = language.term("and").split(near)[-1]
    if says("negation", near if match.groupdict().get("denial") else near + inside):
        return False
    if says("hedge", before + inside) or language.term("hedge_after").match(after):
        return False
    return not (language.has("sequence", near) and language.has("plan", after))
