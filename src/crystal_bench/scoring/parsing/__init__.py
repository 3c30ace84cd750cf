"""Turn what a model wrote into steps and a final answer.

Every pattern here must run in linear time, because a policy in training writes the worst case sooner or later.
"""

from crystal_bench.scoring.parsing.response import from_fields, parse, parse_prediction, visible_text

__all__ = ["from_fields", "parse", "parse_prediction", "visible_text"]
