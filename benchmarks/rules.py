"""Switch each of the checker's wording rules off in turn, and count the tuning chains whose verdict changes."""

import re
from pathlib import Path

from common import data_parser, print_table
from verified import TUNING

from crystal_bench import Scorer
from crystal_bench.auditing.labelled import read_labelled
from crystal_bench.checking.claims import read_claim
from crystal_bench.checking.reference import read_reference
from crystal_bench.checking.rules import RULES
from crystal_bench.checking.sentences import sentences
from crystal_bench.checking.task import read_task


def verdicts(scorer, chains):
    for reader in (read_claim, read_task, read_reference):
        reader.cache_clear()
    samples = scorer.score([one.prediction for one in chains], [one.question for one in chains]).samples
    return [(one.diagnosis == "sound", one.first_error, one.verified_f1) for one in samples]


def false_equations(chains):
    """The arithmetic rules need no model, so they are tried on every sound chain of the public sets."""
    read_claim.cache_clear()
    return sum(any(read_claim(text).fault for _, text in sentences(one.prediction.parsed.steps)) for one in chains)


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--verifier", help="another reader than the default")
    parser.add_argument("--chains", nargs="+", type=Path, default=TUNING, help="labelled files")
    arguments = parser.parse_args()
    data, scorer = arguments.data, Scorer(verify=True, verifier=arguments.verifier)
    chains = [one for path in arguments.chains for one in read_labelled(path, [])]
    public = [
        one for path in data.glob("step-quality/*-[gm]*.jsonl") for one in read_labelled(path, []) if one.is_sound
    ]
    before, accused, rows = verdicts(scorer, chains), false_equations(public), []
    for rule in RULES:
        pattern, rule.pattern = rule.pattern, re.compile("(?!)")
        pairs = list(zip(before, verdicts(scorer, chains), strict=True))
        moved = [sum(old[field] != new[field] for old, new in pairs) for field in range(3)]
        rows.append([rule.name, *moved, false_equations(public) - accused])
        rule.pattern = pattern
    print_table(["Without", "Sound or not", "First error", "Score", "Sound sums newly called false"], rows)


if __name__ == "__main__":
    main()
