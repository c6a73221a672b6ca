"""Settings in, cells out."""
