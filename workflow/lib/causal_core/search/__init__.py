"""The discovery methods, one module each, and the phases that they share."""
