"""Score the golden inputs. Run this file after raising RULES_VERSION, to record the new version's scores."""

import json
from pathlib import Path

from crystal_bench import Scorer
from crystal_bench.scorer import RULES_VERSION
from crystal_bench.training import AnswerReward, CPRReward, FormatReward, StepReward

FOLDER = Path(__file__).parent
RECORD = FOLDER / f"rules-{RULES_VERSION}.jsonl"

_FIELDS = (
    *("status", "answer", "correct", "exact_correct", "rule", "diagnosis", "match_f1", "precision", "recall"),
    *("lis_ratio", "ordered_f1", "count_ceiling", "verified_f1", "verified_precision"),
)
# The record is of the rules, so it takes the quickest reader.
_READER = "cross-encoder/nli-deberta-v3-xsmall"
_METHODS = {"embedding": {}, "overlap": {}, "verified": {"verifier": _READER}}


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def current_scores():
    cases = read(FOLDER / "inputs.jsonl")
    predictions, references = ([case[side] for case in cases] for side in ("prediction", "reference"))
    checked = Scorer(verifier=_READER).score(predictions, references).samples
    unchecked = Scorer(order="kendall").score(predictions, references).samples
    columns = {field: [getattr(sample, field) for sample in checked] for field in _FIELDS}
    columns["kendall_f1"] = [sample.ordered_f1 for sample in unchecked]
    columns |= _rewards([text if isinstance(text, str) else "" for text in predictions], references)
    return [
        {"name": case["name"], **{name: _rounded(values[row]) for name, values in columns.items()}}
        for row, case in enumerate(cases)
    ]


def _rewards(completions, references):
    rewards = {"format_reward": FormatReward(), "answer_reward": AnswerReward()}
    rewards |= {f"cpr_{method}": CPRReward(steps=method, **options) for method, options in _METHODS.items()}
    rewards |= {f"step_{method}": StepReward(method, **options) for method, options in _METHODS.items()}
    names = ("question", "choices", "answer", "reference_steps")
    columns = {name: [row.get(name) for row in references] for name in names}
    return {name: reward(completions, **columns) for name, reward in rewards.items()}


def _rounded(value):
    return round(value, 6) if isinstance(value, float) else value


if __name__ == "__main__":
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in current_scores()]
    # "x" refuses to overwrite: a version's scores are recorded once.
    with RECORD.open("x", encoding="utf-8") as file:
        file.writelines(lines)
