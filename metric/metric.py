"""Lets `evaluate.load("./metric")` work: evaluate looks for a script named after its folder."""

from .crystal import Crystal

__all__ = ["Crystal"]
