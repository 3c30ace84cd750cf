"""Ask a model a set of questions into a run folder, and open any kind of run."""
