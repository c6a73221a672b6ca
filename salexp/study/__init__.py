"""Settings, sweeps, the runner and the store."""
