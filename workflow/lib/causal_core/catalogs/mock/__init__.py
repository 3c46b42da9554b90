"""A seeded mock of SC-SAM output, with a known graph."""

from causal_core.catalogs.mock.catalog import mock_table, mock_truth, write_mock

__all__ = ["mock_table", "mock_truth", "write_mock"]
