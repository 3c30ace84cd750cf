"""What follows from a checker's findings: Verified F1, the first error and its cause, and the diagnosis."""

from statistics import fmean

from crystal_bench.matching import match_f1
from crystal_bench.records import Alignment, Cause, Diagnosis, Graded, StepCheck
from crystal_bench.scoring.repeats import repeats

SOUND_MATCH_F1 = 0.7
# A sound chain need not be complete: it must establish one fact, and this share of those that are owed.
SOUND_SHARE = 0.1
PARTIAL_F1 = 0.4

_REPEAT_COST = 0.1
# A bare conflict with the reference shows no cause.
_CAUSES: dict[str | None, Cause] = {
    "misread fact": "perception",
    "wrong knowledge": "knowledge",
    "false calculation": "calculation",
    "invalid deduction": "logic",
}


def verified_f1(alignment: Alignment) -> float | None:
    """With v of m owed facts established, and b false sentences, F1 is 2v / (v + b + m).

    A chain gets half if it has a false step, or does not end where the reference does. A loop adds to b, a little.
    Required checks that are not done take up to another half.
    """
    if not alignment.reference_checks:
        return None
    earned, owed = facts_established(alignment)
    faults = sum(max(1, check.faults) for check in alignment.predicted_checks if check.outcome == "rejected")
    f1 = 2 * earned / (earned + owed + faults + _REPEAT_COST * repeats(alignment.predicted)) if earned else 0.0
    ends_elsewhere = any(check.concludes and check.outcome == "rejected" for check in alignment.reference_checks)
    done = share_of_checks_done(alignment)
    return (f1 / 2 if faults or ends_elsewhere else f1) * (1 if done is None else (1 + done) / 2)


def share_of_checks_done(alignment: Alignment) -> float | None:
    return fmean(result.outcome == "done" for result in alignment.required) if alignment.required else None


def cause(alignment: Alignment) -> Cause | None:
    """The first false step decides. Without one, a skipped check is the fault, unless a check is also wrong."""
    if rejected := [check for check in alignment.predicted_checks if check.outcome == "rejected"]:
        return _CAUSES.get(rejected[0].kind)
    outcomes = {result.outcome for result in alignment.required}
    return "skipped check" if alignment.predicted and "skipped" in outcomes and "wrong" not in outcomes else None


def first_error(alignment: Alignment, graded: Graded) -> tuple[int | None, bool]:
    """Return the step's position, and whether it is only suspected."""
    rejected = (position for position, check in enumerate(alignment.predicted_checks) if check.outcome == "rejected")
    if (first := next(rejected, None)) is not None:
        return first, False
    is_suspected = graded.exact_correct is False and alignment.departure is not None
    return (alignment.departure, True) if is_suspected else (None, False)


def diagnose(alignment: Alignment, graded: Graded) -> Diagnosis | None:
    """A model that gave no steps has not been caught guessing, so it gets no diagnosis."""
    if graded.exact_correct is None or not alignment.predicted or not alignment.reference:
        return None
    if alignment.judging and alignment.judging.failed:
        return None
    score = verified_f1(alignment)
    if score is None:
        is_sound, is_guess = match_f1(alignment) >= SOUND_MATCH_F1, match_f1(alignment) < PARTIAL_F1
    elif any(check.outcome == "rejected" for check in alignment.predicted_checks):
        is_sound, is_guess = False, score < PARTIAL_F1
    else:
        is_sound = _supports(alignment, graded.exact_correct) and share_of_checks_done(alignment) in (None, 1)
        is_guess = _says_nothing_to_the_point(alignment)
    if graded.exact_correct:
        return "sound" if is_sound else "lucky guess" if is_guess else "partial"
    return "sound but wrong" if is_sound else "failure"


def facts_established(alignment: Alignment) -> tuple[float, float]:
    """Return how many of the reference's facts are established, and how many are owed."""
    counts = list(map(_owed_and_earned, alignment.reference_checks))
    return sum(earned for _, earned in counts), sum(owed for owed, _ in counts)


def _supports(alignment: Alignment, is_right: bool) -> bool:
    earned, owed = facts_established(alignment)
    endings = [check.outcome != "rejected" for check in alignment.reference_checks if check.concludes]
    # Steps that stop short of the conclusion say nothing about where a wrong answer came from.
    concludes = all(endings) and (is_right or bool(endings))
    return concludes and earned > 0 and earned >= max(min(1, owed), SOUND_SHARE * owed)


def _says_nothing_to_the_point(alignment: Alignment) -> bool:
    """Unchecked steps may be a sound route of their own, but hardly if they share no topic with the reference."""
    checks = alignment.predicted_checks
    is_off_topic = match_f1(alignment) == 0 and all(check.outcome == "ignored" for check in checks)
    return is_off_topic or all(check.kind == "filler" for check in checks)


def _owed_and_earned(check: StepCheck) -> tuple[float, float]:
    if check.owed is None:
        return check.outcome != "ignored", check.outcome == "verified"
    return check.owed, check.earned or 0
