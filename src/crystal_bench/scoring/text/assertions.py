"""Tell what a text asserts from what it only plans, denies or remarks in passing."""

import re

from crystal_bench.scoring.text.sentences import split_sentences
from crystal_bench.scoring.text.vocabulary import NEGATION, PLAN

# "It is not true that ...", "I do not think it is ...": all up to the end of the clause is denied.
_DENIED_CLAUSE = re.compile(
    rf"(?:(?:{NEGATION.pattern})(?: \w++){{0,2}}? (?:(?:true|case|correct|right|likely|way) that|think|believe|say"
    rf"|claim)"
    rf"|(?:{NEGATION.pattern})(?: \w++){{0,6}}? (?:claim|evidence|idea|sign) that"
    r"|\b(?:false|untrue|unlikely|wrong|incorrect|mistake|error) (?:that|to)|(?<!no )(?<!without )(?<!a )\bdoubt)\b"
    r"(?:(?!, |[;:]| - | but | because | so ).)*+|^.{0,300}, but (?:that|this) is (?:wrong|incorrect|false"
    r"|not \w+)\W*$",
    re.IGNORECASE,
)
# "I will go with B" and "Let me add them: 7" plan nothing that is still to come.
_HAS_ITS_OUTCOME = re.compile(
    r"[=≈→]|(?<!step)(?<!plan): ?\S|\b(?:say|go with|choose|select|guess|conclude|revise|which is)\b|\banswer\b(?! th)"
    r"|\b(?:is|are|be|get|gives?|giving|yields?|leaves?|leaving|makes|making|total of) (?:about )?\W?\d"
    r"|\b(?-i:[A-J])\)?\.?$|^(?:use|pick)(?: \S+){1,3}$",
    re.IGNORECASE,
)
# What a sentence sets beside its result: ", just under the $1,520 spent on housing".
_COMPARISON = re.compile(
    r"(?<=\S{2}), (?:which is )?(?:(?:just|nearly|almost|about|well|far|\w+ly) )?"
    r"(?:under|over|above|below|double|twice|\w+er than|(?:more|less) than|ahead of|behind|followed by|compared"
    r"|versus|against|(?:up|down) from|beating) (?:(?!, so | is | are ).)*+$",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"\(?(?:(?:please )?note|n\.?b\b|p\.?s\b|(?:as a |a |to )?(?:quick |sanity |double[- ])?(?:check|verify)"
    r"|for (?:reference|comparison|context)|by (?:comparison|contrast|the way)|incidentally|rounded|rounding)\b"
    r"|\([^()]{4,}\)$",
    re.IGNORECASE,
)
_DENIED_BEFORE = re.compile(
    rf"(?:{NEGATION.pattern}|\b(?:non|except|than|instead of|anything but|rules? out))(?:[ -]|(?<=[是非有]))"
    r"(?:(?:be|a|an|the|in|on|at|really|option|choice|exactly) )*+[(\"']?$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"\)? (?:is|are|would be|can be) (?:wrong|incorrect|false|ruled out|not (?:correct|right|it|the answer))\b",
    re.IGNORECASE,
)


def asserted(text: str) -> str:
    """Leave out plans, denied clauses, closing comparisons, and remarks that follow the first sentence."""
    sentences = list(split_sentences(text))
    kept = [
        _COMPARISON.sub("", _DENIED_CLAUSE.sub("", sentence))
        for position, sentence in enumerate(sentences)
        if not is_a_plan(sentence) and not (position and is_a_remark(sentence))
    ]
    return text if kept == sentences else " ".join(kept).rstrip(". ")


def is_a_plan(sentence: str) -> bool:
    return bool(PLAN.match(sentence)) and not _HAS_ITS_OUTCOME.search(sentence)


def is_a_remark(sentence: str) -> bool:
    return bool(_REMARK.match(sentence))


def is_denied(text: str, start: int, end: int) -> bool:
    """The second half of a comparison is denied too: "A is hotter than B" does not pick B."""
    before = text[max(0, start - 40) : start]
    return bool(_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, end))


def is_in_a_denied_clause(text: str, position: int) -> bool:
    before = text[max(0, position - 80) : position].rpartition(". ")[2].rpartition("\n")[2]
    return any(found.end() == len(before) for found in _DENIED_CLAUSE.finditer(before))
