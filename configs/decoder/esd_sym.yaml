# Exhaustive search on the symmetrised KL divergence.
smoothing: 0.0
