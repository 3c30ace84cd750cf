"""The `evaluate` metric, the tasks for other harnesses, and what is pushed to the Hub."""
