"""The store, the table and the other files under `out`."""
