"""Smoothers, independence tests and scores."""
