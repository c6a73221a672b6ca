# The paper's exhaustive search, on the empirical KL divergence.
name: esd
smoothing: 0.0
