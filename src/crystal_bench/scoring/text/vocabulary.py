"""The words with which a text denies, hedges, concludes or takes back. Every layer takes them from here."""

import re

NEGATIONS = frozenset({"not", "no", "never", "cannot", "neither", "nor", "none", "nothing", "nobody"})
NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(NEGATIONS))}|nicht|kein|pas|не)\b|n't\b|不是|并非|没有", re.IGNORECASE)
HEDGE = re.compile(
    r"\b(?:or|either|maybe|perhaps|possibly|might|could (?:also )?be|alternatively|oder|ou|или)\b"
    r"|\bbetween(?= (?:\S+ )?\S*\d| \(?(?-i:[A-Z])\b)|或|还是|または|또는",
    re.IGNORECASE,
)
CONCLUSION = re.compile(
    r"(?:therefore|thus|hence|so|finally|in conclusion|in total|overall|in summary|in short)\b"
    r"|所以|因此|したがって|따라서",
    re.IGNORECASE,
)
PLAN = re.compile(
    r"^(?:(?:first|then|next|now|finally|ok|okay|sure|so),? |(?:to|before) [^,]{1,120}, ){0,2}"
    r"(?:let(?:'s| us| me)\b|(?:i|we)(?:'ll| will| need| want| have to| should| must|'m going| are going| am going)\b"
    r"|(?:my |the )?(?:plan|approach|next step)(?: is|:)"
    r"|(?:add|analy[sz]e|apply|calculate|check|compare|compute|consider|convert|count|determine|divide|examine|find"
    r"|identify|locate|look|multiply|observe|pick|read|sort|subtract|sum|use) (?!is\b|of\b))",
    re.IGNORECASE,
)
# What stands just before a number that is only a limit.
BOUND = re.compile(
    r"(?:\b(?:(?:more|less|fewer|greater) than|at (?:least|most)|over|under|(?<!add )(?<!adds )(?<!sum )up to|before"
    r"|after|until|between)"
    r"|[<>≤≥]) ?$",
    re.IGNORECASE,
)
RETRACTION = re.compile(
    r"^(?:but )?(?:wait|oops|no|hmm|hold on|sorry)\b[,.!:]|^(?:actually|correction)[,:]|\bscratch that\b"
    r"|\bmy (?:mistake|bad)\b"
    r"|\b(?:that|this)(?:'s| is| was| seems| can't be) (?:wrong|incorrect|a mistake|not (?:right|correct))\b"
    r"|\b(?:i|we)(?:'ve| have)? (?:made (?:a mistake|an error)|mis(?:sed|read|counted|calculated)|mixed up|was wrong)\b"
    r"|^(?:but )?(?:on (?:a )?(?:second|closer) \w+|looking again|re(?:count|check|read)ing)\b"
    r"|\b(?:change|revise|correct) my answer\b|\b(?:let me revise|was mistaken)\b",
    re.IGNORECASE,
)
