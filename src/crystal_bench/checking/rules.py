"""Every rule that goes by a sentence's wording. What a sentence means is the reader's to decide, and not theirs.

`benchmarks/rules.py` switches each off in turn, and shows what it is worth.
"""

import re
from dataclasses import dataclass

from crystal_bench.text.vocabulary import CONCLUSION, PLAN, RETRACTION


@dataclass
class Rule:
    name: str
    example: str
    pattern: re.Pattern[str]

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text)


RULES: list[Rule] = []


def _rule(name: str, example: str, pattern: str) -> Rule:
    RULES.append(rule := Rule(name, example, re.compile(pattern, re.IGNORECASE)))
    return rule


# Arithmetic that is neither true nor false as it stands.
OTHER_ARITHMETIC = _rule(
    "other arithmetic",
    "7 + 8 = 3 mod 12",
    r"\\[pb]?mod|\\equiv|\bmod(?:ulo)?\b|\bbase[- ](?:\d|two|eight|[bn]\b)|\d_|\b(?:binary|remainder)\b",
)
ONLY_TRIED = _rule(
    "only tried",
    "That gives 2 + 1 = 1, which is impossible",
    r"\b(?:false|impossible|contradict\w*|absurd|untrue|incorrect|invalid|not (?:true|valid|possible|correct|hold))\b"
    r"|\\neq?\b|≠|!=|\bn(?:ot|'t) (?:satisf|work|a solution)",
)
OTHER_SCALE = _rule(
    "other scale", "3 / 4 = 75%", r"%|\b(?:percent\w*|cents?|thousand|[mb]illion|dozens?)\b|(?-i:\d[kKM]\b)"
)

# Sentences of a response that assert nothing.
TAKES_BACK = _rule("takes back", "Wait, that is wrong", RETRACTION.pattern)
SUPPOSES = _rule("supposes", "If the light were green, we could go", r"^(?:if|suppose|assum\w+|had|were|let)\b")
HEDGES = _rule("hedges", "The light may be red or green", r"\b(?:or|maybe|perhaps|possibly|(?-i:may)|might|could)\b")
PLANS = _rule(
    "plans",
    "Compare the two bars",
    r"^(?:to|let's|let us|let me)\b(?!.*\b(?:is|are)\b)|\b(?:is|are) to be\b|^\D*:$"
    rf"|^(?:\w+, )?(?:we|i) can\b|{PLAN.pattern}",
)
DISCLAIMS = _rule(
    "disclaims a check",
    "I did not check whether it matches",
    r"(?:\bnot|n't|\bcannot|\bnever|\bunable to|\bwithout|\bskip\w*|\b(?:should|must|needs? to)) (?:\w+ ){0,2}"
    r"(?:check(?:ed|ing)?\b|verif|confirm|compar|review|assess|examin)|\bwhether\b|\bun(?:checked|verified)"
    r"|\b(?:i|we)(?:'ll| \w+)? (?:assum|presum)",
)
WEIGHS_AN_OPTION = _rule("weighs an option", "Option B is too small", r"\b(?:choice|option)s?[ _]\(?(?-i:[A-J])\b")
NAMES_THE_ANSWER = _rule(
    "names the answer", "So the answer is B", r"\banswer\b|\b(?:correct|best|right) (?:option|choice)\b|\\boxed"
)

# Sentences of a reference that a response need not state.
SETS_THE_SCENE = _rule(
    "sets the scene",
    "The image is a bar chart of sales",
    r"^(?:the|this) (?:\w+ )?(?:image|picture|photo\w*|figure|diagram|chart|graph|plot) (?:is|shows|depicts)\b\D*$",
)
ARGUES = _rule(
    "argues",
    "Since the road is wet, it must have rained",
    r"\b(?:because|since|if|would|could|should|must|(?-i:may)|might|implies|means|suggests?|typically|choice|option)\b"
    rf"|^(?!finally|in |overall)(?:{CONCLUSION.pattern})",
)
STATES_A_RULE = _rule(
    "states a rule",
    "A triangle's angles add up to 180°",
    r"^(?:an?|all|every|any) (?!.*\b(?:the|its|is \w+ing)\b)"
    r"|\b(?:always|usually|defined|divided by|stands for|formula|theorem)\b",
)
