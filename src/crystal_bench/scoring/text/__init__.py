"""Sentences, words, numbers and units, read in one way for the parser, the grader and the step checker."""
