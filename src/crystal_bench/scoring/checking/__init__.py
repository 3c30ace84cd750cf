"""The step checker. A model reads, and rules calculate. docs/verified-f1.md says what its verdicts mean.

`fact_checker.py` runs these passes over a batch of responses. Each sentence has one record, which they all share.

1. `sentences`     cuts steps into sentences. `claims` finds their words, numbers and equations.
2. `reference`     says which of the reference's steps are owed.
3. `readings`      holds sentences against the question's table, which `chart` indexes and `look_up` searches.
4. `verdicts`      decides the others, by arithmetic (`calculations`) and by an inference model.
5. `credit`        forgives what was corrected, and matches the confirmed sentences to the reference's steps.
6. `required`      says whether each required check is done, skipped or wrong.
"""

from crystal_bench.scoring.checking.fact_checker import FactChecker

__all__ = ["FactChecker"]
