# The paper's exhaustive search, on the empirical KL divergence.
smoothing: 0.0
