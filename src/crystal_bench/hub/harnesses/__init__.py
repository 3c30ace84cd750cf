"""The benchmark as a task of Inspect and of lmms-eval."""
