"""The step checker. A model reads, and rules calculate. docs/verified-f1.md says what its verdicts mean.

`fact_checker.py` runs these stages. Each gives a frozen result, and reads only those before it.

1. `sentences`  cuts steps into sentences that can be read alone.
2. `claims`     finds each sentence's words, numbers and equations (`equations`, `expressions`, `arithmetic`).
3. `reference`  sorts the reference's sentences into facts, with the question (`task`, `givens`) in view.
4. `asides`     sets aside what asserts nothing: plans, repeats, and what the model takes back.
5. `reading`    asks an inference model whether each sentence agrees with the reference, or conflicts with it
                (`asking`, `conflicts`).
6. `tracing`    follows each calculation's operands to where they came from (`ledger`, `values`).
7. `steps`      gives each predicted step its verdict and reason.
8. `coverage`   says which facts of the reference are owed, and which are established.
9. `suspicion`  guesses where a chain went astray, if no step is shown to be false.
10. `required`  says whether each required check is done, skipped or wrong.

`rules` holds every rule that goes by wording, and `interface` what a checker of your own must look like.
"""

from crystal_bench.checking.fact_checker import FactChecker

__all__ = ["FactChecker"]
