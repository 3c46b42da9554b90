"""The HTML report, and the figures, tables and graph files for a paper."""
