"""Tell whether an answer commits to what it mentions, or denies it, hedges or refuses."""

import re

from crystal_bench.text.vocabulary import NEGATION

REFUSAL = re.compile(
    r"\b(?:insufficient|not enough|no enough) (?:information|data|context)"
    r"|\b(?:can ?not|can't|couldn't|unable to|impossible to|not possible to|no way to|hard to)"
    r" (?:be )?(?:determin|answer|tell|say|know|solv|identif|decid)"
    r"|\b(?:i (?:do not|don't) know|not sure|unsure|no idea|no answer|no clue|no comment)\b"
    r"|^(?:unknown|unclear|n/a|i (?:can ?not|can't)\b.*)$",
    re.IGNORECASE,
)
_DENIED_BEFORE = re.compile(
    rf"(?:{NEGATION.pattern}|\b(?:non|except|than|instead of|anything but|rules? out))(?:[ -]|(?<=[是非有]))"
    r"(?:(?:be|a|an|the|in|on|at|really|option|choice|exactly) )*+[(\"']?$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"\)? (?:is|are) (?:wrong|incorrect|false|not (?:correct|right|it|the answer))\b", re.IGNORECASE
)
_YES = re.compile(r"\b(?:yes|yeah|yep|true)\b|^(?:y|correct|ja|oui|s[ií]|да|是的?|对|はい|네|예)$", re.IGNORECASE)
# "No" before a noun, as in "no cars", is not a verdict.
_NO = re.compile(
    r"\b(?:no|nope)\b(?! (?!or\b|and\b|it\b|the\b|because\b|yes\b|there\b)\w)|\bfalse\b"
    r"|^(?:n|incorrect|nein|non|нет|否|不是?|いいえ|아니요)$",
    re.IGNORECASE,
)


def is_denied(text: str, start: int, end: int) -> bool:
    """The second half of a comparison is denied too: "A is hotter than B" does not pick B."""
    return bool(_DENIED_BEFORE.search(text[max(0, start - 40) : start]) or _DENIED_AFTER.match(text, end))


def yes_or_no(text: str) -> bool | None:
    """Return the verdict that a text gives, or None if it gives neither or both."""
    said = {
        verdict
        for verdict, pattern in ((True, _YES), (False, _NO))
        for found in pattern.finditer(text)
        if not is_denied(text, *found.span())
    }
    return said.pop() if len(said) == 1 and not re.search(r"\bor (?:maybe )?not\b", text) else None
