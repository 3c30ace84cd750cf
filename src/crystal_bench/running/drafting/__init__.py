"""Make reference chains for your own questions: draft, merge, validate and review."""
