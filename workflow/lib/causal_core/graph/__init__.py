"""Graphs, orientation rules, background knowledge and comparison."""
