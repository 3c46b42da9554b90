"""Readers, presets, preprocessing and the mock catalog."""
