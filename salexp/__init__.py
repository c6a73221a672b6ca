"""Monte Carlo experiments on salient subset recovery."""
