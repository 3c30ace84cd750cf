"""The paper's complexity score and its three bands."""

import re

LEVELS = ("easy", "medium", "hard")

_YES_NO_WORDS = re.compile(r"\b(?:is there|are there|does|do|can|will)\b")
_WORD_TERMS = [
    (re.compile(rf"\b(?:{words})\b"), weight)
    for words, weight in (
        ("if|when|unless|provided|given that", 0.15),
        ("because|since|therefore|thus|consequently|as a result", 0.15),
        ("more|less|than|compared to|relative to", 0.10),
        ("not|no|never|neither|without", 0.10),
        ("how many|count|number of", -0.15),
        ("why|explain|reason", 0.20),
        ("how|in what way", 0.15),
        ("what if|suppose|imagine", 0.25),
    )
]


def complexity(question: str, answer: str, reference_steps: int) -> float:
    """Return 0.4·steps + 0.2·length + 0.2·(wording and openness), clipped to 0..1."""
    lower, answer = question.lower(), answer.strip()
    length = (min(len(question) / 1000, 1) + min(len(question.split()) / 150, 1)) / 2
    terms = sum(weight for pattern, weight in _WORD_TERMS if pattern.search(lower))
    if _YES_NO_WORDS.search(lower) and lower.rstrip().endswith("?"):
        terms -= 0.10
    terms += -0.10 if re.fullmatch("[A-D]", answer) else -0.05 if re.fullmatch(r"\d+(?:\.\d+)?", answer) else 0.10
    if sum(bool(piece.strip()) for piece in re.split("[.!?]", question)) > 1:
        terms += 0.10
    return min(max(0.4 * min(reference_steps / 20, 1) + 0.2 * length + 0.2 * terms, 0.0), 1.0)


def level(score: float) -> str:
    return LEVELS[(score >= 0.27) + (score >= 0.42)]


def difficulty_title(estimates: int, rated: int) -> str:
    """Say how far the difficulties are this formula's, and not labels from the data."""
    if not estimates:
        return "Difficulty"
    return "Difficulty (estimated)" if estimates >= rated else "Difficulty (partly estimated)"
