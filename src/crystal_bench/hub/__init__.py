"""The `evaluate` metric, and what is pushed to the Hub."""
