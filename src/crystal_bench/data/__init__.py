"""Read references and predictions, and build datasets."""
