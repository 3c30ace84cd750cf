"""Ask a model, keep what it said, and read it back."""
