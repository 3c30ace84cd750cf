"""Compare two answers to one question, where neither is the gold."""

from string import ascii_uppercase

from crystal_bench.records import Question
from crystal_bench.scoring.grading.gold import golds_of, known_type
from crystal_bench.scoring.grading.grader import grade
from crystal_bench.scoring.grading.options import all_picked, option_texts, options_in_question
from crystal_bench.scoring.grading.stance import verdict_on
from crystal_bench.scoring.grading.stated_number import result_part, stated_quantity
from crystal_bench.scoring.text.spelling import plain


def same_answer(one: str, other: str, question: Question) -> bool:
    return any(
        grade(answer, gold, question.choices, question.question, answer_type=known_type(question.answer_type)).correct
        for answer, gold in ((one, other), (other, one))
        if gold.strip()
    )


def gist(answer: str, question: Question) -> str:
    """Reduce a sentence to the options, the number or the verdict that the question asks for, if it has one."""
    if options := chosen_options(answer, question):
        return "; ".join(sorted(options))
    kind = golds_of(question)[0].kind if question.gold else None
    if kind == "number" and (number := stated_quantity(result_part(plain(answer)), question.question, None)):
        return number.text
    if kind == "yes_no" and (verdict := verdict_on(question.question, plain(answer))) is not None:
        return "yes" if verdict else "no"
    return answer


def chosen_options(answer: str, question: Question) -> set[str]:
    """Return the options that an answer picks, by their text, which holds in any order."""
    options = option_texts(question.choices or options_in_question(question.question))
    lettered = zip(ascii_uppercase, options, strict=False)
    picked = {text for letter, text in lettered if grade(answer, letter, question.choices, question.question).correct}
    return picked or {options[position] for position in all_picked(answer, options) if position < len(options)}
