"""An invoice question with two valid chains."""

from crystal_bench.prompt import format_reply

BY_LINES = ["The invoice lists a desk at $200.", "It lists a lamp at $50."]
BY_FOOTER = ["A stamp covers the footer.", "Behind the stamp one can read 250."]
ROW = {"id": "a", "question": "What is due?", "answer": "250", "reference_steps": BY_LINES}
TWO_CHAINS = ROW | {"other_references": [BY_FOOTER]}


def questions(count):
    return [ROW | {"id": n, "question": f"What is due on invoice {n}?"} for n in range(count)]


def samples(*answers):
    return [{"id": "a", "sample": n, "response": format_reply(BY_LINES, one)} for n, one in enumerate(answers)]
