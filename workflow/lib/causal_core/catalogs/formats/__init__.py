"""Readers of table formats. Each yields Arrow tables of the columns that were asked for."""
