import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from support.commands import SMALL_ENCODER, run_python
from support.encoders import Counting

from crystal_bench import grade
from crystal_bench.prompt import format_reply
from crystal_bench.training import AnswerReward, CPRReward, FormatReward, StepReward, batch, with_prompts

STEPS = ["The disc has 8 equal slices.", "Three slices are shaded.", "The shaded part is \\frac{3}{8}."]
CHOICES = ["one half", "three eighths", "a quarter"]
PIECES = [
    *"{}[]\"',:\\\n AB",
    "<think>",
    "</think>",
    "```",
    '"reasoning_steps":',
    '"answer":',
    "\\boxed{",
    *STEPS,
    "\ud800",
]


def rewards(reward, completions, **changes):
    row = {"answer": "B", "reference_steps": STEPS, "choices": CHOICES, "question": "How much is shaded?"} | changes
    return reward(completions=completions, **{name: [value] * len(completions) for name, value in row.items()})


def test_cpr_follows_the_formula_with_the_metrics_f1(scorer):
    completions = [format_reply(STEPS, "B"), format_reply(STEPS[:1], "B"), format_reply(STEPS[:1], "A"), "", "B"]
    assert scorer.score(completions[1:2], [STEPS]).summary["match_f1"] == 0.5
    assert rewards(CPRReward(), completions) == pytest.approx([1, 0.65 + 0.35 * 0.5, 0.3 * 0.35 * 0.5, 0, 0.65])
    assert rewards(StepReward(), completions) == [1, 0.5, 0.5, 0, 0]
    assert rewards(AnswerReward(), completions) == [1, 1, 0, 0, 1]


def test_overlap_equals_the_authors_package():
    """The expected values are what crystal-metrics 0.2.0 returns."""
    completions = [format_reply(["a b c", "d e f"], answer) for answer in "BC"]
    reward = CPRReward(0.6, 0.4, steps="overlap")
    assert rewards(reward, completions, reference_steps=["a b x", "q"]) == pytest.approx([0.8, 0.06])


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (format_reply(STEPS, "B"), 1),
        ('```json\n{"reasoning_steps": ["It is \\frac{3}{8} of \\sqrt{4}."], "answer": 3}\n```', 1),
        ([{"role": "assistant", "reasoning_content": "Hm.", "content": [{"text": format_reply(STEPS, "B")}]}], 1),
        (format_reply([], "B"), 0),
        (format_reply(["..."], "..."), 0),
        (format_reply(["."], "B"), 0),
        (format_reply(STEPS, ""), 0),
        (format_reply(STEPS, "B")[:-1], 0),
        (format_reply(STEPS, "A") + format_reply(STEPS, "B"), 0),
        ("<think>" + format_reply(STEPS, "B"), 0),
        ([{"role": "assistant", "content": None}], 0),
        ([], 0),
    ],
)
def test_format(completion, expected):
    assert FormatReward()(completions=[completion]) == [expected]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_completion_earns_between_0_and_1(completion):
    for reward in (FormatReward(), AnswerReward(), StepReward("overlap"), CPRReward(encoder=Counting())):
        assert 0 <= rewards(reward, [completion])[0] <= 1


@given(st.lists(st.sampled_from(STEPS) | st.text(), max_size=5), st.lists(st.sampled_from(STEPS), max_size=5))
def test_a_right_answer_always_beats_a_wrong_one(any_steps, good_steps):
    right, wrong = rewards(CPRReward(steps="overlap"), [format_reply(any_steps, "B"), format_reply(good_steps, "A")])
    assert right > wrong


@given(
    st.permutations(range(3)),
    st.sampled_from(
        ["{letter}", "({letter})", "{text}", "{letter}) {text}", "{letter}. {text}", "\\boxed{{{letter}}}"]
    ),
    st.sampled_from([", ", " ", " or ", "/", "\n", " and ", "; "]),
)
def test_listing_every_option_earns_no_answer_credit(order, form, separator):
    answer = separator.join(form.format(letter="ABC"[position], text=CHOICES[position]) for position in order)
    assert rewards(AnswerReward(), [format_reply(STEPS, answer), answer, format_reply(STEPS, " ")]) == [0, 0, 0]


def test_unusable_gold_gives_none_and_a_missing_column_raises():
    completion = [format_reply(STEPS, "B")]
    reward = CPRReward(steps="overlap")
    assert rewards(reward, completion, answer=None) == [None]
    assert rewards(AnswerReward(), completion, answer="") == [None]
    with pytest.raises(ValueError, match="needs the dataset column 'reference_steps', and got 'answer'"):
        reward(completions=completion, prompts=["q"], answer=["B"])


@pytest.mark.parametrize("options", [{"steps": "words"}, {"answer_weight": 0.1}, {"steps": "overlap", "int8": True}])
def test_bad_configuration_raises(options):
    with pytest.raises(ValueError, match=r"must be|uses no model"):
        CPRReward(**options)


def test_a_batch_is_graded_once_and_encoded_in_one_call(monkeypatch):
    parsed, grade_one, encoder, logged = [], batch.to_attempt, Counting(), {}
    monkeypatch.setattr(batch, "to_attempt", lambda pair: parsed.append(pair[1].text) or grade_one(pair))
    cpr = CPRReward(encoder=encoder)
    first, second = [format_reply(["Once."], "B"), format_reply(["Twice."], "A")], [format_reply(["Again."], "B")]
    for reward in (FormatReward(), AnswerReward(), cpr):
        rewards(reward, first)
    cpr(completions=second, answer=["B"], reference_steps=[STEPS], log_metric=logged.__setitem__)
    assert parsed == first + second
    assert encoder.calls[1:] == [[*STEPS, "Once.", "Twice."], ["Again."]]
    assert (logged["cpr/accuracy"], logged["cpr/steps"]) == (1, 1)


def test_a_used_reward_pickles_and_runs_in_threads():
    reward = CPRReward(encoder=SMALL_ENCODER)
    batches = [[format_reply([f"The disc has {count} slices.", *STEPS[: count % 3]], "B")] for count in range(8)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda completions: rewards(reward, completions), batches))
    copy = pickle.loads(pickle.dumps(reward))
    assert threaded == [rewards(copy, completions) for completions in batches]
    assert copy.__name__ == "cpr_reward"


def test_the_encoder_loads_whole_under_zero3_and_fsdp_and_trl_stays_unloaded():
    """This sets the process-wide state that transformers consults on a rank other than the first."""
    code = f"""
import os, sys, torch
from transformers.integrations import deepspeed, is_fsdp_enabled
from crystal_bench.training import CPRReward

class Zero3:
    config = {{}}
    def is_zero3(self): return True

deepspeed.set_hf_deepspeed_config(zero3 := Zero3())
torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
os.environ.update(ACCELERATE_USE_FSDP="1", FSDP_CPU_RAM_EFFICIENT_LOADING="1", LOCAL_RANK="1")
random_state = torch.get_rng_state()
reward = CPRReward(encoder={SMALL_ENCODER!r})
print(reward(["- It is a red bus.\\n- Shares fell."], answer=["B"], reference_steps=[["The bus is red.", "It snows."]]))
assert deepspeed.is_deepspeed_zero3_enabled() and is_fsdp_enabled()
assert torch.equal(random_state, torch.get_rng_state()) and "trl" not in sys.modules
"""
    assert (
        run_python(code, CRYSTAL_CACHE_MB="0", GLOO_SOCKET_IFNAME="lo").out.splitlines()[-1] == f"[{0.3 * 0.35 * 0.5}]"
    )


def test_choices_in_one_text_are_never_read_letter_by_letter():
    row = {"question": ["Which?"], "answer": ["dog"], "choices": ['["cat", "dog"]']}
    assert AnswerReward()(["B"], **row) == [1]
    assert "B) dog" in with_prompts(Dataset.from_dict(row))[0]["prompt"][0]["content"]
    with pytest.raises(ValueError, match="Give a list of texts"):
        grade("B", "dog", row["choices"][0])


def test_thinking_that_the_prompt_opened_must_close():
    completions = ["So the answer is 3.", "Hm.</think>The answer is 3."]
    assert AnswerReward()(completions, answer=["3"] * 2, prompts=["How many?\n<think>\n"] * 2) == [0, 1]
