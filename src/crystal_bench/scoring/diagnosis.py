"""What follows from a checker's findings: Verified F1, the first error and its cause, and the diagnosis."""

from statistics import fmean

from crystal_bench.records import Alignment, Cause, Diagnosis, StepCheck

SOUND_PRECISION = 0.6
# A true detail and an idle guess look alike to a checker that has no picture, so an unchecked sentence costs little.
_UNCHECKED_WEIGHT = 0.1
# A bare conflict with the reference shows no cause.
_CAUSES: dict[str | None, Cause] = {
    "misread fact": "perception",
    "wrong knowledge": "knowledge",
    "false calculation": "calculation",
    "invalid deduction": "logic",
}


def verified_f1(alignment: Alignment) -> float | None:
    """Match F1, 2k / (n + m), where k of the m owed reference steps are established by confirmed sentences.

    Beside those k, n counts each sentence that is false or strays, and a tenth of each that is unchecked or repeated.
    A false step halves the score, and required checks that are not done take up to another half.
    """
    if not alignment.reference_checks:
        return None
    matched, owed = steps_established(alignment)
    sentences = [sentence for check in alignment.predicted_checks for sentence in check.sentences or [check]]
    predicted = matched + sum(map(_surplus, sentences))
    f1 = 2 * matched / (predicted + owed) if matched else 0.0
    done = share_of_checks_done(alignment)
    return (f1 if first_error(alignment) is None else f1 / 2) * (1 if done is None else (1 + done) / 2)


def _surplus(sentence: StepCheck) -> float:
    if sentence.outcome == "rejected" or sentence.kind in ("stray", "unread"):
        return 1
    return 0 if sentence.outcome == "verified" or sentence.kind == "filler" else _UNCHECKED_WEIGHT


def verified_precision(alignment: Alignment) -> float | None:
    """The share of the steps that assert something which are confirmed."""
    if not alignment.is_checked:
        return None
    confirmed, asserting = steps_confirmed(alignment)
    return confirmed / asserting if asserting else 0.0


def steps_confirmed(alignment: Alignment) -> tuple[int, int]:
    """Return how many predicted steps are confirmed, and how many assert something."""
    asserting = [check for check in alignment.predicted_checks if check.asserts]
    return sum(check.outcome == "verified" for check in asserting), len(asserting)


def steps_established(alignment: Alignment) -> tuple[int, int]:
    """Return how many reference steps are established, and how many are owed."""
    outcomes = [check.outcome for check in alignment.reference_checks]
    return outcomes.count("verified"), len(outcomes) - outcomes.count("ignored")


def share_of_checks_done(alignment: Alignment) -> float | None:
    return fmean(result.outcome == "done" for result in alignment.required) if alignment.required else None


def first_error(alignment: Alignment) -> int | None:
    return next((at for at, check in enumerate(alignment.predicted_checks) if check.outcome == "rejected"), None)


def cause(alignment: Alignment) -> Cause | None:
    """The first false step decides. Without one, a skipped check is the fault, unless a check is also wrong."""
    if (position := first_error(alignment)) is not None:
        return _CAUSES.get(alignment.predicted_checks[position].kind)
    outcomes = {result.outcome for result in alignment.required}
    return "skipped check" if alignment.predicted and "skipped" in outcomes and "wrong" not in outcomes else None


def diagnose(alignment: Alignment, is_right: bool | None) -> Diagnosis | None:
    """There is none unless steps were checked. A model that gave no steps has not been caught guessing."""
    if is_right is None or not alignment.predicted or not alignment.is_checked:
        return None
    if not is_right:
        return "sound but wrong" if _is_sound(alignment) and alignment.reaches_result else "failure"
    if _is_sound(alignment):
        return "sound"
    return "lucky guess" if first_error(alignment) is not None or _is_beside_the_point(alignment) else "partial"


def _is_sound(alignment: Alignment) -> bool:
    if first_error(alignment) is not None or any(map(_was_not_read, alignment.predicted_checks)):
        return False
    is_confirmed = (verified_precision(alignment) or 0) >= SOUND_PRECISION and _has_ground(alignment)
    return is_confirmed and share_of_checks_done(alignment) in (None, 1)


def _has_ground(alignment: Alignment) -> bool:
    """True sums may start from anything, so arithmetic alone makes no chain sound."""
    if alignment.reference:
        return steps_established(alignment)[0] > 0
    if alignment.judging:
        return alignment.reaches_result
    sentences = (sentence for check in alignment.predicted_checks for sentence in check.sentences or [check])
    has_a_fact = any(one.outcome == "verified" and one.by == "reader" and one.kind != "echo" for one in sentences)
    return has_a_fact or bool(alignment.use_of_readings)


def reading_score(alignment: Alignment) -> float | None:
    """What a reward pays where there is a table and no chain. A false step halves it, as it does Verified F1."""
    used = alignment.use_of_readings
    return used if used is None or first_error(alignment) is None else used / 2


def _was_not_read(check: StepCheck) -> bool:
    return any(sentence.kind == "unread" for sentence in check.sentences or [check])


def _is_beside_the_point(alignment: Alignment) -> bool:
    """Steps that establish nothing may be a sound route of their own, but hardly if they echo or are off topic."""
    if steps_established(alignment)[0] or not alignment.reference:
        return False
    own = {at for at, check in enumerate(alignment.predicted_checks) if check.asserts and check.kind != "echo"}
    return not any(match.predicted in own for match in alignment.matches)
