# A dask scheduler's address, or null for a cluster on this machine's loopback.
name: dask
address: null
