"""The model type, the families and divergences."""
