"""Divergences, error exponents and bounds."""
