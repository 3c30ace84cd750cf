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
    r"(?:therefore|thus|hence|so|finally|in conclusion|in total|overall)\b|所以|因此|したがって|따라서", re.IGNORECASE
)
RETRACTION = re.compile(
    r"^(?:wait|oops|no|hmm|hold on|sorry)\b[,.!:]|^(?:actually|correction)[,:]|\bscratch that\b|\bmy (?:mistake|bad)\b"
    r"|\b(?:that|this)(?:'s| is| was| seems| can't be) (?:wrong|incorrect|a mistake|not (?:right|correct))\b"
    r"|\b(?:i|we)(?:'ve| have)? (?:made (?:a mistake|an error)|mis(?:sed|read|counted|calculated))\b",
    re.IGNORECASE,
)
