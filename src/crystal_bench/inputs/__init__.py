"""The edge: turn rows of any shape into typed questions and predictions, once, and join the two."""
