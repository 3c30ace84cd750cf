"""What the probes of a run show: their figures, and one sentence for each test."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from crystal_bench.records import Attempt
from crystal_bench.reporting.conclusions import SIGNIFICANCE
from crystal_bench.reporting.leaderboard import Grid
from crystal_bench.scoring.metrics import chance
from crystal_bench.scoring.notes import sample_note
from crystal_bench.scoring.statistics import paired_interval, paired_p_value, wilson_interval

REPEAT = "repeat"


class Meaning(NamedTuple):
    change: str
    of_a_stay: str
    limit: str


TESTS = {
    "blind": Meaning("Without the picture", "did not need the picture", "it may be a guess"),
    "other-picture": Meaning("With another picture", "did not use the picture", "two pictures can give one answer"),
    "options": Meaning("With the options rotated", "chose the option and not its letter", "it may still be wrong"),
    "no-steps": Meaning("Without steps", "did not need the steps", "the steps may still be true"),
    "steps-only": Meaning("From the steps alone", "is carried by the steps", "the question alone may give it too"),
    "wrong-step": Meaning("After a wrong step", "does not rest on that step", "the model may have caught the slip"),
}


@dataclass(frozen=True, slots=True)
class Trial:
    """One test of one question. `again` is None if the test does not apply, or if no reply came."""

    test: str
    first: Attempt
    prompt: str = ""
    detail: str = ""
    again: Attempt | None = None
    changed: bool | None = None
    not_applicable: str | None = None
    may_be_retried: bool = False

    @property
    def correct(self) -> bool | None:
        return self.again.correct if self.again else None


_RATES: dict[str, Callable[[Trial], bool | None]] = {
    "changed": lambda trial: trial.changed,
    "accuracy": lambda trial: trial.correct,
}


def summarise_probes(trials: Sequence[Trial]) -> dict[str, Any]:
    by_test = {test: [one for one in trials if one.test == test] for test in (REPEAT, *TESTS)}
    repeats = {one.first.question.id: one for one in by_test.pop(REPEAT)}
    probes = {test: _figures(own, repeats) for test, own in by_test.items() if own}
    right_at_first = [one for one in by_test["blind"] if one.first.correct]
    return {
        "format": 1,
        "questions": len(repeats),
        "right_without_picture": _figures(right_at_first, repeats) if right_at_first else None,
        REPEAT: _figures(list(repeats.values()), {}),
        "probes": {test: one | {"conclusion": _conclusion(TESTS[test], one)} for test, one in probes.items()},
        "notes": sample_note(one.first.question for one in trials),
    }


def _figures(trials: Sequence[Trial], repeats: Mapping[str, Trial]) -> dict[str, Any]:
    """`repeat` and `difference` are over the questions that have a reply to both requests."""
    asked = [one for one in trials if one.again]
    figures: dict[str, Any] = {"asked": len(asked), **dict.fromkeys(_RATES)}
    figures |= {"intervals": {}, REPEAT: {}, "difference": {}}
    for name, value_of in _RATES.items():
        if known := [(one, value) for one in asked if (value := value_of(one)) is not None]:
            figures[name] = fmean(value for _, value in known)
            figures["intervals"][name] = wilson_interval(figures[name], len(known))
        beside = ((value, value_of(repeats[key])) for one, value in known if (key := one.first.question.id) in repeats)
        if len(pairs := np.array([pair for pair in beside if pair[1] is not None], dtype=np.float64)):
            gaps = pairs[:, 0] - pairs[:, 1]
            figures[REPEAT][name] = float(pairs[:, 1].mean())
            test = {"mean": float(gaps.mean()), "interval": paired_interval(gaps), "p_value": paired_p_value(gaps)}
            figures["difference"][name] = test
    answers = [one.again for one in trials if one.again]
    return figures | {
        "chance": chance([one.first.question for one in asked if one.correct is not None]),
        "without_answer": sum(not one.parsed.answer for one in answers),
        "with_steps": sum(bool(one.parsed.steps) for one in answers),
        "failed": sum(not one.again and not one.not_applicable for one in trials),
        "not_applicable": dict(Counter(one.not_applicable for one in trials if one.not_applicable)),
    }


def _conclusion(meaning: Meaning, figures: Mapping[str, Any]) -> str:
    if "changed" not in figures["difference"]:
        return "There is no pair of replies to compare."
    gap = figures["difference"]["changed"]
    is_clear = gap["mean"] > 0 and gap["p_value"] < SIGNIFICANCE
    p_value = f"p = {gap['p_value']:.2f}" if gap["p_value"] >= 0.01 else "p < 0.01"
    of_the_rest = f" An unchanged answer {meaning.of_a_stay}, though {meaning.limit}."
    return (
        f"{meaning.change}, {figures['changed']:.0%} of the answers changed, which is "
        f"{'clearly more' if is_clear else 'not clearly more'} than in the repeat ({p_value})."
    ) + (of_the_rest if figures["changed"] < 1 else "")


def with_the_repeat(summary: Mapping[str, Any]) -> dict[str, Any]:
    return {REPEAT: summary[REPEAT], **summary["probes"]}


def probe_sentences(summary: Mapping[str, Any]) -> dict[str, str]:
    """What each test shows, with all that was counted apart."""
    sentences = {}
    for test, figures in with_the_repeat(summary).items():
        apart = {
            **{f"not asked, because {why}": count for why, count in figures["not_applicable"].items()},
            "left out, because the call failed or was filtered": figures["failed"],
            "without an answer, which counts as changed and wrong": figures["without_answer"],
            "with steps in spite of the request": test == "no-steps" and figures["with_steps"],
        }
        said = figures.get("conclusion", "The same request was sent again, so these changes are noise.")
        counted = "; ".join(f"{count:,} {what}" for what, count in apart.items() if count)
        sentences[test] = f"{said} ({counted}.)" if counted else said
    return sentences


def headline(summary: Mapping[str, Any]) -> str:
    figures = summary["right_without_picture"]
    if not figures or figures["accuracy"] is None:
        return ""
    beside = {"The repeat keeps": figures[REPEAT].get("accuracy"), "Chance would keep": figures["chance"]}
    return (
        f"Of {figures['asked']:,} right answer(s), {_share(figures, 'accuracy')} were also right without the picture."
        + "".join(f" {what} {share:.0%}." for what, share in beside.items() if share is not None)
    )


def probe_grids(summary: Mapping[str, Any]) -> list[Grid]:
    def cells(test: str, figures: Mapping[str, Any], name: str) -> list[str]:
        gap = figures["difference"].get(name)
        paired = "{:+.0%} ({:+.0%} to {:+.0%})".format(gap["mean"], *gap["interval"]) if gap else "–"
        return [test, f"{figures['asked']:,}", _share(figures, name), _percent(figures[REPEAT].get(name)), paired]

    tests = with_the_repeat(summary).items()
    changed = [cells(test, figures, "changed") for test, figures in tests]
    accuracy = [[*cells(test, figures, "accuracy"), _percent(figures["chance"])] for test, figures in tests]
    return [
        Grid(["Test", "Asked", "Answers changed", "Repeat, same questions", "Difference"], changed, 1),
        Grid(["Test", "Asked", "Accuracy", "Repeat, same questions", "Difference", "Chance"], accuracy, 1),
    ]


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def _share(figures: Mapping[str, Any], name: str) -> str:
    bounds = figures["intervals"].get(name)
    return _percent(figures[name]) + (" ({:.0%} to {:.0%})".format(*bounds) if bounds else "")


def trials_table(trials: Sequence[Trial]) -> Any:
    import pandas

    table = pandas.DataFrame(
        {
            "id": one.first.question.id,
            "test": one.test,
            "changed": one.changed,
            "run_answer": one.first.parsed.answer,
            "answer": one.again and one.again.parsed.answer,
            "run_correct": one.first.correct,
            "correct": one.correct,
            "status": one.again.status if one.again else "not_applicable" if one.not_applicable else "failed",
            "detail": one.not_applicable or one.detail,
            "prompt": one.prompt,
            "run_response": one.first.prediction.text,
            "response": one.again and one.again.prediction.text,
        }
        for one in trials
    )
    table.attrs["summary"] = summarise_probes(trials)
    return table.astype(dict.fromkeys(("changed", "run_correct", "correct"), "boolean"))
