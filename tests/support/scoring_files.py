"""The two small files that the `files` fixture writes, and the command that scores them."""

from support.commands import SMALL_ENCODER

ROWS = [{"id": n, "question": "How high?", "answer": "7", "reference_steps": ["The bar is at 7."]} for n in range(2)]
SCORE = ("score", "p.jsonl", "--references", "r.jsonl", "--encoder", SMALL_ENCODER)
