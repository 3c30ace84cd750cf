"""What the generators and the validator are asked. Both reply in the format that the one parser reads."""

from collections.abc import Sequence

from crystal_bench.prompt import with_options
from crystal_bench.records import Question

GENERATOR = """\
{question}

The correct answer is: {answer}

Write the reasoning that leads from the image and the question to this answer, in short steps. Give each step one fact \
that can be checked against the image or the question, or one deduction from earlier steps.{feedback}
Reply with one JSON object and nothing else:
{{"reasoning_steps": ["...", "..."], "answer": "..."}}"""

VALIDATOR = """\
{question}

The correct answer is: {answer}

Check this reasoning:
{steps}

Is every step true of the image, does each follow logically, and do they lead to the correct answer? List your \
findings, then answer yes only if all three hold, and otherwise no. Reply with one JSON object and nothing else:
{{"reasoning_steps": ["...", "..."], "answer": "..."}}"""


def generator_prompt(row: Question, objections: Sequence[str]) -> str:
    feedback = f"\nAn earlier draft was rejected. The objections were: {' '.join(objections)}" if objections else ""
    return GENERATOR.format(question=with_options(row.text, row.choices), answer=row.gold[0], feedback=feedback)


def validator_prompt(row: Question, steps: Sequence[str]) -> str:
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1))
    return VALIDATOR.format(question=with_options(row.text, row.choices), answer=row.gold[0], steps=numbered)
