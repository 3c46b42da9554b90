"""The galcause command, and the configuration of its workflow."""
