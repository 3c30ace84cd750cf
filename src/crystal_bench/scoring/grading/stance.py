"""Tell whether an answer says yes or no, or refuses."""

import re

from crystal_bench.scoring.text.assertions import is_denied
from crystal_bench.scoring.text.vocabulary import HEDGE
from crystal_bench.scoring.text.words import terms

REFUSAL = re.compile(
    r"\b(?:insufficient|not enough|no enough) (?:information|data|context)"
    r"|\b(?:can ?not|can't|couldn't|unable to|impossible to|not possible to|no way to|hard to)"
    r" (?:be )?(?:determin|answer|tell|say|know|solv|identif|decid)"
    r"|\b(?:i (?:do not|don't) know|not sure|unsure|no idea|no answer|no clue|no comment)\b"
    r"|^(?:unknown|unclear|n/a|i (?:can ?not|can't)\b.*)$",
    re.IGNORECASE,
)
_YES = re.compile(r"\b(?:yes|yeah|yep|true)\b|^(?:y|correct|ja|oui|s[ií]|да|是的?|对|はい|네|예)$", re.IGNORECASE)
# "No" before a noun, as in "no cars", is not a verdict.
_NO = re.compile(
    r"\b(?:no|nope)\b(?! (?!or\b|and\b|it\b|the\b|because\b|yes\b|there\b)\w)|\bfalse\b"
    r"|^(?:n|incorrect|nein|non|нет|否|不是?|いいえ|아니요)$",
    re.IGNORECASE,
)
_DO = ("do", "does", "did")


def yes_or_no(text: str) -> bool | None:
    """Return the verdict that a text gives, or None if it gives neither or both."""
    said = {
        verdict
        for verdict, pattern in ((True, _YES), (False, _NO))
        for found in pattern.finditer(text)
        if not is_denied(text, *found.span())
    }
    return said.pop() if len(said) == 1 and not re.search(r"\bor (?:maybe )?not\b", text) else None


def verdict_on(question: str, answer: str) -> bool | None:
    """A statement in the question's own words is a verdict too: "the gate is not open" says no."""
    if (verdict := yes_or_no(answer)) is not None:
        return verdict
    asked = terms(question.partition("?")[0].rpartition(". ")[2]).split()
    clause = terms(answer.rpartition(", ")[2].replace("cannot", "can not").replace("can't", "can not")).split()
    is_a_statement = "?" not in answer and clause[:1] != asked[:1] and not HEDGE.search(answer)
    offers_a_choice, denials = "or" in asked, clause.count("not")
    if not (is_a_statement and _restates(asked, clause)) or offers_a_choice or denials > 1:
        return None
    return denials == 0


def _restates(asked: list[str], clause: list[str]) -> bool:
    """True if the clause has the question's verb, and otherwise only the question's words, in their order."""
    if not asked or not (asked[0] in clause or asked[0] in _DO):
        return False
    said = [word for word in clause if word not in ("not", "it", "there", "so", asked[0], *_DO)]
    says_it_is_so = said == asked[-1:] and "it" in clause
    remaining = iter(asked)
    return (len(said) > 1 or says_it_is_so) and all(word in remaining for word in said)
