"""Exponents, upper and lower bounds, and thresholds."""
