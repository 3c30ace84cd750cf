"""Chart and shape questions drawn from a seed, with scripted responses. None of it comes from CRYSTAL."""

from crystal_bench.datasets.sample.rows import SAMPLE_SIZE, STYLES, sample_question, sample_rows, scripted_response

__all__ = ["SAMPLE_SIZE", "STYLES", "sample_question", "sample_rows", "scripted_response"]
