"""Check many chains together, so that the encoder and the inference model each get large batches."""

from collections.abc import Sequence

from crystal_bench.encoding import Embedder
from crystal_bench.encoding.entailment import Entailment, Inference, Pair
from crystal_bench.records import Alignment, Attempt, Chain, StepCheck
from crystal_bench.scoring import checker
from crystal_bench.scoring.matching import cosines
from crystal_bench.scoring.verified.chain import ChainCheck, Findings
from crystal_bench.scoring.verified.claims import read_claim, sentences
from crystal_bench.scoring.verified.expectations import expectations

_MOST_SENTENCES = 400
# A pair that is not yet judged is taken as stated, so a pass asks about second choices only once a first has failed.
_UNTIL_JUDGED = Inference(entailment=1.0, contradiction=0.0)


class Verifier:
    """With `store`, what was computed goes to the disk cache."""

    def __init__(self, embedder: Embedder, device: str | None, store: bool = True) -> None:
        self._embedder, self._entailment, self._store = embedder, Entailment(device), store

    @property
    def name(self) -> str:
        return str(self._entailment.model)

    def check(self, attempts: Sequence[Attempt]) -> list[list[checker.Findings]]:
        cases = [(one, chain) for one in attempts for chain in one.question.chains]
        cut = [[sentences(step) for step in one.parsed.steps] for one, _ in cases]
        flat = [[sentence for step in steps for sentence in step] for steps in cut]
        checked = [position for position, texts in enumerate(flat) if 0 < len(texts) <= _MOST_SENTENCES]
        texts = [text for position in checked for text in (*flat[position], *cases[position][1])]
        vectors = self._embedder.embed(texts, worth_storing=None if self._store else ())
        chains = {
            position: ChainCheck(
                list(map(read_claim, flat[position])),
                expectations(cases[position][1], cases[position][0].question.text),
                cosines(flat[position], cases[position][1], vectors),
            )
            for position in checked
        }
        findings = self._settle(chains, self._store)
        checks = (_checks(chain, cut[position], findings.get(position)) for position, (_, chain) in enumerate(cases))
        return [[checker.Findings(n, *next(checks)) for n in range(len(one.question.chains))] for one in attempts]

    def _settle(self, chains: dict[int, ChainCheck], store: bool) -> dict[int, Findings]:
        """Run each check until it needs no pair that the inference model has not judged."""
        judged: dict[Pair, Inference] = {}
        needed: list[Pair] = []
        findings = {}

        def infer(premise: str, hypothesis: str) -> Inference:
            if (premise, hypothesis) not in judged:
                needed.append((premise, hypothesis))
            return judged.get((premise, hypothesis), _UNTIL_JUDGED)

        while chains:
            for position, chain in list(chains.items()):
                asked_before = len(needed)
                findings[position] = chain.run(infer)
                if len(needed) == asked_before:
                    del chains[position]
            judged |= self._entailment.judge(needed, store)
            needed.clear()
        return findings


def verified_f1(alignment: Alignment) -> float | None:
    """With v verified of m counted reference steps, and b sentences against the chain, F1 is 2v / (v + b + m).

    A calculation that does not arrive at its result gets half.
    """
    if not alignment.reference_checks:
        return None
    verified = sum(check.outcome == "verified" for check in alignment.reference_checks)
    counted = sum(check.outcome != "ignored" for check in alignment.reference_checks)
    f1 = 2 * verified / (verified + counted + sum(check.faults for check in alignment.predicted_checks))
    return (
        f1 / 2 if any(check.concludes and check.outcome == "rejected" for check in alignment.reference_checks) else f1
    )


def _checks(
    chain: Chain, cut: list[list[str]], findings: Findings | None
) -> tuple[tuple[StepCheck, ...], tuple[StepCheck, ...]]:
    if findings is None:
        reason = f"the response has more than {_MOST_SENTENCES} sentences" if cut else "not stated"
        return (), (StepCheck("rejected", reason),) * len(chain)
    by_sentence = iter(findings.sentences)
    return tuple(_step_check([next(by_sentence) for _ in step]) for step in cut), findings.steps


def _step_check(checks: list[StepCheck]) -> StepCheck:
    if faults := [check.reason for check in checks if check.outcome == "rejected"]:
        return StepCheck("rejected", "; ".join(faults), len(faults))
    return next((check for check in checks if check.outcome == "verified"), checks[0])
