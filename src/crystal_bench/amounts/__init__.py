"""The one place where numbers, units and rounding are read, for the grader and the step checker alike."""
