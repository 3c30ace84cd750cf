"""Ask a run's model again with one thing changed."""
