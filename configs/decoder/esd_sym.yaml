# Exhaustive search on the symmetrised KL divergence.
name: esd_sym
smoothing: 0.0
