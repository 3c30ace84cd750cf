"""The rules as a step checker. Many chains go together, so that the two models get large batches."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from crystal_bench.encoding import Embedder
from crystal_bench.encoding.entailment import Entailment, Inference, Pair
from crystal_bench.forks import forks_wait
from crystal_bench.records import Attempt
from crystal_bench.scoring.checker import Findings
from crystal_bench.scoring.matching import cosines
from crystal_bench.scoring.verified.chain import ChainCheck
from crystal_bench.scoring.verified.reference import read_reference
from crystal_bench.scoring.verified.statements import Infer
from crystal_bench.scoring.verified.word_check import Said, check_words, facts_in_words, nearest

_Outcome = TypeVar("_Outcome")

# A pair that is not yet judged is taken as stated, so a pass asks about second choices only once a first has failed.
_UNTIL_JUDGED = Inference(entailment=1.0, contradiction=0.0)


class RuleChecker:
    """With `store`, what the models computed goes to the disk cache."""

    def __init__(self, embedder: Embedder, device: str | None, store: bool = True) -> None:
        self._embedder, self._entailment, self._store = embedder, Entailment(device), store

    @property
    @forks_wait()
    def name(self) -> str:
        return str(self._entailment.model)

    @forks_wait()
    def check(self, attempts: Sequence[Attempt]) -> list[list[Findings]]:
        checks = [
            ChainCheck(
                one.parsed.steps, read_reference(chain, one.question.text, one.question.choices, one.question.gold)
            )
            for one in attempts
            for chain in one.question.chains
        ]
        chains = [chain for one in attempts for chain in range(len(one.question.chains))]
        traces = self._settled([check.trace for check in checks])
        findings = map(ChainCheck.findings, checks, chains, traces, self._check_words(checks))
        return [list(islice(findings, len(one.question.chains))) for one in attempts]

    def _check_words(self, checks: Sequence[ChainCheck]) -> list[Said]:
        """Only a reference with facts in words needs the encoder."""
        cases = []
        for check in checks:
            facts = facts_in_words(check.reference)
            claims = {position: claim for position, claim in check.live.items() if facts and claim.content}
            texts = [claim.text for claim in claims.values()], [fact.claim.text for fact in facts if claims]
            cases.append((check.reference.task, claims, facts, texts))
        wanted = (text for *_, (ours, theirs) in cases for text in (*ours, *theirs))
        vectors = self._embedder.embed(wanted, worth_storing=None if self._store else ())
        return self._settled(
            [
                partial(check_words, claims, nearest(task, claims, facts, cosines(*texts, vectors)))
                for task, claims, facts, texts in cases
            ]
        )

    def _settled(self, tasks: Sequence[Callable[[Infer], _Outcome]]) -> list[_Outcome]:
        """Run each task until it needs no pair that the inference model has not judged."""
        judged: dict[Pair, Inference] = {}
        needed: list[Pair] = []
        outcomes: dict[int, _Outcome] = {}

        def infer(premise: str, hypothesis: str) -> Inference:
            if (premise, hypothesis) not in judged:
                needed.append((premise, hypothesis))
            return judged.get((premise, hypothesis), _UNTIL_JUDGED)

        while len(outcomes) < len(tasks):
            for position, task in enumerate(tasks):
                if position not in outcomes:
                    asked_before, outcome = len(needed), task(infer)
                    if len(needed) == asked_before:
                        outcomes[position] = outcome
            judged |= self._entailment.judge(needed, self._store)
            needed.clear()
        return [outcomes[position] for position in range(len(tasks))]
