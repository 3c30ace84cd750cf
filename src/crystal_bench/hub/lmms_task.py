"""Copies of the lmms-eval task's YAML name these functions by this path."""

from crystal_bench.integrations.lmms_task import doc_to_text, doc_to_visual, process_results

__all__ = ["doc_to_text", "doc_to_visual", "process_results"]
