"""A reference chain as the checker sees it: what its steps add to the question, and which of them are owed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from crystal_bench.prompt import without_picture_marks
from crystal_bench.records import Question
from crystal_bench.scoring.checking.calculations import Calculation, calculations_of
from crystal_bench.scoring.checking.claims import Claim, read_claim
from crystal_bench.scoring.checking.sentences import LONGEST_SENTENCE, cut_into_sentences
from crystal_bench.scoring.checking.values import Value, among
from crystal_bench.scoring.grading.gold import read_gold

# Words about the task of answering. Any response may use them without a look at the picture.
TASK_WORDS = read_claim(
    "image picture photo scene shows shown see seen visible look looking appears can could question asks asked answer "
    "option choice correct right final exact string select return give choose identify determine determined find found "
    "check checked verify confirm confirms compare count read locate note observe examine examination need let me us "
    "my step first based given relevant several various some information detail element thing value number result "
    "careful carefully clearly yes wait wrong mistake actually double hmm okay sure after among into out up"
).words

_LONGEST_OBSERVATION = 20


@dataclass(frozen=True)
class ReferenceStep:
    claim: Claim
    new_values: tuple[Value, ...]
    """The numbers in digits that it reads or works out, apart from the answer."""
    calculations: tuple[Calculation, ...]

    @property
    def is_an_observation(self) -> bool:
        text = self.claim.plain
        return not (self.claim.computes or re.search(r"[=\\]", text)) and len(text.split()) <= _LONGEST_OBSERVATION

    @property
    def is_a_reading(self) -> bool:
        return self.is_an_observation and bool(self.new_values)


@dataclass(frozen=True)
class Given:
    """Words and numbers that a response has without any reasoning."""

    words: frozenset[str]
    values: tuple[Value, ...]

    def lacks_a_part_of(self, claim: Claim) -> bool:
        has_own_word = any(len(word) > 1 for word in claim.words - self.words)
        return has_own_word or not all(among(value, self.values) for value in claim.values)


@dataclass(frozen=True)
class Reference:
    steps: tuple[ReferenceStep, ...]
    facts: tuple[Claim, ...]
    """All that the reader takes as true: the steps, the statements of the required checks, and the row's facts."""
    answer: Claim
    question: Given
    question_and_answer: Given

    @property
    def owed(self) -> list[int]:
        """A step that is only procedure, or only the answer, is owed by nobody, unless the chain has nothing else."""
        adding = [
            position
            for position, step in enumerate(self.steps)
            if step.claim.computes or self.question_and_answer.lacks_a_part_of(step.claim)
        ]
        return adding or list(range(len(self.steps)))

    @property
    def is_a_derivation(self) -> bool:
        """Another route through a derivation gives other numbers the same names, so the reader finds it to conflict."""
        return 2 * sum(step.is_an_observation for step in self.steps) < len(self.steps)

    @property
    def values(self) -> list[Value]:
        return [*self.question.values, *(value for fact in self.facts for value in fact.values)]


@lru_cache(maxsize=256)
def read_reference(question: Question, chain: int) -> Reference:
    asked = _given([without_picture_marks(question.text)])
    answer = read_claim(_gold_text(question)[:LONGEST_SENTENCE])
    answered = _given([without_picture_marks(question.text), answer.text])
    steps, seen = [], list(answered.values)
    own = question.chains[chain] if question.chains else ()
    for text in own:
        claim = read_claim(text[:LONGEST_SENTENCE])
        in_digits = [value for value in claim.stated_values if re.search(r"\d", value.text)]
        # Two bars may be equally tall, so a reading counts even if an earlier step has its number.
        new = [one for one in in_digits if not among(one, seen)] or [
            one for one in in_digits if not among(one, answered.values)
        ]
        calculations = [one for equation in claim.equations for one in calculations_of(equation) if claim.computes]
        steps.append(ReferenceStep(claim, tuple(new), tuple(calculations)))
        seen += claim.values
    texts = dict.fromkeys([*own, *(statement for _, statement in question.required_checks), *question.facts])
    facts = [claim for text in texts for claim in _claims(text)]
    return Reference(tuple(steps), tuple(facts), answer, asked, answered)


def _claims(text: str) -> list[Claim]:
    is_short = len(text) <= LONGEST_SENTENCE
    return [read_claim(text)] if is_short else [sentence.claim for sentence in cut_into_sentences([text])]


def _given(texts: Sequence[str]) -> Given:
    claims = [claim for text in texts for claim in _claims(text)]
    words = TASK_WORDS.union(*(claim.words for claim in claims))
    return Given(words, tuple(value for claim in claims for value in claim.values))


def _gold_text(question: Question) -> str:
    """The gold answer, or the text of the option that it names."""
    if not question.gold:
        return ""
    gold = read_gold(question.gold, question.choices, question.text, None)[0]
    return gold.options[min(gold.wanted)] if gold.kind == "choice" and gold.options else gold.text
