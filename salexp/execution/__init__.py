"""Cells in, tallies out, on joblib or dask."""
