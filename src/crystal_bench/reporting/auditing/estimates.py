"""A checker's figures on labelled chains, each with an interval and beside its trivial baselines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from crystal_bench.records import SampleScore
from crystal_bench.reporting.auditing.labelled import Labelled
from crystal_bench.scoring.statistics import resamples, wilson_interval

_Column = NDArray[Any]
# From the positions of some chains to a figure over them. NaN means that they cannot give one.
_Statistic = Callable[[_Column], float]

_SECOND_STEP = 1
_NO_STEP = -1
_NEXT_TO_NOTHING = 0.05


class Estimate(TypedDict):
    value: float | None
    interval: list[float] | None


class Figure(Estimate):
    label: str
    chains: int
    """The chains, or the steps, that it rests on. For an AUC, the faulty chains."""
    baselines: dict[str, Estimate]


@dataclass(frozen=True)
class _Table:
    """One value for each chain in each column."""

    sound: _Column
    labelled_error: _Column
    questions: list[_Column]
    """The positions of each question's chains, which are resampled together."""

    def estimate(self, statistic: _Statistic) -> Estimate:
        value = statistic(np.arange(len(self.sound)))
        if np.isnan(value):
            return {"value": None, "interval": None}
        draws = np.concatenate(list(resamples(len(self.questions))))
        values = [statistic(np.concatenate([self.questions[one] for one in draw])) for draw in draws]
        low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
        # Resampling shows no spread in one question, or in a perfect score, but that is no certainty.
        return {"value": value, "interval": [low, high] if low < high else None}

    def first_error_f1(self, blamed: _Column) -> Estimate:
        """ProcessBench's measure: the harmonic mean of sound chains left clean, and first errors named exactly."""

        def statistic(rows: _Column) -> float:
            sound, marked = rows[self.sound[rows]], rows[self.labelled_error[rows] != _NO_STEP]
            if not len(sound) or not len(marked):
                return np.nan
            clean, named = np.mean(blamed[sound] == _NO_STEP), np.mean(blamed[marked] == self.labelled_error[marked])
            return float(2 * clean * named / (clean + named)) if clean + named else 0.0

        return self.estimate(statistic)

    def auc(self, scores: _Column, among: _Column) -> Estimate:
        from scipy.stats import rankdata

        def statistic(rows: _Column) -> float:
            rows = rows[among[rows]]
            sound = int(self.sound[rows].sum())
            if not 0 < sound < len(rows):
                return np.nan
            return float((rankdata(scores[rows])[self.sound[rows]].mean() - (sound + 1) / 2) / (len(rows) - sound))

        return self.estimate(statistic)


def audit_figures(chains: Sequence[Labelled], samples: Sequence[SampleScore]) -> dict[str, Figure]:
    """A chain that a judge failed on has no verdict, and is left out."""
    chains = [chain for chain, sample in zip(chains, samples, strict=True) if sample.alignment.is_checked]
    samples = [sample for sample in samples if sample.alignment.is_checked]
    if not samples:
        return {}
    by_question = defaultdict(list)
    for position, chain in enumerate(chains):
        # "Describe the chart" is one text for many pictures, and only the reference tells them apart.
        by_question[chain.question.groups.get("group") or (chain.question.text, chain.question.steps)].append(position)
    sound = np.array([chain.is_sound for chain in chains])
    right, wrong = (np.array([sample.exact_correct is verdict for sample in samples]) for verdict in (True, False))
    table = _Table(sound, _steps([chain.first_error for chain in chains]), list(map(np.array, by_question.values())))
    rejects = np.array([any(one.outcome == "rejected" for one in s.alignment.predicted_checks) for s in samples])
    score, precision, topics = (
        np.array([getattr(one, name) or 0 for one in samples])
        for name in ("verified_f1", "verified_precision", "match_f1")
    )
    brevity = np.array([-sum(map(len, sample.alignment.predicted)) for sample in samples])
    called = np.array([str(sample.diagnosis) for sample in samples])
    has_a_chain = np.array([sample.chain is not None for sample in samples])
    everything = np.ones(len(chains), dtype=bool)
    # Without a gold answer, no chain is called anything.
    has_gold = right | wrong

    def auc_figure(label: str, among: _Column, ours: _Column = score) -> Figure:
        among = among & has_a_chain if ours is score else among
        baselines = {"the answer alone": right, "the chain's length": brevity, "Match F1": topics}
        estimates = {name: table.auc(values, among) for name, values in baselines.items()}
        return _figure(label, (among & ~sound).sum(), table.auc(ours, among), estimates)

    def share_figure(label: str, among: _Column, ours: _Column, by_the_answer: _Column) -> Figure:
        return _figure(label, among.sum(), _share(ours[among]), {"the answer alone": _share(by_the_answer[among])})

    return {
        "false_alarms": share_figure("False alarms: sound chains with a rejected step", sound, rejects, wrong),
        "first_error_f1": _figure(
            "First-error F1",
            (sound | (table.labelled_error != _NO_STEP)).sum(),
            table.first_error_f1(_steps([sample.first_error for sample in samples])),
            {"blaming step 2 of a wrong answer": table.first_error_f1(np.where(wrong, _SECOND_STEP, _NO_STEP))},
        ),
        "auc_right_answers": auc_figure("AUC among right answers (counts faulty chains)", right),
        "auc_precision": auc_figure("The same for verified precision", right, precision),
        "auc_all": auc_figure("AUC over all chains (counts faulty chains)", everything),
        "faulty_called_sound": share_figure(
            "Faulty chains called sound", ~sound & has_gold, np.isin(called, ["sound", "sound but wrong"]), right
        ),
        "faulty_right_called_sound": share_figure(
            "Faulty chains with a right answer called sound", ~sound & right, called == "sound", right
        ),
        "sound_scoring_nothing": _figure(
            "Sound chains with a right answer that score under 0.05",
            (sound & right & has_a_chain).sum(),
            _share(score[sound & right & has_a_chain] < _NEXT_TO_NOTHING),
            {"Match F1": _share(topics[sound & right & has_a_chain] < _NEXT_TO_NOTHING)},
        ),
        "sound_called_sound": share_figure(
            "Sound chains with a right answer called sound", sound & right, called == "sound", right
        ),
        "sound_called_lucky": _figure(
            "Sound chains called a lucky guess",
            (sound & has_gold).sum(),
            _share(called[sound & has_gold] == "lucky guess"),
            {},
        ),
        **_step_figures(chains, samples),
        **_cause_figures(chains, samples),
    }


def _cause_figures(chains: Sequence[Labelled], samples: Sequence[SampleScore]) -> dict[str, Figure]:
    pairs = [(chain.cause, sample.cause) for chain, sample in zip(chains, samples, strict=True) if chain.cause]
    if not pairs:
        return {}
    labelled, given = np.array(pairs, dtype=str).T
    baselines = {"the commonest cause": _share(labelled == mode(labelled))}
    return {
        "cause_right": _figure("Faults given their cause", len(pairs), _share(given == labelled), baselines),
        "cause_wrong": _figure(
            "Faults given another cause", len(pairs), _share((given != labelled) & (given != "None")), {}
        ),
    }


def _step_figures(chains: Sequence[Labelled], samples: Sequence[SampleScore]) -> dict[str, Figure]:
    """The baseline trusts topics: it confirms a step that Match F1 matched, and rejects the others."""
    steps = [
        (label, check.outcome, position not in unmatched)
        for chain, sample in zip(chains, samples, strict=True)
        for unmatched in [set(sample.alignment.unsupported)]
        for position, (label, check) in enumerate(
            zip(chain.step_labels, sample.alignment.predicted_checks, strict=True)
        )
    ]
    true, wrong = (np.array([label is truth for label, _, _ in steps], dtype=bool) for truth in (True, False))
    outcomes, matched = (
        np.array([step[1] for step in steps], dtype=str),
        np.array([step[2] for step in steps], dtype=bool),
    )

    def figure(label: str, among: _Column, outcome: str, by_topic: _Column | None) -> Figure:
        baselines = {} if by_topic is None else {"Match F1's matches": _share(by_topic[among])}
        return _figure(label, among.sum(), _share(outcomes[among] == outcome), baselines)

    return {
        "wrong_steps_found": figure("Wrong steps rejected", wrong, "rejected", ~matched),
        "wrong_steps_confirmed": figure("Wrong steps confirmed", wrong, "verified", matched),
        "true_steps_rejected": figure("True steps rejected", true, "rejected", ~matched),
        "steps_unchecked": figure("Steps left unchecked", np.ones(len(steps), dtype=bool), "ignored", None),
    }


def _figure(label: str, chains: Any, estimate: Estimate, baselines: dict[str, Estimate]) -> Figure:
    return {"label": label, "chains": int(chains), **estimate, "baselines": baselines}


def _share(flags: _Column) -> Estimate:
    if not len(flags):
        return {"value": None, "interval": None}
    return {"value": float(flags.mean()), "interval": wilson_interval(float(flags.mean()), len(flags))}


def _steps(positions: Sequence[int | None]) -> _Column:
    return np.array([_NO_STEP if position is None else position for position in positions])
