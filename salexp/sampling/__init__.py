"""A model in, packed rows out."""
