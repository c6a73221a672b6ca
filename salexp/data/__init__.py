"""Packed samples; reading and coding users' tables."""
