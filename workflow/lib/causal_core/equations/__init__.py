"""Equations for a target from its parents."""
