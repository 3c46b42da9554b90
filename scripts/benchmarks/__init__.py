"""The cases, tables and timed tasks of benchmark.py."""
