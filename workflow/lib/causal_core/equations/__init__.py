"""Equations for a target from its parents."""

ENGINES = ("operon", "pysr")
