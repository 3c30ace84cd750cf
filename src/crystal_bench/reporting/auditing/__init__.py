"""Measure a step checker against chains whose soundness is known."""
