"""A row scores the same from each file format, from Python, through the metric and as a reward."""

import json
from random import Random

import datasets
import evaluate
import pandas
import pytest
from support.commands import ROOT, write_jsonl

from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import read_predictions
from crystal_bench.datasets.references import load_references
from crystal_bench.training import AnswerReward, StepReward

STEPS = ["The bar for May is at 12.", 'The label says "net", in red.', "Half is \\frac{1}{2} of it.", "A dog sleeps."]
LISTS = [
    json.dumps,
    repr,
    "\n".join,
    lambda steps: " ".join(f"{n}. {step}" for n, step in enumerate(steps, 1)),
    lambda steps: "\n".join(f"- {step}" for step in steps),
    lambda steps: json.dumps({"reference_steps": steps}),
]
SAVERS = {
    "jsonl": lambda frame, path: write_jsonl(path, frame.to_dict("records")),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


def drawn(seed, count=24):
    """Return predictions and references as text cells, with what each row should come to."""
    random = Random(seed)
    response, gold, steps = (random.choice(names) for names in (["response", "Prediction"], ["answer", "Gold"], LISTS))
    predictions, references, expected = [], [], []
    for number in range(count):
        chain, said, letter = random.sample(STEPS, 3), random.sample(STEPS, 2), random.choice("AB")
        row = {"id": f"q{number}", response: "", "reasoning_steps": "", "predicted_answer": "", "error": ""}
        shapes = [
            {response: "\n".join([*said, f"Answer: {letter}"]), "error": random.choice(["", "none", "False"])},
            {response: f"Answer: {letter}", "reasoning_steps": random.choice(LISTS)(said)},
            {response: "\n".join(said), "predicted_answer": letter},
        ]
        predictions.append(row | random.choice(shapes))
        options = {"A": "twelve boats", "B": "one dog"}
        references.append({"id": f"q{number}", gold: "one dog", "reference_steps": steps(chain), **options})
        expected.append((tuple(said), tuple(chain), letter == "B"))
    return predictions, references, expected


def outcomes(report):
    return [(one.alignment.predicted, one.alignment.reference, one.exact_correct) for one in report.samples]


@pytest.mark.parametrize("seed", range(8))
def test_every_route(scorer, tmp_path, seed):
    predictions, references, expected = drawn(seed)
    report = scorer.score(predictions, references)
    assert outcomes(report) == expected
    frames = pandas.DataFrame(predictions), pandas.DataFrame(references)
    assert outcomes(scorer.score(*frames)) == outcomes(scorer.score(*map(datasets.Dataset.from_pandas, frames)))
    assert outcomes(scorer.score(*frames)) == expected
    for suffix, save in SAVERS.items():
        paths = tmp_path / f"p.{suffix}", tmp_path / f"r.{suffix}"
        for frame, path in zip(frames, paths, strict=True):
            save(frame, path)
        questions = load_references(Location(str(paths[1])))
        assert scorer.score(read_predictions(paths[0], questions), questions).summary == report.summary, suffix
    metric = evaluate.load(str(ROOT / "metric"))
    assert metric.compute(predictions=predictions, references=references) == report.summary
    columns = frames[1].to_dict("list")
    assert StepReward()(predictions, **columns) == [one.match_f1 for one in report.samples]
    assert AnswerReward()(predictions, **columns) == [right for _, _, right in expected]
