import json
import pickle

import datasets
import pytest
from support.encoders import Counting

from crystal_bench import Scorer
from crystal_bench.datasets.sample import STYLES, sample_question, sample_rows, scripted_response
from crystal_bench.scoring.inputs.questions import read_question

STEPS = [
    "The traffic light is green.",
    "A cyclist waits at the kerb.",
    "The sign shows a limit of 30.",
    "It is raining.",
]
ROW = {"id": 7, "question": "What is the limit?", "answer": "30", "reference_steps": STEPS}


# The expected values are what crystal-metrics 0.2.0 returns for these steps, with LIS and α = 0.3.
@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        (
            ["Rain is falling.", "The limit on the sign is 30.", "The light shows green."],
            (0.8571429, 1.0, 0.75, 0.6857143),
        ),
        (
            ["A bike rider is stopped.", "Bananas are yellow.", "The signal is green.", "Green light.", "Wet day."],
            (0.6666667, 0.6, 0.75, 0.6),
        ),
        (["Stock prices fell."], (0.0, 0.0, 0.0, 0.0)),
    ],
)
def test_scores_equal_the_authors_package(scorer, predicted, expected):
    sample = scorer.score([predicted], [STEPS]).samples[0]
    assert (sample.match_f1, sample.precision, sample.recall, sample.ordered_f1) == pytest.approx(expected, abs=1e-6)


def test_every_shape_of_prediction_scores_the_same(scorer):
    fields = {"reasoning_steps": STEPS[:2], "answer": "30"}
    text = json.dumps(fields)
    shapes = [text, fields, {"response": text, "answer": "99"}, [{"role": "assistant", "content": text}]]
    samples = scorer.score(shapes, [ROW] * 4).samples
    assert {(sample.match_f1, sample.correct, sample.diagnosis) for sample in samples} == {(2 / 3, True, None)}


def test_references_set_the_denominator(scorer):
    references = [ROW, ROW | {"id": 8}, ROW | {"id": 9}, ROW | {"id": 10}]
    predictions = [
        {"id": 8.0, "response": ""},
        {"id": "7", "reasoning_steps": STEPS, "answer": 32},
        {"id": 9, "error": "500"},
    ]
    summary = scorer.score(predictions, references).summary
    assert (summary["match_f1"], summary["accuracy"], summary["exact_accuracy"]) == (0.25, 0, 0)
    assert summary["statuses"] == {"ok": 1, "empty": 1, "failed": 1, "missing": 1}
    assert json.loads(json.dumps(summary)) == summary


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([{"id": 8, "response": "x"}], [ROW], "Unknown prediction ids: '8'"),
        ([{"id": 7, "response": "x"}, {"id": "7", "response": "y"}], [ROW], "Duplicate prediction ids: '7'"),
        (["x", "y"], [ROW], "2 predictions for 1 references"),
        ([{"text": "x"}], [ROW], "mapping with 'text'"),
        (["x"], [[]], "has 0 steps"),
        (["x"], [{"working": STEPS}], "no 'reference_steps'"),
        ("x", [ROW], "must be a list"),
        ([], [], "no references"),
    ],
)
def test_bad_input_raises(scorer, predictions, references, message):
    with pytest.raises(ValueError, match=message):
        scorer.score(predictions, references)


@pytest.mark.parametrize("options", [{"threshold": 35}, {"alpha": float("nan")}, {"order": "random"}, {"encoder": 3}])
def test_bad_configuration_raises(options):
    with pytest.raises(ValueError, match=r"must be|An encoder is"):
        Scorer(**options)


def test_without_gold_there_is_no_accuracy(scorer):
    report = scorer.score([STEPS], [STEPS])
    assert (report.summary["accuracy"], report.samples[0].diagnosis, report.summary["statuses"]) == (
        None,
        None,
        {"ok": 1},
    )


def test_order_and_count_ceiling():
    for order, expected in (("lis", 0.7 + 0.3 * 3 / 4), ("kendall", 0.7 + 0.3 * 3 / 6)):
        sample = Scorer(order=order).score([STEPS[1:] + STEPS[:1]], [STEPS]).samples[0]
        assert (sample.lis_ratio, sample.ordered_f1) == pytest.approx((0.75, expected))
    assert [match.in_order for match in sample.alignment.matches] == [False, True, True, True]
    assert Scorer().score([["Stock prices fell."]], [STEPS]).summary["count_ceiling"] == 0.4


def test_every_setting_changes_the_signature():
    pytest.importorskip("onnxruntime")
    settings = [
        {},
        {"threshold": 0.4},
        {"alpha": 0.2},
        {"order": "kendall"},
        {"encoder": "all-MiniLM-L6-v2"},
        {"int8": True},
    ]
    assert len({Scorer(**options).signature for options in settings}) == len(settings)


def test_steps_cut_at_the_length_limit_are_counted(scorer):
    assert scorer.score([["word " * 600, "Short."]], [STEPS]).summary["cut_steps"] == 1


def test_a_datasets_images_are_not_decoded(scorer):
    rows = datasets.Dataset.from_list([ROW | {"image": {"bytes": b"not a picture", "path": None}}])
    assert scorer.score([STEPS], rows.cast_column("image", datasets.Image())).summary["match_f1"] == 1


def test_a_used_scorer_can_be_pickled(scorer):
    expected = scorer.score([STEPS[:1]], [ROW]).summary
    assert pickle.loads(pickle.dumps(scorer)).score([STEPS[:1]], [ROW]).summary == expected


def test_the_scripted_styles_score_as_their_names_say(scorer):
    rows = list(sample_rows(12))
    thorough, picking, lucky, shuffled = (
        scorer.score([scripted_response(sample_question(position), style) for position in range(12)], rows).summary
        for style in STYLES
    )
    assert all(summary["exact_accuracy"] == 1 for summary in (thorough, picking, lucky, shuffled))
    assert thorough["match_f1"] > 0.9 > 0.3 > lucky["match_f1"]
    assert picking["precision"] == 1 > 0.4 > picking["recall"]
    assert shuffled["match_f1"] == 1 > 0.9 > shuffled["ordered_f1"]
    assert sum(group["samples"] for group in thorough["by_source"].values()) == 12
    assert "built-in sample" in thorough["notes"][0]


def test_the_sample_is_seeded_and_has_any_length():
    rows = list(sample_rows(600))
    assert rows[:60] == list(sample_rows()) != list(sample_rows(seed=1))
    assert {len(row["reference_steps"]) for row in rows} == set(range(3, 13))


def graded(response, **row):
    return Scorer(Counting()).score([response], [row]).samples[0]


def test_a_small_object_in_prose_is_no_cut_off_reply():
    sample = graded('The tool returned {"count": 3}. There are three boats.\nAnswer: 3', answer="3")
    assert (sample.status, sample.correct) == ("ok", True)


@pytest.mark.parametrize("gold", ['{"x": 1}', "[1, 2]"])
def test_json_in_the_answer_field_stays_json(gold):
    reply = f'{{"reasoning_steps": ["It is read."], "answer": {gold}}}'
    assert graded(reply, answer=gold, answer_type="json").correct
    assert not graded(reply.replace("1", "3"), answer=gold, answer_type="json").correct
    assert not graded("Answer: [1e99999999999999999999]", answer=gold, answer_type="json").correct


def test_a_set_in_another_script():
    assert graded("Answer: 上海, 北京", answer=["北京", "上海"], answer_type="set").correct


def test_messages_that_were_cut_off_are_truncated():
    messages = [{"role": "assistant", "content": "It is tall. Answer: 12"}]
    assert graded({"response": messages, "finish_reason": "length"}, answer="12").status == "truncated"


def test_a_vote_follows_the_answer_type():
    answers = ["1.2", "1.2", "1.1", "1.10", "1.100"]
    predictions = [{"id": "a", "sample": n, "response": f"Answer: {one}"} for n, one in enumerate(answers)]
    report = Scorer(Counting()).score(predictions, [{"id": "a", "answer": "1.2", "answer_type": "identifier"}])
    assert report.summary["majority_accuracy"] == 1


def test_a_row_outside_a_list_is_not_read_as_columns():
    with pytest.raises(ValueError, match="must be a list"):
        Scorer(Counting()).score(["a", "b"], {"reference_steps": ["x y", "y z"], "answer": "12"})


def test_zero_is_a_label_and_a_picture_column_may_have_capitals():
    question = read_question({"question": "Why?", "difficulty": 0, "source": 0, "Image": "a.png"}, "1")
    assert (question.difficulty, question.source, bool(question.pictures)) == ("0", "0", True)
